# SPDX-License-Identifier: GPL-2.0
"""scripts/vm and hwctl, as their users meet them."""

import os
import pty
import random
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from pmukit import TOP

VM = str(TOP / "scripts/vm")


def vm(*words, **options):
    return subprocess.run([VM, *words], capture_output=True, **({"input": b""} | options))


def shell(script, *options):
    return vm("arm64", *options, "--", "bash", "-c", script)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Commands(unittest.TestCase):
    def test_arguments_arrive_intact(self):
        words = [b"", b"a b", b"$HOME `x` ;", b"'\"\\", b"new\nline", b"\xff\xfe", b"--", b"--peer",
                 b"x" * 100000]
        result = vm("arm64", "--", "printf", r"%s\0", *words)
        self.assertEqual(result.stdout.split(b"\0")[:-1], words)

    def test_streams_stay_apart_and_the_status_is_the_commands(self):
        data = random.Random(1).randbytes(1 << 20)
        result = vm("arm64", "--", "sh", "-c", "cat; echo oh >/dev/stderr; sleep 99 & exit 42",
                    input=data)
        self.assertEqual((result.returncode, result.stdout == data), (42, True))
        self.assertTrue(result.stderr.endswith(b"oh\n"))

    def test_a_missing_command_and_a_killed_one(self):
        self.assertEqual(vm("arm64", "--", "no-such-command").returncode, 127)
        self.assertEqual(shell("kill -9 $$").returncode, 137)

    def test_the_folder_is_shared_and_perf_writes_there(self):
        with tempfile.TemporaryDirectory(prefix="a, b=$c ") as folder:
            Path(folder, "in").write_text("hello\n")
            result = vm("arm64", "--", "sh", "-c", "pwd; cat in; perf record -q true", cwd=folder)
            self.assertEqual(result.stdout[:1000].decode(errors="replace"), f"{folder}\nhello\n")
            self.assertEqual(Path(folder, "perf.data").read_bytes()[:8], b"PERFILE2")

    # Otherwise perf refuses its own recording, and mount drops to the host's user.
    def test_anybodys_files_are_roots_in_the_guest(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "old").touch()
            os.chown(Path(folder, "old"), os.geteuid() or 1234, os.getegid() or 1234)
            result = vm("arm64", "--", "sh", "-c", ": >new; stat -c %u:%g old new /bin/mount",
                        cwd=folder)
        self.assertEqual(result.stdout, b"0:0\n" * 3)

    def test_a_folder_that_would_hide_the_guests_is_shared_elsewhere(self):
        self.assertEqual(vm("arm64", "--", "sh", "-c", "pwd -P", cwd="/usr").stdout, b"/mnt/host\n")

    def test_cpus(self):
        for options, cpus in ([], b"2\n"), (["--icount"], b"1\n"), (["--cpus", "3"], b"3\n"):
            self.assertEqual(shell("nproc", *options).stdout, cpus)

    def test_no_command_is_a_shell(self):
        self.assertEqual(vm("arm64", input=b"echo $((6 * 7))").stdout, b"42\n")

        ours, theirs = pty.openpty()
        with subprocess.Popen([VM, "arm64"], stdin=theirs, stdout=theirs) as process:
            os.write(ours, b"test -t 0 && exit 9\n")
            self.assertEqual(process.wait(120), 9)


class Signals(unittest.TestCase):
    def start(self, *command, **options):
        """Return once the command has printed a line."""
        process = subprocess.Popen([VM, "arm64", "--", *command], stdin=subprocess.DEVNULL,
                                   stdout=subprocess.PIPE, **options)
        self.addCleanup(process.stdout.close)
        self.addCleanup(process.kill)
        process.stdout.readline()
        return process

    def test_perf_record_finishes_its_file(self):
        with tempfile.TemporaryDirectory() as folder:
            process = self.start("perf", "record", "-q", "--no-bpf-event", "-e", "cpu-clock",
                                 "sh", "-c", "echo; sleep 999", cwd=folder)
            process.send_signal(signal.SIGINT)
            process.wait(300)
            # Perf writes the size of the data into the header last of all.
            self.assertTrue(any(Path(folder, "perf.data").read_bytes()[48:56]))

    def test_the_first_signal_is_the_commands_and_the_second_ends_the_guest(self):
        process = self.start("sh", "-c", "trap 'echo got it' TERM; echo; while :; do sleep 1; done")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.stdout.readline(), b"got it\n")
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(300), 130)

    def test_a_reader_that_leaves_breaks_the_commands_pipe(self):
        process = self.start("sh", "-c", "yes; exit 7")
        process.stdout.close()
        self.assertEqual(process.wait(300), 7)


