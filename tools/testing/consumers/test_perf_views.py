# SPDX-License-Identifier: GPL-2.0
"""The perf of a tree that scripts/install has patched, on a guest's branch records."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from pmukit import TOP, cache, guest, host, kernel, machine, parts, sources
from pmukit.step import JOBS

ARM64 = machine.load("arm64")
# These views need none of them.
WITHOUT = ("LIBTRACEEVENT", "JEVENTS", "LIBPYTHON", "LIBPERL", "LIBBPF", "SLANG", "LIBUNWIND",
           "LIBLLVM", "JVMTI", "RUST", "SHELLCHECK")


def patched_perf(version):
    def make(step, out):
        host.require("libdw-dev")
        objects = cache.work(f"patched-perf@{version}")
        with kernel.configured(step, ARM64, f"ours@{version}") as tree:
            step.run("make", f"-j{JOBS}", "-C", tree.source / "tools/perf", f"O={objects}",
                     "DEBUG=1", "WERROR=0", *(f"NO_{name}=1" for name in WITHOUT), "perf")
        shutil.copy(objects / "perf", out)

    inputs = [cache.identity(sources.linux(version)), parts.PATCHES]
    return cache.product(f"patched-perf@{version}", inputs, ["perf"], make) / "perf"


class Longterm(unittest.TestCase):
    version = sources.LONGTERM

    def setUp(self):
        self.perf = patched_perf(self.version)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copy(guest.programs(ARM64) / "tree/bin/wordsort", self.folder)
        subprocess.run([TOP / "scripts/vm", "arm64", "--icount", "--", "perf", "record", "-q", "-j",
                        "any,u", "-e", "branches:u", "-c", "100003", "./wordsort"], check=True,
                       cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

    def view(self, *arguments):
        return subprocess.check_output([self.perf, *arguments], cwd=self.folder, text=True,
                                       stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def test_brstackinsn_shows_the_programs_own_instructions(self):
        output = self.view("script", "--show-mmap-events", "-F", "ip,brstackinsn")
        self.assertNotIn("mismatch", output)
        self.assertNotIn("not reaching sample", output)

        mapping = re.search(r"\[(0x\w+)\((0x\w+)\) @ (\w+) .*r-xp .*/wordsort", output)
        start, size, offset = (int(number, 16) for number in mapping.groups())
        program, checked = (self.folder / "wordsort").read_bytes(), 0
        for address, text in re.findall(r"^\t(\w{16})\tinsn: ((?:\w\w )+)", output, re.M):
            if 0 <= (at := int(address, 16) - start) < size:
                self.assertEqual((at % 4, bytes.fromhex(text)), (0, program[offset + at:][:4]))
                checked += 1
        self.assertGreater(checked, 10000)

    def test_branch_history_names_every_link_and_keeps_its_counts(self):
        output = self.view("report", "--stdio", "--branch-history", "--dsos", "wordsort")
        # Where perf finds no source line, as this build of 7.3's does not, it gives an offset.
        place = r"(?:wordsort\.c:|\+)\d+"
        self.assertGreater(len(re.findall(rf"compare {place} \(COND", output)), 100)
        self.assertEqual(re.findall(rf"0xaaaa\w+|{place} \(calltrace\)", output)[:5], [])


class Mainline(Longterm):
    version = sources.MAINLINE
