# SPDX-License-Identifier: GPL-2.0
"""scripts/install, on the part of a Linux tree that it touches."""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from pmukit import TOP, Error, cache, kernel, machine, parts, sources

PATCHED = "drivers/perf/arm_pmuv3.c"
RELEASES = ["4f9d3b5"]
OURS = "drivers/perf/brbe/control.c"


class Tree(unittest.TestCase):
    VERSION = ""

    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tree = self.scratch / "a $tree; "
        self.linux = sources.linux(self.VERSION) / "tree"
        self.add_files("Makefile", *parts.patched(parts.series_of(self.linux)))

    def add_files(self, *names):
        for name in names:
            (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.linux / name, self.tree / name)
        (self.tree / PATCHED).chmod(0o600)
        self.pristine = self.state()

    def state(self):
        return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
                for path in self.tree.rglob("*")}

    def run_script(self, *options, checkout=TOP, **more):
        return subprocess.run([checkout / "scripts/install", *options, self.tree],
                              capture_output=True, text=True, **more)

    def install(self, *options, **more):
        result = self.run_script(*options, **more)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_refused(self, reason, *options, **more):
        before = self.state()
        result = self.run_script(*options, **more)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, f"^install: .*{reason}")
        self.assertEqual(self.state(), before)

    def append(self, path, text):
        path.write_text(path.read_text() + text)

    def replace(self, name, old, new):
        text = (self.tree / name).read_text()
        self.assertIn(old, text)
        (self.tree / name).write_text(text.replace(old, new))

    def drivers(self):
        return sorted(path.parent.name for path in self.tree.glob("drivers/perf/*/Makefile"))

    def set_version(self, major, minor, stable):
        (self.tree / "Makefile").write_text(
            f"VERSION = {major}\nPATCHLEVEL = {minor}\nSUBLEVEL = {stable}\n")

    def other_pmukit(self):
        """Return a checkout with a patch and a file fewer, a file more, and one changed."""
        other = self.scratch / "other"
        for part in "Documentation", "drivers", "include", "kunit", "scripts":
            shutil.copytree(TOP / part, other / part)
        shutil.copy(TOP / "Kconfig", other)
        layout = other / "scripts/patches/parts.toml"
        layout.write_text(layout.read_text().replace(
            'number = "0007"', 'files = ["drivers/perf/retired/*"]\nmessage = ""'))
        patch = next(other.glob("scripts/patches/6.12/0005*"))
        patch.write_text(patch.read_text().replace("arm_brbe_capture", "arm_brbe_older"))
        (other / "drivers/perf/brbe/filter.h").unlink()
        (cache.fresh(other / "drivers/perf/retired") / "old.c").write_text("old\n")
        self.append(other / OURS, "/* older */\n")
        return other


