# SPDX-License-Identifier: GPL-2.0
"""Installs our files and patches into a Linux tree, and takes them out again.

The tree keeps a record of what was installed, with copies of the patches, so that
any later pmukit can undo it. Every change is worked out in memory first.
"""

import hashlib
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import TOP, Error, cache, edit

# Where each part of the checkout goes
LAYOUT = {
    "Kconfig": "drivers/perf/Kconfig_pmukit",
    "drivers": "drivers",
    "include": "include",
    "kunit": "drivers/perf/tests",
    "Documentation/ABI": "Documentation/ABI",
    "Documentation/admin-guide": "Documentation/admin-guide",
}
PATCHES = TOP / "scripts/patches"
# The first stable release that has all that we need; see Documentation/pmukit/install.rst.
OLDEST = {"6.12": 115}
RECORD = Path(".pmukit.json")
FORMAT = 1


@dataclass
class Record:
    """What is installed: the patches, our files' digests, and the folders made for them."""

    format: int = FORMAT
    # The patches, under the name that format 1 gives them
    hooks: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _changed_by(patches: Iterable[str]) -> list[Path]:
    return sorted({Path(name) for name in re.findall(r"^--- a/(\S+)", "".join(patches), re.M)})


def _read_record(tree: Path) -> Record | None:
    if not (tree / RECORD).exists():
        return None
    try:
        content = json.loads((tree / RECORD).read_bytes())
        if content["format"] > FORMAT:
            raise Error(f"{tree} has a newer pmukit than this one")
        record = Record(**content)
        names = [*map(Path, [*record.files.keys(), *record.folders]),
                 *_changed_by(record.hooks.values())]
        if any(name.is_absolute() or ".." in name.parts for name in names):
            raise ValueError("it names a file outside the tree")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise Error(f"{tree / RECORD} is damaged ({error}); nothing was changed") from None
    return record


def patches(tree: Path) -> list[Path]:
    """Return the patches for a tree's version of Linux."""
    makefile = (tree / "Makefile").read_text("latin-1") if (tree / "Makefile").is_file() else ""
    numbers = re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) *= *(\d+)", makefile, re.M)
    if not (tree / "kernel/events/core.c").is_file() and (tree / "include").is_dir():
        raise Error(f"{tree} has only headers. The drivers are built in, so they need a full "
                    "Linux source tree")
    if len(numbers) != 3 or not (tree / "kernel/events/core.c").is_file():
        raise Error(f"{tree} is not the top of a full Linux source tree")

    series = ".".join(numbers[:2])
    if series not in OLDEST or int(numbers[2]) < OLDEST[series]:
        wanted = " or ".join(f"{name}.{oldest} or a later {name}.y"
                             for name, oldest in OLDEST.items())
        raise Error(f"{tree} is Linux {'.'.join(numbers)}; pmukit needs {wanted}")
    return sorted((PATCHES / series).glob("*.patch"))


def patched(tree: Path) -> list[Path]:
    """List the files of a tree that the patches change."""
    return _changed_by(patch.read_text() for patch in patches(tree))


def files() -> list[tuple[Path, Path]]:
    """List our files, each with its name in a Linux tree."""
    return [(file, theirs / file.relative_to(TOP / ours))
            for ours, theirs in LAYOUT.items() for file in cache.files(TOP / ours)]


def _misfit(folder: Path, patch: str, *options: str) -> str:
    """Apply a patch whole, or not at all and return why."""
    for words in ("--dry-run", *options), options:
        result = subprocess.run(
            ["patch", "-p1", "--force", "--fuzz=0", "--no-backup-if-mismatch", "--reject-file=-",
             *words], cwd=folder, input=patch, text=True, errors="replace",
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        if result.returncode:
            return result.stdout.rstrip()
    return ""


def _swap_patches(tree: Path, old: Mapping[str, str], new: Mapping[str, str]) -> edit.Contents:
    """Reversing a patch, unlike restoring a copy, keeps the user's other changes to its file."""
    names = _changed_by([*old.values(), *new.values()])
    with tempfile.TemporaryDirectory() as scratch:
        staging = Path(scratch)
        for name in names:
            if not (tree / name).is_file():
                raise Error(f"{tree} has no {name}; nothing was changed")
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tree / name, staging / name)

        for title, patch in reversed(list(old.items())):
            # It may be gone already, as after "git checkout ."
            if (why := _misfit(staging, patch, "-R")) and _misfit(staging, patch, "--dry-run"):
                raise Error(f"{title} cannot be taken out of {tree}, which is unchanged:\n{why}")
        for title, patch in new.items():
            if why := _misfit(staging, patch):
                raise Error(f"{title} does not fit {tree}, which is unchanged:\n{why}")
        return {name: (staging / name).read_bytes() for name in names}


def _swap_files(tree: Path, old: Mapping[str, str], new: Mapping[Path, bytes]) -> edit.Contents:
    contents: edit.Contents = {**dict.fromkeys(map(Path, old)), **new}
    for name, wanted in contents.items():
        if not (tree / name).is_file() or (present := (tree / name).read_bytes()) == wanted:
            continue
        if str(name) not in old:
            raise Error(f"{tree / name} exists and differs from ours; nothing was changed")
        if _digest(present) != old[str(name)]:
            raise Error(f"{tree / name} was edited after it was installed; nothing was changed. "
                        "Move it away, and try again")
    return contents


def install(tree: Path) -> str:
    """Install or upgrade, or raise Error before changing anything. Return a line for the user."""
    ours = {name: file.read_bytes() for file, name in files()}
    new = Record(hooks={patch.name: patch.read_text() for patch in patches(tree)},
                 files={str(name): _digest(data) for name, data in ours.items()})
    found = _read_record(tree)
    # A tree that got our patch series has all of this, and no record.
    old = found or Record(hooks=new.hooks if (tree / LAYOUT["Kconfig"]).exists() else {})

    contents = _swap_patches(tree, old.hooks, new.hooks) | _swap_files(tree, old.files, ours)
    needed = {str(folder) for name in ours for folder in name.parents}
    new.folders = sorted(name for name in needed
                         if name in old.folders or not (tree / name).is_dir())
    contents[RECORD] = json.dumps(asdict(new), indent=1).encode() + b"\n"
    changed = set(edit.apply(tree, contents)) - {RECORD}
    edit.remove_if_empty(tree / name for name in set(old.folders) - needed)

    if not changed:
        return f"{tree} already has this pmukit"
    if found:
        return f"upgraded {len(changed)} files in {tree}"
    return f"installed {len(changed)} files into {tree}; see 'pmukit drivers' in menuconfig"


def uninstall(tree: Path) -> str:
    """Undo install(), or raise Error before changing anything. Return a line for the user."""
    old = _read_record(tree)
    if not old:
        raise Error(f"{tree} has no {RECORD}, so scripts/install has put nothing there")
    changed = edit.apply(tree, _swap_patches(tree, old.hooks, {}) |
                         _swap_files(tree, old.files, {}) | {RECORD: None})
    kept = edit.remove_if_empty(tree / name for name in old.folders)
    return (f"restored or removed {len(changed) - 1} files in {tree}" +
            "".join(f"\nkept {folder}, which has files that are not ours" for folder in kept))
