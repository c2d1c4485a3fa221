# SPDX-License-Identifier: GPL-2.0
"""libperf, as scripts/install leaves it, reads ARMv7 counters from user space."""

import shlex
import subprocess
import unittest
from pathlib import Path

from pmukit import TOP, cache, guest, kernel, machine, parts, rootfs
from pmukit.step import JOBS

ARMV7 = machine.load("armv7")
READER = Path(__file__).resolve().with_name("libperf_reader.c")


def reader():
    def make(step, out):
        variables = guest.toolchain(ARMV7)
        objects = cache.fresh(cache.work("libperf-armv7"))
        with kernel.configured(step, ARMV7, "ours") as tree:
            library = tree.source / "tools/lib/perf"
            for folder, name in (library.with_name("api"), "libapi.a"), (library, "libperf.a"):
                step.run("make", f"-j{JOBS}", "-C", folder, f"OUTPUT={objects}/", "WERROR=0",
                         *(f"{key}={variables[key]}" for key in ("ARCH", "CROSS_COMPILE", "CC")),
                         objects / name)
            step.run(*shlex.split(variables["CC"]), "-Wall", "-Werror", f"-I{library}/include",
                     READER, objects / "libperf.a", objects / "libapi.a", "-o", out / "reader")

    inputs = [cache.identity(rootfs.base(ARMV7)), parts.PATCHES, READER]
    return cache.product("libperf-reader", inputs, ["reader"], make)


class Libperf(unittest.TestCase):
    def test_counts_a_known_loop(self):
        output = subprocess.check_output(
            [TOP / "scripts/vm", "armv7", "--icount", "--append",
             "sysctl.kernel.perf_user_access=1", "--", "./reader"], cwd=reader(), text=True)
        rows = [[int(word) for word in line.split()] for line in output.splitlines()]
        self.assertEqual([index for index, _ in rows], [32, 1])
        for _, count in rows:
            self.assertAlmostEqual(count, 1000000, delta=1000)