class Install(Tree):
    def test_installs_once(self):
        self.assertNotIn("left out", self.install())
        self.assertIn("config ARM64_BRBE\n", (self.tree / "drivers/perf/Kconfig").read_text())
        self.assertEqual((self.tree / OURS).read_bytes(), (TOP / OURS).read_bytes())
        self.assertTrue((self.tree / "drivers/perf/brbe/tests/Makefile").exists())
        self.assertEqual(list(self.tree.rglob("*qemu*")), [])

        before = self.state()
        self.assertIn("already", self.install())
        self.assertEqual(self.state(), before)

    def test_uninstall_restores_bytes_modes_and_folders(self):
        self.install()
        self.install("--uninstall")
        self.assertEqual(self.state(), self.pristine)
        self.assert_refused("has put nothing there", "--uninstall")

    def test_upgrade_is_as_a_fresh_install(self):
        self.install()
        fresh = self.state()
        self.install("--uninstall")
        self.install(checkout=self.other_pmukit())
        self.assertNotEqual(self.state(), fresh)
        self.assertIn("upgraded", self.install())
        self.assertEqual(self.state(), fresh)

    def test_uninstalls_what_another_version_installed(self):
        self.install(checkout=self.other_pmukit())
        self.install("--uninstall")
        self.assertEqual(self.state(), self.pristine)

    def test_keeps_the_users_changes_and_files(self):
        self.install()
        self.append(self.tree / PATCHED, "/* mine */\n")
        (self.tree / "drivers/perf/brbe/pmu.o").write_text("built")
        self.assertIn("kept", self.install("--uninstall"))
        self.assertEqual((self.tree / PATCHED).read_bytes(),
                         self.pristine[self.tree / PATCHED][1] + b"/* mine */\n")
        self.assertEqual(os.listdir(self.tree / "drivers/perf/brbe"), ["pmu.o"])

    def test_loses_no_edit_of_ours(self):
        self.install()
        self.append(self.tree / OURS, "/* mine */\n")
        self.assert_refused("control.c was edited")
        self.assert_refused("control.c was edited", "--uninstall")

    def test_loses_no_edit_of_a_patch(self):
        self.install()
        path = self.tree / PATCHED
        path.write_text(path.read_text().replace("arm_brbe_capture", "mine"))
        self.assert_refused("cannot be taken out", "--uninstall")

    def test_repairs_a_tree_that_git_has_reset(self):
        self.install()
        installed = self.state()
        for path, (_, data) in self.pristine.items():
            if data:
                path.write_bytes(data)
        (self.tree / OURS).unlink()
        self.install()
        self.assertEqual(self.state(), installed)

    def test_knows_itself_without_the_record(self):
        self.install()
        (self.tree / ".pmukit.json").unlink()
        self.assertIn("already", self.install())

    def test_refuses_a_bad_record(self):
        self.install()
        path = self.tree / ".pmukit.json"
        record = json.loads(path.read_text())
        for text in ("", "[]", "{}", json.dumps(record | {"hooks": 3}),
                     json.dumps(record | {"files": {"../other": ""}})):
            path.write_text(text)
            self.assert_refused("is damaged", "--uninstall")
        path.write_text(json.dumps(record | {"format": 2}))
        self.assert_refused("newer pmukit")

    def test_refuses_other_series(self):
        for version in (6, 1, 200), (6, 13, 0), (7, 4, 0):
            self.set_version(*version)
            self.assert_refused(r"is Linux %d\.%d\.%d;.*6\.12\.y and 7\.3\.y" % version)

    def test_old_release_with_backports_gets_everything(self):
        self.set_version(6, 12, 1)
        self.assertNotIn("left out", self.install())

    def test_leaves_out_what_a_new_release_lacks_the_means_for(self):
        self.replace("include/linux/perf_event.h", "perf_allow_cpu(void)", "perf_allow_cpu(int)")
        before = self.state()
        report = self.install()
        self.assertRegex(report, r"left out hv_gpci: the tree lacks perf_allow_cpu\(\) without")
        self.assertIn("left out GPU PC sampling: it needs the core of the GPU PMUs", report)
        self.assertEqual(self.drivers(), ["armv7", "brbe"])
        for name in "drivers/perf/Kconfig", "drivers/perf/Makefile", "arch/powerpc/perf/Makefile":
            self.assertNotRegex((self.tree / name).read_text(), "GPU_P|HV_GPCI")
        self.install("--uninstall")
        self.assertEqual(self.state(), before)

    def test_dry_run_tells_and_changes_nothing(self):
        report = self.install("--dry-run")
        self.assertIn("\nwould install ARMv7\n", report)
        self.assertEqual(self.state(), self.pristine)

        count = report.split()[2]
        self.assertIn(f"installed {count} files", self.install())
        installed = self.state()
        self.assertIn(f"remove {count} files", self.install("--dry-run", "--uninstall"))
        self.assertEqual(self.state(), installed)

    def test_refuses_what_is_no_source_tree(self):
        shutil.rmtree(self.tree / "kernel")
        self.assert_refused("has only headers")
        shutil.rmtree(self.tree)
        self.assert_refused("not the top of a full Linux source tree")

    def test_leaves_out_all_of_a_driver_if_one_patch_does_not_fit(self):
        (self.tree / PATCHED).write_text("something else\n")
        (self.tree / "arch/powerpc/perf/Makefile").unlink()
        report = self.install()
        self.assertRegex(report, f"left out BRBE: 0005-.* does not fit:\n.*{PATCHED}")
        self.assertRegex(report, "left out hv_gpci: .*\n.*has no arch/powerpc/perf/Makefile")
        self.assertEqual(self.drivers(), ["armv7", "gpu"])
        for path in self.tree.glob("arch/arm64/**/*.[ch]"):
            self.assertEqual(path.read_bytes(), self.pristine[path][1], path)

    def test_upgrade_takes_no_driver_away(self):
        self.install()
        self.replace("kernel/events/core.c", "sched_task(&cpc->epc,", "sched_task(cpc->task_epc,")
        self.assert_refused("has BRBE but cannot take its new version")

    def test_refuses_a_tree_that_can_take_no_driver(self):
        (self.tree / "drivers/perf/Kconfig").write_text("something else\n")
        self.assert_refused("can take none of the drivers")

    def test_overwrites_no_file(self):
        (cache.fresh(self.tree / "drivers/perf/brbe") / "control.c").write_text("mine\n")
        self.assert_refused("control.c exists")

    def test_changes_nothing_if_a_late_file_cannot_be_written(self):
        (self.tree / "drivers/perf/hv_gpci").write_text("in the way of a folder\n")
        self.assert_refused("nothing was changed")

    def test_changes_nothing_if_the_disk_fills(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        self.assert_refused("too large", preexec_fn=limit)


class InstallMainline(Tree):
    VERSION = "7.3"

    def test_takes_every_driver_and_gives_them_up(self):
        self.assertNotIn("left out", self.install())
        self.assertEqual(self.drivers(), ["armv7", "brbe", "gpu", "hv_gpci"])
        self.assertIn("branch_type_to_brbcr", (self.tree / "drivers/perf/arm_brbe.c").read_text())
        self.assertNotIn("backports", (self.tree / "drivers/perf/armv7/armv7.h").read_text())
        self.install("--uninstall")
        self.assertEqual(self.state(), self.pristine)

    def test_nothing_of_ours_is_forgotten(self):
        patches = [patch for series in sources.LINUX_SERIES for part in parts.load(series)
                   for patch in part.patches]
        self.assertEqual({file for patch in patches for file in patch.files}, set(parts.files()))
        self.assertEqual({patch.diff for patch in patches} - {None},
                         set(parts.PATCHES.glob("*/*")))
        self.assertEqual({line for patch in patches for addition in patch.additions
                          for line in addition["text"].splitlines() if "symbols" in addition},
                         {line for line in parts.KCONFIG.read_text().splitlines()
                          if not line.startswith("#")})


class OldRelease(Tree):
    VERSION = "6.12.38"

    def test_takes_armv7_and_names_the_rest(self):
        report = self.install()
        self.assertEqual(self.drivers(), ["armv7"])
        for title, release in ("BRBE", 111), ("hv_gpci", 113), ("the core of the GPU PMUs", 115):
            self.assertRegex(report, rf"left out {title}: .*\(6\.12\.{release}\)")
        self.install("--uninstall")
        self.assertEqual(self.state(), self.pristine)

    def test_a_guests_kernel_that_lacks_a_driver_says_why(self):
        with self.assertRaisesRegex(Error, r"did not accept .*HV_GPCI_PMU(?s:.*)left out hv_gpci"):
            kernel.build(machine.load("ppc64le"), f"ours@{self.VERSION}")


class FirstWholeRelease(Tree):
    """A patch that is refitted to the newest release must still fit the ones before it."""

    VERSION = "6.12.115"

    def test_takes_every_part(self):
        self.assertNotIn("left out", self.install())


class Releases(Tree):
    """This needs the git history."""

    # The last Linux that 0.1.0's patches fit
    VERSION = "6.12.122"

    def test_released_tree_upgrades_and_uninstalls_byte_for_byte(self):
        for commit in RELEASES:
            release = cache.fresh(self.scratch / commit)
            archive = subprocess.check_output(["git", "archive", commit], cwd=TOP)
            subprocess.run(["tar", "x"], input=archive, cwd=release, check=True)
            self.add_files(*parts.changed_by(path.read_text()
                                             for path in release.glob("scripts/patches/6.12/*")))
            self.install()
            fresh = self.state()
            self.install("--uninstall")

            self.install(checkout=release)
            self.assertIn("upgraded", self.install())
            self.assertEqual(self.state(), fresh)
            self.install("--uninstall")
            self.assertEqual(self.state(), self.pristine)
