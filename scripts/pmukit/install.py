# SPDX-License-Identifier: GPL-2.0
"""Installs our files and hook patches into a Linux tree."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import TOP, Error, cache

# Where each part of the checkout goes
LAYOUT = {
    "Kconfig": "drivers/perf/Kconfig.pmukit",
    "drivers": "drivers",
    "include": "include",
    "kunit": "drivers/perf/tests",
    "Documentation/ABI": "Documentation/ABI",
    "Documentation/admin-guide": "Documentation/admin-guide",
}
PATCHES = TOP / "scripts/patches"


def _patches(tree: Path) -> list[Path]:
    """Return the hooks for a tree's version of Linux."""
    if not (tree / "Makefile").is_file() or not (tree / "kernel/events/core.c").is_file():
        raise Error(f"{tree} is not the top of a full Linux source tree")
    makefile = (tree / "Makefile").read_text(errors="replace")
    series = ".".join(re.findall(r"^(?:VERSION|PATCHLEVEL) *= *(\d+)", makefile, re.M))
    known = sorted(folder.name for folder in PATCHES.iterdir())
    if series not in known:
        raise Error(f"{tree} is Linux {series}; the hooks are for {', '.join(known)}")
    return sorted((PATCHES / series).glob("*.patch"))


def _patch(folder: Path, patch: Path, *options: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["patch", "-p1", "--force", "--fuzz=0", "--no-backup-if-mismatch",
                           "--reject-file=-", "-i", patch, *options], cwd=folder, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)


def patched(tree: Path) -> list[Path]:
    """List the files of a tree that the hooks change."""
    return sorted({Path(name) for patch in _patches(tree)
                   for name in re.findall(r"^--- a/(\S+)", patch.read_text(), re.M)})


def _stage_hooks(tree: Path, staging: Path) -> None:
    """Leave patched copies of the tree's files in staging, unless it has the hooks already."""
    patches = _patches(tree)

    def copy() -> None:
        for name in patched(tree):
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(tree / name, staging / name)

    copy()
    installed = all(not _patch(staging, patch, "-R").returncode for patch in reversed(patches))
    copy()
    for patch in [] if installed else patches:
        result = _patch(staging, patch)
        if result.returncode:
            raise Error(f"{patch.name} does not fit {tree}, which is unchanged:\n"
                        f"{result.stdout.rstrip()}")


def files() -> list[tuple[Path, Path]]:
    """List our files, each with its name in a Linux tree."""
    return [(file, theirs / file.relative_to(TOP / ours))
            for ours, theirs in LAYOUT.items() for file in cache.files(TOP / ours)]


def _stage_files(tree: Path, staging: Path) -> None:
    for file, name in files():
        if (tree / name).exists() and (tree / name).read_bytes() != file.read_bytes():
            raise Error(f"{tree / name} exists and differs from ours; nothing was changed")
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, staging / name)


def install(tree: Path) -> str:
    """Install, or raise Error before changing anything. Return a line for the user."""
    changed = 0
    with tempfile.TemporaryDirectory() as scratch:
        staging = Path(scratch)
        _stage_hooks(tree, staging)
        _stage_files(tree, staging)
        for file in cache.files(staging):
            target = tree / file.relative_to(staging)
            if target.exists() and target.read_bytes() == file.read_bytes():
                continue
            # A rename is atomic, and spares any other tree that links to the old file.
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy(file, f"{target}.pmukit-new")).replace(target)
            changed += 1
    if not changed:
        return f"{tree} already has pmukit"
    return f"installed {changed} files into {tree}; see 'pmukit drivers' in menuconfig"
