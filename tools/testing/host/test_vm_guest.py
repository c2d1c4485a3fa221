# SPDX-License-Identifier: GPL-2.0
"""The guest as a place for the user's own software, files and results."""

import fcntl
import os
import pty
import shutil
import struct
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

from pmukit import TOP, cache, guest, machine

VM = str(TOP / "scripts/vm")


def shell(script, *options, name="arm64", **more):
    return subprocess.run([VM, name, *options, "--", "bash", "-ec", script], capture_output=True,
                          text=True, **({} if "stdin" in more else {"input": ""}) | more)


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a, b "))).resolve()

    def output(self, *words, **options):
        result = shell(*words, **{"cwd": self.folder} | options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def assert_refused(self, options, text, name="arm64"):
        result = shell("echo ran", *options, name=name, cwd=self.folder)
        self.assertEqual((result.returncode, result.stdout), (255, ""))
        self.assertIn(text, result.stderr.splitlines()[-1])
        self.assertNotIn("Linux version", result.stderr)


class QuickSettings(InFolder):
    def test_shares_are_writable_at_their_paths(self):
        for name in "here/inner", "x,y z/deep", "real":
            (self.folder / name).mkdir(parents=True)
        (self.folder / "link").symlink_to("real")
        names = "../x,y z", "../x,y z/deep", "inner", "../link"
        self.output(f"for d in {' '.join(map(repr, names))}; do echo >\"$PWD/$d/made\"; done; "
                    "test -e ../real/made", *(f"--share={name}" for name in names),
                    cwd=self.folder / "here")
        for name in names:
            self.assertTrue((self.folder / "here" / name / "made").exists(), name)

    def test_a_share_may_hold_the_current_folder(self):
        (self.folder / "here").mkdir()
        (self.folder / "beside").write_text("seen")
        self.assertEqual(self.output("pwd; cat ../beside", "--share", "..",
                                     cwd=self.folder / "here"), f"{self.folder}/here\nseen")

    def test_memory_date_and_loopback(self):
        before = int(time.time())
        kibibytes, date, refusal = self.output(
            "awk '/MemTotal/ { print $2 }' /proc/meminfo; date +%s; "
            "! (: </dev/tcp/localhost/9) 2>&1", "--memory", "2.5G", "--icount").splitlines()[:3]
        self.assertAlmostEqual(int(kibibytes) / 2 ** 20, 2.45, delta=0.05)
        self.assertIn(int(date), range(before, int(time.time()) + 2))
        # With the interface down, the network would be unreachable.
        self.assertIn("Connection refused", refusal)

    def test_bad_values_get_a_message(self):
        for options, text in ((["--share", "nowhere"], "not a folder"),
                              (["--share", "/etc"], "needs that path"),
                              (["--memory", "4"], "with its unit"),
                              (["--memory", "1M"], "from 256M"),
                              (["--package", "lua zstd"], "once for each"),
                              (["--package", "bash-"], "not the name")):
            self.assert_refused(options, text)
        self.assert_refused(["--memory", "2G"], "to 1760M", "armv7")

    def test_a_command_gets_the_terminal_and_its_size(self):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
        os.write(ours, b"typed\n")
        self.assertIn("31 97\ntyped xterm\n", self.output(
            "read word; stty size; echo $word $TERM", "-t", stdin=theirs,
            env=os.environ | {"TERM": "unheard-of"}))

    def test_a_terminal_passes_on_the_end_of_a_file(self):
        self.assertRegex(self.output("test -t 1; wc -c", "-t", input="abc"), r"3\n$")

    def test_a_terminal_outlasts_the_streams_of_its_command(self):
        result = shell("cat; exec <&- >&- 2>&-; sleep 1; echo late >/dev/tty; exit 7", "-t")
        self.assertEqual((result.returncode, result.stdout), (7, "late\n"))

    def test_a_terminal_hangs_up_when_its_reader_goes_even_with_its_input_open(self):
        # A write that fails ends yes with 1. One that blocks ends timeout with 124.
        script = "trap '' HUP; timeout --foreground 60 yes; exit $?"
        with subprocess.Popen([VM, "arm64", "-t", "--icount", "--", "sh", "-c", script],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.read(1)
            process.stdout.close()
            self.assertEqual(process.wait(), 1)


class QuickClock(InFolder):
    """The work in these takes well under a second of an --icount clock."""

    def test_files_and_hwctl_take_no_time(self):
        self.output("timeout 2 sh -c 'perf --version; ls -lR /usr/share/doc; "
                    "for i in $(seq 30); do hwctl el; echo >file; done'", "--icount")

    def test_input_takes_no_time(self):
        (self.folder / "input").write_bytes(bytes(1 << 22))
        with open(self.folder / "input") as file:
            self.assertEqual(self.output("timeout 2 wc -c", "--icount", stdin=file), "4194304\n")

    def test_a_slow_reader_takes_no_time(self):
        with subprocess.Popen([VM, "arm64", "--icount", "--", "timeout", "2", "head", "-c8M",
                               "/dev/zero"], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE) as process:
            size = len(process.stdout.read(1))
            time.sleep(1)
            size += len(process.stdout.read())
        self.assertEqual((process.returncode, size), (0, 8 << 20))

    def test_an_idle_guest_does_not_wait_even_with_its_input_open(self):
        reader, _ = os.pipe()
        uptime = self.output("sleep 3600; cat /proc/uptime", "--icount", stdin=reader, timeout=3000)
        self.assertEqual(uptime.split(".")[0], "3600")


class Perf(InFolder):
    RECORD = "perf record -q --no-bpf-event -e cpu-clock"
    IN_KERNEL = "dd if=/dev/urandom of=/dev/null bs=1M count=20"

    def check_host_report(self, name):
        # With a build id of its own, only this guest can have saved the program.
        compiler = guest.toolchain(machine.load(name))["CC"].split()
        subprocess.run([*compiler, "-O2", f"-Wl,--build-id=0x{os.urandom(20).hex()}", "-o",
                        self.folder / "sort", TOP / "tools/demo/wordsort.c"], check=True)
        self.output(f"mv sort /tmp; {self.RECORD} sh -c '/tmp/sort; {self.IN_KERNEL}'",
                    "--icount", name=name)
        report = subprocess.check_output([TOP / "scripts/perf", "report", "--stdio"], text=True,
                                         cwd=self.folder, stdin=subprocess.DEVNULL)
        self.assertRegex(report, r"sort +\[\.\] quicksort")
        self.assertRegex(report, r"\[k\] chacha_permute")

    def test_quick_host_reports_a_guests_recording(self):
        self.check_host_report("arm64")

    def test_full_host_reports_every_machines_recording(self):
        for name in "armv7", "ppc64le":
            self.check_host_report(name)

    def test_full_archive_annotate_kcore_and_system_calls(self):
        instruction = r"\n +\d+\.\d\d +: +[0-9a-f]+: +[a-z]+"
        for name in machine.usual():
            with self.subTest(name):
                user, kernel, archive, calls = self.output(f"""
                    {self.RECORD} wordsort; perf annotate --stdio -s compare; echo @@@
                    rm -rf kcore; {self.RECORD} --kcore -o kcore {self.IN_KERNEL}
                    perf annotate -i kcore --stdio -s chacha_permute; echo @@@
                    perf archive; tar -tf perf.data.tar.bz2; echo @@@
                    perf stat -x, -e syscalls:sys_enter_getppid sh -c : 2>&1
                    """, "--icount", name=name).split("@@@")
                self.assertRegex(user, instruction)
                self.assertRegex(kernel, f"(?s)of kcore.*{instruction}")
                self.assertRegex(archive, r"wordsort/\w+/elf")
                self.assertRegex(calls, r"\n1,,syscalls:sys_enter_getppid")

    def test_full_perf_top_draws_its_screen(self):
        with subprocess.Popen([VM, "arm64", "-t", "--", "sh", "-c",
                               "while :; do wordsort; done >/dev/null & exec perf top"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              env=os.environ | {"TERM": "xterm"}) as process:
            screen = b""
            while b"compare" not in screen and (more := process.stdout.read1()):
                screen += more
            process.communicate(b"q")
        self.assertRegex(screen, rb"(?s)\x1b\[\?1049h.*Overhead.*compare")
        self.assertEqual(process.returncode, 0)


class FullStockWarnings(unittest.TestCase):
    UNBIND = "cd /sys/bus/platform/drivers/nouveau; echo *.gpu >unbind; dmesg | grep -c WARNING:"

    def test_nouveau_warns_without_our_trace_and_the_run_passes(self):
        result = shell(self.UNBIND, "--set", "ctxsw.driver=nouveau",
                       "--append", "nouveau.config=NvCtxswTrace=0")
        self.assertEqual((result.returncode, result.stdout), (0, "1\n"))

    def test_any_other_warning_fails_it(self):
        result = shell(f"{self.UNBIND}; echo '<4>WARNING: made up' >/dev/kmsg",
                       "--set", "ctxsw.driver=nouveau")
        self.assertEqual(result.returncode, 255)
        self.assertIn("made up", result.stderr)

    def test_the_first_line_of_another_report_fails_it(self):
        result = shell(f"{self.UNBIND}; echo '<4>---[ cut here ]---' >/dev/kmsg",
                       "--set", "ctxsw.driver=nouveau")
        self.assertEqual(result.returncode, 255)
        self.assertIn("reported a fault", result.stderr)


class FullPackages(InFolder):
    def test_bpftrace_sees_every_system_call_tracepoint(self):
        script = ("tracepoint:syscalls:* /pid == cpid/ { @[probe] = count(); } "
                  "uprobe:libc:getppid /pid == cpid/ { @library = count(); }")
        counts = self.output(f"bpftrace -e '{script}' -c '/usr/bin/dash /dev/null'",
                             "--package", "bpftrace")
        for name in "syscalls:sys_enter_getppid]", "syscalls:sys_exit_getppid]", "@library":
            self.assertIn(f"{name}: 1\n", counts)

    def test_packages_run_by_their_usual_names_and_are_cached(self):
        options = "--package", "lua5.4", "--package", "sqlite3"
        for name in machine.usual():
            self.assertEqual(self.output("lua -e 'print(6 * 7)'; sqlite3 :memory: 'select 43'",
                                         *options, name=name), "42\n43\n")
        self.assertEqual(shell("lua -v", *options).stderr, "")
        self.assertEqual(shell("lua -v").returncode, 127)

    def test_a_package_that_does_not_exist(self):
        self.assert_refused(["--package", "zstd", "--package", "no-such-thing"],
                            "has no package no-such-thing for arm64")

    def test_an_interrupted_download_leaves_the_cache_usable(self):
        self.output("true")
        for old in cache.root().glob("out/debian-arm64-zstd-*"):
            shutil.rmtree(old)
        # This leaves every file half written, and kills scripts/vm without a warning.
        (self.folder / "apt-get").write_text(f"""#!/bin/sh
            {shutil.which("apt-get")} "$@" || exit
            case " $* " in *" download "*) truncate -s 999 ./*.deb; kill -9 $VM_PID ;; esac""")
        (self.folder / "apt-get").chmod(0o755)
        path = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        killed = subprocess.run(["sh", "-c", 'VM_PID=$$ exec "$@"', "sh", VM, "arm64", "--package",
                                 "zstd", "--", "true"],
                                env=os.environ | path, input=b"", capture_output=True)
        self.assertEqual(killed.returncode, -9)
        self.assertIn("Zstandard", self.output("zstd -V", "--package", "zstd"))
