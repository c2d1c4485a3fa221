# SPDX-License-Identifier: GPL-2.0
"""The cache, build steps, and the counting of results."""

import contextlib
import io
import os
import select
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from pmukit import Error, cache, kernel, machine, parts, sources, tap
from pmukit.step import together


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

    def test_only_the_newest_products_and_those_in_use_stay(self):
        def build(text):
            return cache.product("thing", [text], [], lambda *_: None, keep=1)

        in_use = build("in use")
        for text in "old", "new":
            if not (child := os.fork()):
                os._exit(not build(text))
            os.waitpid(child, 0)
        self.assertEqual({path.name for path in in_use.parent.iterdir()},
                         {in_use.name, cache.digest(["new"])})

    def test_one_failure_among_builds_is_raised_at_once(self):
        never = threading.Event()
        self.addCleanup(never.set)
        with self.assertRaisesRegex(Error, "false failed"):
            together(never.wait, lambda: self.build(lambda step: step.run("false")))

    def test_no_part_of_a_command_outlives_its_builder(self):
        # Like make, the shell leaves the work to other processes. All of them hold the pipe open.
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        script = f"""
from pmukit import cache
cache.product("thing", [], [], lambda step, _: step.run(
    "sh", "-c", "(echo; exec sleep 99) >{pipe}; true"))"""
        with (subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as child,
              open(pipe, "rb", buffering=0) as reader):
            reader.readline()
            child.kill()
            self.assertTrue(select.select([reader], [], [], 60)[0], "the command is still running")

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

    def test_an_edit_of_own_sources_copies_only_that_file(self):
        own = self.folder / "linux"
        os.environ["KERNEL_SRC"] = str(own)
        for name in "core.c", "same.c", "gone.c":
            (own / "kernel/events").mkdir(parents=True, exist_ok=True)
            (own / "kernel/events" / name).write_text("old")
        before = sources.linux()
        os.link(before / "tree/kernel/events/same.c", self.folder / "same.c")

        (own / "kernel/events/core.c").write_text("new")
        (own / "kernel/events/gone.c").unlink()
        self.assertNotEqual(sources.linux(), before)
        copies = {path.name: path for path in cache.root().rglob("*.c")}
        self.assertEqual(len(list(cache.root().rglob("*.c"))), 2)
        self.assertEqual(copies["core.c"].read_text(), "new")
        self.assertTrue(copies["same.c"].samefile(self.folder / "same.c"))


class Kernels(unittest.TestCase):
    def test_those_that_do_not_boot_can_be_built(self):
        power = machine.load("ppc64le")
        self.enterContext(mock.patch.object(cache, "identity"))
        self.enterContext(mock.patch.object(parts, "series_of", lambda _: sources.LONGTERM))
        self.enterContext(mock.patch.object(cache, "product", lambda name, *_: Path(name)))
        self.assertEqual(kernel.build(power, "big-endian").name, "linux-ppc64le-big-endian")
        self.assertRaisesRegex(Error, "valid kernels", kernel.build, power, "gpu-hosts")


class Plans(unittest.TestCase):
    def test_a_signal_does_not_wait_for_the_running_command(self):
        code = ("from pmukit import plan, run_main; "
                "run_main(lambda: plan.run(['sh -c \"echo >&2; exec sleep 999\"']))")
        with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as process:
            process.stderr.readline()
            process.terminate()
            # The pipe closes once the command has gone too.
            process.communicate(timeout=300)
        self.assertEqual(process.returncode, 143)

    def test_a_signal_that_another_thread_takes_is_not_lost(self):
        # The pause lets the main thread begin to wait. Were it too short, this would still pass.
        code = ("import signal, time; from pmukit import plan, run_main, step\n"
                "def work(*_):\n"
                "    time.sleep(1); signal.raise_signal(signal.SIGTERM); time.sleep(999)\n"
                "plan._run = work\n")
        for main in "plan.run(['true'])", "step.together(work)":
            result = subprocess.run([sys.executable, "-c", f"{code}run_main(lambda: {main})"],
                                    timeout=300)
            self.assertEqual(result.returncode, 143)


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
