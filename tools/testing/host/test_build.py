# SPDX-License-Identifier: GPL-2.0
"""The cache, build steps, and the counting of results."""

import contextlib
import io
import os
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from pmukit import Error, cache, kernel, machine, sources, tap


class InScratchCache(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, PMUKIT_CACHE=str(self.folder / "cache")))
        self.enterContext(mock.patch.object(cache, "TOP", self.folder))
        self.enterContext(contextlib.redirect_stderr(io.StringIO()))
        self.input = self.folder / "input"
        self.input.write_text("one")
        self.builds = 0

    def build(self, action=None):
        def make(step, out):
            self.builds += 1
            (out / "result").write_text(self.input.read_text())
            if action:
                action(step)

        return cache.product("thing", [self.input], ["result"], make) / "result"


class Products(InScratchCache):
    def test_content_decides_and_time_does_not(self):
        self.build()
        os.utime(self.input, (1, 1))
        self.build()
        self.assertEqual(self.builds, 1)

        self.input.write_text("two")
        os.utime(self.input, (1, 1))
        self.assertEqual(self.build().read_text(), "two")

    def test_a_damaged_product_is_made_again(self):
        self.build().write_text("on")
        self.assertEqual(self.build().read_text(), "one")

    def test_a_failure_names_cause_and_log_and_leaves_no_product(self):
        def fail(step):
            step.run("sh", "-c", "echo 'x.c:1: error: no good'; seq 100; exit 2")

        with self.assertRaisesRegex(Error, r"(?s)x\.c:1: error: no good.*logs/thing\.log"):
            self.build(fail)
        self.build()
        self.assertEqual(self.builds, 2)

    def test_builders_take_turns(self):
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(self.build, [lambda _: time.sleep(0.1)] * 4))
        self.assertEqual((self.builds, len(set(results))), (1, 1))

    def test_a_cache_path_that_kbuild_cannot_take_is_refused(self):
        os.environ["PMUKIT_CACHE"] = str(self.folder / "a b")
        self.assertRaisesRegex(Error, "PMUKIT_CACHE", self.build)


class Trees(InScratchCache):
    def sync(self, **changes):
        def patch(tree):
            for name, text in changes.items():
                (tree / name).unlink(missing_ok=True)
                (tree / name).write_text(text)

        trees = []
        self.input.write_text(str(time.time()))
        self.build(lambda step: trees.append(
            cache.patched_tree(step, "tree", self.folder / "pristine", patch)))
        return trees[0]

    def test_a_dropped_patch_makes_its_file_newer_and_no_other(self):
        pristine = cache.fresh(self.folder / "pristine")
        for name in "ab":
            (pristine / name).write_text("old")
            os.utime(pristine / name, (1, 1))

        os.utime(self.sync(a="new", extra="x") / "a", (2, 2))
        tree = self.sync()
        self.assertEqual({path.name: path.read_text() for path in tree.iterdir()},
                         {"a": "old", "b": "old"})
        self.assertGreater((tree / "a").stat().st_mtime, 2)
        self.assertEqual((tree / "b").stat().st_mtime, 1)

    def test_own_sources_are_copied_and_followed(self):
        own = self.folder / "my linux"
        os.environ["KERNEL_SRC"] = str(own)
        self.assertRaisesRegex(Error, "KERNEL_SRC=.* has no kernel/events/core.c", sources.linux)

        core = cache.fresh(own / "kernel/events") / "core.c"
        for text in "one", "two":
            core.write_text(text)
            os.utime(core, (1, 1))
            self.assertEqual((sources.linux() / "tree/kernel/events/core.c").read_text(), text)


class Kernels(unittest.TestCase):
    def test_those_that_do_not_boot_can_be_built(self):
        power = machine.load("ppc64le")
        self.enterContext(mock.patch.object(cache, "identity"))
        self.enterContext(mock.patch.object(cache, "product", lambda name, *_: Path(name)))
        self.assertEqual(kernel.build(power, "big-endian").name, "linux-ppc64le-big-endian")
        self.assertRaisesRegex(Error, "valid kernels", kernel.build, power, "gpu-hosts")


class Counting(unittest.TestCase):
    def test_results(self):
        for output, status, expected in (
                ("1..2\nok 1 a\nok 2 b\n1..1\nok 1 c\n", 0, (3, 0, 0)),
                ("1..2\nok 1 a\nnot ok 2 b\n", 1, (1, 1, 0)),
                ("1..2\nok 1 a\nok 2 b # SKIP\n", 0, (1, 0, 1)),
                ("1..1\n    1..2\n    ok 1 a\n    ok 2 b\nok 1 suite\n", 0, (2, 0, 0)),
                ("1..1\n    1..2\n    ok 1 a\n    not ok 2 b\nnot ok 1 suite\n", 0, (1, 1, 0)),
                ("1..1\n    1..2\n    ok 1 a\nnot ok 1 suite\n", 0, (1, 1, 0)),
                ("1..2\nok 1 a\n", 0, (1, 1, 0)),
                ("1..1\nok 1 a\n", 255, (1, 1, 0)),
                ("", 0, (0, 1, 0))):
            tally = tap.count(output, status)
            self.assertEqual(tally, tap.Tally(*expected), output)
            self.assertEqual(tally.good, expected[1:] == (0, 0), output)
