# SPDX-License-Identifier: GPL-2.0
"""Debian's armhf kernel on QEMU's own boards, with the device trees that Linux has for them."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from pmukit import cache, guest, kernel, machine, qemu, rootfs, tap, vm
from pmukit.step import tied

ARMV7 = machine.load("armv7")
TREES = {"orangepi-pc": "allwinner/sun8i-h3-orangepi-pc.dtb",
         "raspi2b": "broadcom/bcm2836-rpi-2-b.dtb", "mcimx7d-sabre": "nxp/imx/imx7d-sdb.dtb"}
LOADER = "ld-linux-armhf.so.3"


def device_trees(linux):
    def make(step, out):
        with kernel.configured(step, ARMV7, "debian") as tree:
            tree.make(*TREES.values())
            for board, name in TREES.items():
                shutil.copy(tree.objects / "arch/arm/boot/dts" / name, out / board)

    return cache.product("boards", [cache.identity(linux), *TREES.values()], list(TREES), make)


def initramfs():
    libraries = rootfs.base(ARMV7) / "tree/usr/lib" / ARMV7.triplet
    files = (guest.programs(ARMV7) / "tree/bin/armv7_board", libraries / LOADER,
             libraries / "libc.so.6")
    return guest.initramfs({file.name: file.read_bytes() for file in files})


class Boards(unittest.TestCase):
    def boot(self, board, cpus, console):
        linux = kernel.build(ARMV7, "debian")
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "initramfs").write_bytes(initramfs())
        command = [qemu.build("arm") / "qemu-system-arm", "-machine", board, "-smp", str(cpus),
                   "-m", "1G", "-display", "none", "-monitor", "none", "-serial", "stdio",
                   "-nic", "none", "-icount", "shift=0,sleep=off", "-kernel", linux / "image",
                   "-dtb", device_trees(linux) / board, "-initrd", folder / "initramfs",
                   "-append",
                   f"console={console} rdinit=/{LOADER} -- --library-path / /armv7_board"]
        log = ""
        with subprocess.Popen([*tied("TERM"), "timeout", "-sKILL", "1800", *command], text=True,
                              errors="replace", stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE) as emulator:
            for line in emulator.stdout:
                log += line
                if re.search("# Totals|Kernel panic", line):
                    emulator.terminate()
        return log

    def check(self, board, cpus, console):
        log = self.boot(board, cpus, console)
        self.assertEqual(len(re.findall(r"CPU \d: \d+ samples", log)), cpus, log)
        self.assertTrue(tap.count(log, 0).good, log)
        self.assertIsNone(vm.TROUBLE.search(log), log)

    def test_orangepi_pc(self):
        self.check("orangepi-pc", 4, "ttyS0")

    def test_raspi2b(self):
        self.check("raspi2b", 4, "ttyAMA0")

    def test_mcimx7d_sabre(self):
        self.check("mcimx7d-sabre", 2, "ttymxc0")
