# SPDX-License-Identifier: GPL-2.0
"""Guests with the user's own kernel, configuration, debugger and QEMU arguments."""

import gzip
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from pmukit import TOP, Error, cache, host, kconfig, kernel, machine, sources
from pmukit.step import Step

VM = str(TOP / "scripts/vm")
ARM64, ARMV7 = machine.load("arm64"), machine.load("armv7")


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a, b ")))

    def write(self, name, data):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def vm(self, *words, script="true", **options):
        return subprocess.run([VM, *words, "--", "sh", "-ec", script], capture_output=True,
                              text=True, input="", **options)

    def output(self, *words, **options):
        result = self.vm(*words, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_refused(self, words, text):
        result = self.vm(*words)
        self.assertEqual((result.returncode, result.stdout), (255, ""))
        self.assertIn(text, result.stderr)
        self.assertNotIn("Traceback", result.stderr)


class Quick(InFolder):
    def build_folder(self):
        ours = kernel.build(ARM64, "ours")
        self.write("build/.config", (ours / "config").read_bytes())
        self.write("build/arch/arm64/boot/Image", (ours / "image").read_bytes())
        self.write("build/gpu/qemu-gpu-pc.ko", (ours / "modules/qemu-gpu-pc.ko").read_bytes())
        self.write("build/modules.order", b"gpu/qemu-gpu-pc.o\n")
        return self.folder / "build"

    def test_an_image_boots(self):
        image = (kernel.build(ARM64, "ours") / "image").read_bytes()
        path = self.write("Image.gz", gzip.compress(image, 1))
        script = "cat /sys/bus/event_source/devices/armv8*/caps/branches /proc/modules"
        self.assertEqual(self.output("arm64", "--kernel", path, script=script), "64\n")

    def test_a_build_folder_brings_its_modules(self):
        listing = self.output("arm64", "--kernel", self.build_folder(), script="""
            grep -q CONFIG_ARM64=y /kernel/config; modprobe qemu-gpu-pc
            ls /sys/bus/event_source/devices""")
        self.assertIn("gpu_pc_0", listing)

    def test_what_is_no_kernel_gets_a_message(self):
        ours = kernel.build(ARM64, "ours")
        for name, path in (("arm64", self.write("text", b"hello\n" * 99)),
                           ("arm64", self.write("empty", b"")), ("arm64", ours / "vmlinux"),
                           ("armv7", ours / "image"), ("ppc64le", ours / "vmlinux")):
            self.assert_refused([name, "--kernel", path], f"is not a kernel that {name} can boot")
        self.assert_refused(["arm64", "--kernel", self.folder], "has no .config")
        self.assert_refused(["arm64", "--kernel", self.folder / "nothing"], "no such file")
        self.assert_refused(["arm64", "--kernel", self.write("text.gz", gzip.compress(b"hi" * 99))],
                            "is not a kernel")

        build = self.build_folder()
        self.assert_refused(["armv7", "--kernel", build], "has no arch/arm/boot/zImage")
        self.assert_refused(["arm64", "--kernel", build, "--config", build / ".config"],
                            "already built")
        config = (build / ".config").read_text()
        (build / ".config").write_text(config.replace("CONFIG_9P_FS=y", ""))
        self.assert_refused(["arm64", "--kernel", build / "arch/arm64/boot/Image"],
                            "lacks what the guest needs: CONFIG_9P_FS=y")

    def test_fragments_as_people_save_them(self):
        lines = ["# mine", " CONFIG_A=y ", "", "# CONFIG_B is not set", 'CONFIG_C="x # y"',
                 "CONFIG_D = 0x10  # why", "# CONFIG_E\N{NO-BREAK SPACE}is  not set"]
        self.assertEqual(kconfig.read(self.write("f", "\r\n".join(lines).encode("utf-8-sig"))),
                         {"A": "y", "B": "n", "C": '"x # y"', "D": "0x10", "E": "n"})
        self.assertRaisesRegex(Error, "line 2", kconfig.read, self.write("f", b"\nKASAN=y\n"))
        self.assert_refused(["arm64", "--config", self.folder / "nothing"], "No such file")

    def test_qemu_gets_its_arguments(self):
        self.assertEqual(self.output("arm64", "--qemu", "-smp", "--qemu=3", script="nproc"), "3\n")
        self.assert_refused(["arm64", "--qemu", "-nonsense"], "-nonsense: invalid option")


class Full(InFolder):
    def test_the_printed_line_attaches_gdb(self):
        host.require("gdb-multiarch")
        for name in machine.usual():
            with self.subTest(name), subprocess.Popen(
                    [VM, name, "--gdb", "--hang-after", "5", "--", "sh", "-c", "sync; exit 3"],
                    stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
                self.addCleanup(process.kill)
                line = next(line for line in process.stderr if line.startswith("gdb-multiarch"))
                commands = "hbreak ksys_sync", "continue", "shell sleep 8", "delete", "detach"
                session = subprocess.check_output(
                    [*shlex.split(line), "-batch", *(f"-ex={command}" for command in commands)],
                    text=True, stderr=subprocess.STDOUT)
                self.assertRegex(session, r"Breakpoint 1[.\d]*, .*ksys_sync")
                self.assertEqual(process.wait(), 3)

    def test_a_fragment_adds_to_the_configuration(self):
        # The first of these modules needs the second.
        fragment = self.write("my.config", b"CONFIG_CRYPTO=y\nCONFIG_CRYPTO_DES=m\n"
                                           b'CONFIG_LOCALVERSION="-mine"\n')
        self.assertRegex(self.output("armv7", "--config", fragment, script="uname -r; lsmod"),
                         r"(?s)^[\d.]+-mine\n.*\ndes_generic")
        self.assertNotIn("mine", self.output("armv7", script="uname -r"))
        self.assert_refused(["armv7", "--config", self.write("f", b"CONFIG_MISSPELT=y\n")],
                            "did not accept CONFIG_MISSPELT=y")
        self.assert_refused(["armv7", "--config", self.write("f", b"CONFIG_9P_FS=n\n")],
                            "lacks what the guest needs")

    def test_a_build_folder_may_have_the_root_file_system_as_modules(self):
        kernel.build(ARMV7, "ours")
        modules = "9P_FS", "NET_9P", "NET_9P_VIRTIO", "OVERLAY_FS", "VIRTIO_CONSOLE", "VIRTIO_PCI"
        with (tempfile.TemporaryDirectory() as scratch,
              Step("modular", self.folder / "log") as step):
            with kernel.configured(step, ARMV7, "ours") as ours:
                step.run("cp", "-a", f"{ours.objects}/.", scratch)
                step.run(ours.source / "scripts/config", "--file", f"{scratch}/.config",
                         *(word for name in modules for word in ("-m", name)))
                kernel.Tree(step, ARMV7, ours.source, Path(scratch)).make("olddefconfig", "zImage",
                                                                          "modules")
            loaded = self.output("armv7", "--kernel", scratch, script="lsmod").split()
        self.assertLessEqual({"9p", "9pnet_virtio", "overlay", "virtio_pci"}, set(loaded))

    def test_an_edit_of_kernel_src_costs_one_compile_and_no_disk(self):
        own = self.folder / "linux"
        shutil.copytree(sources.linux() / "tree", own, symlinks=True)
        options = {"env": os.environ | {"KERNEL_SRC": str(own)}}
        pattern = f"*/*own-linux-{cache.digest([str(own.resolve())])}"
        self.addCleanup(lambda: [shutil.rmtree(path) for path in cache.root().glob(pattern)])

        sizes = []
        for word in "first", "second":
            text = (sources.linux() / "tree/init/main.c").read_text()
            (own / "init/main.c").write_text(text.replace("Kernel command line", f"{word} edit"))
            result = self.vm("armv7", script="dmesg", **options)
            self.assertIn(f"{word} edit", result.stdout)
            usage = subprocess.check_output(["du", "-scm", *cache.root().glob(pattern)], text=True)
            sizes.append(int(usage.split()[-2]))

        self.assertAlmostEqual(*sizes, delta=2)
        self.assertNotIn("programs", result.stderr)
        log = next(cache.work("logs").glob(f"linux-armv7-ours-{pattern[3:]}.log")).read_text()
        self.assertLess(log.count("\n  CC "), 10)
