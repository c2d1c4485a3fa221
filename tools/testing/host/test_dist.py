# SPDX-License-Identifier: GPL-2.0
"""make dist and make install, as a packager meets them."""

import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

from pmukit import TOP, cache, guest, host, machine, parts, sources
from pmukit.host import TOOLS_NEED
from pmukit.step import ENVIRONMENT, JOBS

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    assert not result.returncode, f"{command}:\n{result.stdout[-4000:]}"
    return result.stdout


def contents(tree):
    return {path.relative_to(tree): path.read_bytes() for path in cache.files(tree)
            if not {".git", ".pmukit.json", "MAINTAINERS"} & set(path.parts)}


class Dist(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b ")))
        self.linux = sources.linux() / "tree"
        run(TOP / "scripts/dist", self.folder)
        self.patches = sorted((self.folder / "patches").iterdir())

    def unpack(self):
        with tarfile.open(self.folder / "pmukit.tar.xz") as tarball:
            tarball.extractall(self.folder)
        return self.folder / "pmukit"

    def small_tree(self, name):
        for file in "MAINTAINERS", "Makefile", *parts.patched(parts.series_of(self.linux)):
            (self.folder / name / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.linux / file, self.folder / name / file)
        return self.folder / name

    def test_quick_series_gives_what_the_tarball_installs(self):
        applied, installed = self.small_tree("applied"), self.small_tree("installed")
        for command in ["init"], ["add", "."], ["commit", "-mLinux"], ["am", *self.patches]:
            run(*GIT, *command, cwd=applied)
        run(self.unpack() / "scripts/install", installed)
        self.assertEqual(contents(applied), contents(installed))

        cover = (self.folder / "0000-cover-letter.txt").read_text()
        self.assertIn(f"Subject: [PATCH 00/{len(self.patches)}] perf: Add", cover)
        self.assertNotIn("***", cover)
        self.assertIn("already", run(TOP / "scripts/install", applied))
        for folder in "linux-6.12/brbe", "linux-7.3/brbe", "qemu":
            self.assertTrue((self.folder / folder / "0000-cover-letter.txt").exists())

    def test_quick_tools_install_with_help_and_manuals(self):
        host.require(*TOOLS_NEED, "groff-base")
        root = self.folder / "staged; root"
        run("make", f"-j{JOBS}", "install", f"DESTDIR={root}", "PREFIX=/usr", "CFLAGS=-Werror",
            cwd=self.unpack())
        self.assertTrue((root / "usr/include/armv7_counter.h").exists())

        commands = {"brsnap": [[]], "gpuload": [["switch"], ["shader"]],
                    "gpuperf": [["record"], ["annotate"], ["flamegraph"], ["timeline"], ["top"]]}
        self.assertEqual(set(os.listdir(root / "usr/bin")), set(commands))
        for tool, words in commands.items():
            page, = root.glob(f"usr/share/man/man?/{tool}.?")
            self.assertEqual(run("groff", "-man", "-ww", "-z", page), "")
            helps = "".join(run(root / "usr/bin" / tool, *word, "--help") for word in words)
            self.assertEqual(set(re.findall(r"--[a-z-]+", page.read_text().replace("\\", ""))),
                             set(re.findall(r"--[a-z-]+", helps)) | {"--help", "--version"})
            self.assertEqual(run(root / "usr/bin" / tool, "--version"), f"{tool} {self.version}")

        (root / "usr/bin/not-ours").touch()
        run("make", "uninstall", f"DESTDIR={root}", "PREFIX=/usr", cwd=self.folder / "pmukit")
        self.assertEqual(cache.files(root), [root / "usr/bin/not-ours"])
        self.assertEqual(list(root.rglob("gpuload")), [])

    def test_quick_install_names_the_missing_packages_before_it_starts(self):
        host.require(*TOOLS_NEED)
        (self.folder / "elfutils").mkdir()
        (self.folder / "elfutils/libdwfl.h").write_text("#error\n")
        with self.assertRaisesRegex(AssertionError, "apt install libdw-dev lld\n"):
            run("make", "install", "DESTDIR=../../../root", "CPPFLAGS=-I../../..", "LLD=none",
                cwd=self.unpack())
        self.assertFalse((self.folder / "root").exists())

    @property
    def version(self):
        changelog = (TOP / "Documentation/pmukit/changelog.rst").read_text()
        return "(pmukit) " + re.search(r"^\d+\.\d+\.\d+", changelog, re.M)[0] + "\n"

    def test_quick_scripts_tell_the_version(self):
        for name in "build", "deb", "demo", "install", "test", "vm":
            self.assertEqual(run(TOP / "scripts" / name, "--version"), f"{name} {self.version}")

    def test_quick_pages_for_linux_link_only_to_each_other(self):
        pages = {file for file in parts.files().values() if file.suffix == ".rst"}
        for page in pages:
            for link in re.findall(r":doc:`(?:[^`<]*<)?([^`>]+)", page.read_text()):
                self.assertIn((page.parent / f"{link}.rst").resolve(), pages, page)

    def test_slow_selftests_build_from_debians_headers_alone(self):
        source = self.unpack()
        for name, program in ("arm64", "brbe_abi"), ("armv7", "armv7_abi"), ("ppc64le", "gpci_abi"):
            compiler = guest.toolchain(machine.load(name))["CC"]
            run("make", f"-j{JOBS}", "install-selftests", f"CC={compiler}",
                f"PREFIX={self.folder / name}", cwd=source)
            self.assertLessEqual({program, "pmukit-report", "ktap_helpers.sh"},
                                 set(os.listdir(self.folder / name / "bin")))
            run("make", "uninstall-selftests", f"CC={compiler}", f"PREFIX={self.folder / name}",
                "KSELFTEST=none", cwd=source)
            self.assertEqual(cache.files(self.folder / name), [])

    def test_slow_manual_builds_without_a_warning(self):
        run(TOP / "scripts/docs", self.folder)
        manual = self.folder / "manual"
        for page in (TOP / "Documentation").rglob("*.rst"):
            name = page.relative_to(TOP / "Documentation").with_suffix(".html")
            self.assertTrue((manual / name).exists(), name)
        self.assertIn("failed_reads", (manual / "pmukit/abi.html").read_text())
        self.assertIn("gpu_fecs_engine_hung", (manual / "pmukit/gpu-drivers.html").read_text())
