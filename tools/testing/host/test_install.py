# SPDX-License-Identifier: GPL-2.0
"""scripts/install, on the part of a Linux tree that it touches."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from pmukit import TOP, cache, sources


class Install(unittest.TestCase):
    def setUp(self):
        self.tree = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a $tree; ")))
        patches = "".join(path.read_text() for path in TOP.glob("scripts/patches/6.12/*"))
        pristine = sources.linux() / "tree"
        for name in "Makefile", "kernel/events/core.c", *re.findall(r"\n--- a/(\S+)", patches):
            (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(pristine / name, self.tree / name)

    def state(self):
        return {path: path.read_bytes() for path in cache.files(self.tree)}

    def install(self):
        return subprocess.run([TOP / "scripts/install", self.tree], capture_output=True, text=True)

    def assert_refused(self, reason):
        before = self.state()
        result = self.install()
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, reason)
        self.assertEqual(self.state(), before)

    def test_installs_once(self):
        self.assertEqual(self.install().returncode, 0)
        self.assertIn("Kconfig.pmukit", (self.tree / "drivers/perf/Kconfig").read_text())
        self.assertTrue((self.tree / "drivers/perf/brbe/pmu.c").exists())
        self.assertTrue((self.tree / "drivers/perf/tests/Makefile").exists())

        before = self.state()
        self.assertIn("already", self.install().stdout)
        self.assertEqual(self.state(), before)

    def test_refuses_another_version(self):
        (self.tree / "Makefile").write_text("VERSION = 6\nPATCHLEVEL = 1\n")
        self.assert_refused(r"is Linux 6\.1;.*6\.12")

    def test_refuses_a_tree_of_headers(self):
        shutil.rmtree(self.tree / "kernel")
        self.assert_refused("not the top of a full Linux source tree")

    def test_changes_nothing_if_a_hook_does_not_fit(self):
        (self.tree / "drivers/perf/arm_pmuv3.c").write_text("something else\n")
        self.assert_refused("does not fit")

    def test_overwrites_no_file(self):
        (cache.fresh(self.tree / "drivers/perf/brbe") / "pmu.c").write_text("mine\n")
        self.assert_refused("pmu.c exists")
