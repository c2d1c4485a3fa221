# SPDX-License-Identifier: GPL-2.0
"""Installs our files and patches into a Linux tree, and takes them out again.

The tree keeps a record of what was installed, with copies of the patches, so that
any later pmukit can undo it. Every change is worked out in memory first.
"""

import copy
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import Error, edit, parts
from .parts import Draft, Misfit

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


def _read_record(tree: Path) -> Record | None:
    if not (tree / RECORD).exists():
        return None
    try:
        content = json.loads((tree / RECORD).read_bytes())
        if content["format"] > FORMAT:
            raise Error(f"{tree} has a newer pmukit than this one")
        record = Record(**content)
        names = [*map(Path, [*record.files.keys(), *record.folders]),
                 *parts.changed_by(record.hooks.values())]
        if any(name.is_absolute() or ".." in name.parts for name in names):
            raise ValueError("it names a file outside the tree")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise Error(f"{tree / RECORD} is damaged ({error}); nothing was changed") from None
    return record


def _without(tree: Path, old: Record) -> Draft:
    """Reversing a patch, unlike restoring a copy, keeps the user's other changes to its file."""
    draft = Draft(tree)
    stuck = ""
    for title, patch in reversed(old.hooks.items()):
        try:
            draft.patch(patch, "-R")
        except Misfit as why:
            stuck = stuck or f"{title} cannot be taken out of {tree}, which is unchanged:\n{why}"

    # Such a patch may be gone already, as after "git checkout .". Then all fit again.
    trial = copy.deepcopy(draft)
    try:
        for patch in old.hooks.values() if stuck else ():
            trial.patch(patch)
    except Misfit:
        raise Error(stuck) from None
    return draft


def _choose(draft: Draft, old: Record) -> tuple[Draft, list[str], dict[str, str]]:
    """Add each part that fits. Also return the titles of those, and why the others do not."""
    chosen: dict[str, parts.Part] = {}
    reasons: dict[str, str] = {}
    everything = {part.name: part for part in parts.load(parts.series_of(draft.tree))}
    for part in everything.values():
        trial = copy.deepcopy(draft)
        try:
            if missing := [everything[name].title for name in part.after if name not in chosen]:
                raise Misfit(f"it needs {' and '.join(missing)}")
            trial.check(part)
            for patch in trial.wanted(part):
                trial.add(patch)
        except Misfit as why:
            if any(str(file) in old.files for patch in part.patches for file in patch.files):
                raise Error(f"{draft.tree} has {part.title} but cannot take its new version, so "
                            f"nothing was changed: {why}") from None
            reasons[part.title] = str(why)
        else:
            draft, chosen[part.name] = trial, part
    return draft, [part.title for part in chosen.values() if part.patches], reasons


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


def _has_series(tree: Path) -> bool:
    """Tell whether a tree has got all of our files from "git am", which leaves no record."""
    draft = Draft(tree, present={file for part in parts.load(parts.series_of(tree))
                                 for patch in part.patches for file in patch.files})
    return all((tree / name).is_file() and (tree / name).read_bytes() == data
               for name, data in draft.ours().items())


def install(tree: Path, dry_run: bool = False) -> str:
    """Install or upgrade, or raise Error before changing anything. Return text for the user."""
    parts.series_of(tree)
    found = _read_record(tree)
    if not found and _has_series(tree):
        return f"{tree} already has this pmukit"

    old = found or Record()
    draft, chosen, reasons = _choose(_without(tree, old), old)
    left_out = "".join(f"\nleft out {title}: " + why.replace("\n", "\n  ")
                       for title, why in reasons.items())
    ours = draft.ours()
    if not any(name.suffix == ".c" for name in ours):
        raise Error(f"{tree} can take none of the drivers, and is unchanged{left_out}")

    needed = {str(folder) for name in ours for folder in name.parents}
    new = Record(hooks=draft.applied, files={str(name): _digest(ours[name]) for name in ours},
                 folders=sorted(name for name in needed
                                if name in old.folders or not (tree / name).is_dir()))
    contents: edit.Contents = {**draft.contents, **_swap_files(tree, old.files, ours)}
    changed = len(edit.differing(tree, contents))
    if not dry_run:
        edit.apply(tree, contents | {RECORD: json.dumps(asdict(new), indent=1).encode() + b"\n"})
        edit.remove_if_empty(tree / name for name in set(old.folders) - needed)

    if not changed:
        return f"{tree} already has this pmukit{left_out}"
    if dry_run:
        taken = "".join(f"\nwould install {title}" for title in chosen)
        return f"would change {changed} files in {tree}{taken}{left_out}"
    if found:
        return f"upgraded {changed} files in {tree}{left_out}"
    return (f"installed {changed} files into {tree}; see 'Performance monitor support' in "
            f"menuconfig{left_out}")


def uninstall(tree: Path, dry_run: bool = False) -> str:
    """Undo install(), or raise Error before changing anything. Return text for the user."""
    old = _read_record(tree)
    if not old:
        raise Error(f"{tree} has no {RECORD}, so scripts/install has put nothing there")
    contents: edit.Contents = {**_without(tree, old).contents, **_swap_files(tree, old.files, {})}
    changed = len(edit.differing(tree, contents))
    if dry_run:
        return f"would restore or remove {changed} files in {tree}"

    edit.apply(tree, contents | {RECORD: None})
    kept = edit.remove_if_empty(tree / name for name in old.folders)
    return (f"restored or removed {changed} files in {tree}" +
            "".join(f"\nkept {folder}, which has files that are not ours" for folder in kept))