class Failures(unittest.TestCase):
    def test_unknown_names_list_the_valid_ones(self):
        for words, valid in ((["vax"], b"arm64"), (["arm64", "--fast"], b"--icount"),
                             (["arm64", "--set", "colour=red"], b"brbe.records"),
                             (["arm64", "--set", "el=3"], b"el1, vhe, nvhe"),
                             (["arm64", "--set", "el"], b"el1, vhe, nvhe"),
                             (["ppc64le", "--set", "gpci.chips=0"], b"1 to 4096"),
                             (["ppc64le", "--set", "gpci.chips=2,x=y"], b"1 to 4096"),
                             (["ppc64le", "--set", "gpci.value=1:2:3"], b"REQUEST:UNIT"),
                             (["ppc64le", "--kernel", "big-endian"], b"ours, debug"),
                             (["arm64", "--cpus", "0"], b"1 to 8"),
                             (["arm64", "--peer", "--debug"], b"not allowed"), ([], b"arm64")):
            result = vm(*words)
            self.assertEqual((result.returncode, result.stdout), (255, b""))
            self.assertIn(valid, result.stderr)

    def assert_fails(self, result, *texts):
        self.assertEqual((result.returncode, result.stdout), (255, b""))
        for text in b"Linux version", *texts:
            self.assertIn(text, result.stderr)

    def test_a_crash_fails_the_run(self):
        self.assert_fails(shell("echo c >/proc/sysrq-trigger"), b"Kernel panic")

    def test_a_warning_fails_the_run_even_if_the_command_succeeds(self):
        self.assert_fails(shell("echo '<4>WARNING: made up' >/dev/kmsg"), b"made up")

    def test_a_hang_fails_the_run(self):
        # Nothing else runs on the only CPU once a real-time task spins there unthrottled.
        script = ("echo -1 >/proc/sys/kernel/sched_rt_runtime_us; chrt -f -p 1 1; "
                  "exec chrt -f 99 sh -c 'while :; do :; done'")
        self.assert_fails(shell(script, "--cpus", "1", "--hang-after", "15"), b"hung")

    def test_no_signal_leaves_qemu_behind(self):
        for number in signal.SIGINT, signal.SIGKILL:
            with subprocess.Popen([VM, "arm64", "--", "sh", "-c", "echo; sleep 999"],
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
                self.assertTrue(is_running(int(children)))
                process.send_signal(number)
            deadline = time.monotonic() + 30
            while is_running(int(children)) and time.monotonic() < deadline:
                time.sleep(0.05)
            self.assertFalse(is_running(int(children)))


class Hwctl(unittest.TestCase):
    def test_reads_and_changes(self):
        result = shell("hwctl brbe.records; hwctl brbe.isb; hwctl brbe.isb=on; hwctl brbe.isb",
                       "--set", "brbe.records=16")
        self.assertEqual(result.stdout.split(), [b"16", b"off", b"on"])

    def test_changes_on_the_guests_clock(self):
        script = """hwctl --after 200000000000 --for 200000000000 brbe.isb=on
                    for s in 199 2 198 2; do sleep $s; hwctl brbe.isb; done"""
        self.assertEqual(shell(script, "--icount").stdout.split(), b"off on on off".split())

    def test_a_guest_may_sleep_at_any_point_of_a_request(self):
        # A guest whose clock has stopped still answers pings, so scripts/vm would wait for ever.
        result = vm("arm64", "--icount", "--package", "strace", "--", "strace", "-e",
                    "inject=write:delay_exit=1000", "hwctl", "brbe.records", timeout=1800)
        self.assertEqual(result.stdout, b"64\n", result.stderr)

    def test_refuses_a_request_that_takes_several_writes(self):
        result = shell("hwctl $(printf %040000d 0); echo $?; hwctl brbe.records", "--icount")
        self.assertEqual(result.stdout, b"2\n64\n")
        self.assertIn(b"at most 4096 bytes", result.stderr)

    def test_guest_tools_tell_the_version(self):
        self.assertRegex(shell("hwctl --version; pmukit-report --version").stdout.decode(),
                         r"^hwctl \(pmukit\) ([\d.]+)\npmukit-report \(pmukit\) \1\n$")

    def test_tells_the_hosts_time(self):
        before = int(time.time())
        told = int(shell("hwctl --host-time", "--icount").stdout)
        self.assertIn(told, range(before, int(time.time()) + 2))

    def test_refuses_bad_requests(self):
        result = shell("for w in nope brbe.isb=2 el=vhe brbe.accesses=0 '--for 0 brbe.isb=on' "
                       "'--after x brbe.isb=on' '--after 5 el'; do hwctl $w; echo $?; done")
        self.assertEqual(result.stdout.split(), [b"2"] * 7)
        for text in b"valid keys", b"off, on", b"fixed at boot", b"only be read", b"nanoseconds":
            self.assertIn(text, result.stderr)
