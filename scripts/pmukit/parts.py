# SPDX-License-Identifier: GPL-2.0
"""What goes into a Linux tree, as scripts/patches/parts.toml lays it out."""

import difflib
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from . import TOP, Error, cache
from .sources import LINUX_SERIES

PATCHES = TOP / "scripts/patches"
# The folders of the checkout whose files keep their names in a Linux tree
COPIED = ("drivers", "include", "Documentation/ABI", "Documentation/admin-guide")
KUNIT = TOP / "kunit"
KCONFIG = TOP / "Kconfig"
BACKPORTS = Path("linux/perf/backports.h")


class Misfit(Error):
    """A tree cannot take some change."""


@dataclass(frozen=True)
class Patch:
    """One commit's worth of changes."""

    message: str
    # The patch to Linux's own files
    diff: Path | None
    files: list[Path]
    additions: list[Mapping[str, str]]
    # What a tree that does without the patch has
    unless: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Part:
    """Patches that a tree gets either all or none of."""

    name: str
    title: str
    entry: str
    after: list[str]
    needs: list[Mapping[str, str]]
    patches: list[Patch]


def files() -> dict[Path, Path]:
    """Return our files, by their names in a Linux tree."""
    found = {file.relative_to(TOP): file for file in cache.files(*(TOP / name for name in COPIED))}
    return found | {"drivers/perf" / file.parent.relative_to(KUNIT) / "tests" / file.name: file
                    for file in cache.files(KUNIT)}


def series_of(tree: Path) -> str:
    """Return the series of Linux that a tree belongs to."""
    makefile = (tree / "Makefile").read_text("latin-1") if (tree / "Makefile").is_file() else ""
    numbers = re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) *= *(\d+)", makefile, re.M)
    if not (tree / "kernel/events/core.c").is_file() and (tree / "include").is_dir():
        raise Error(f"{tree} has only headers. The drivers are built in, so they need a full "
                    "Linux source tree")
    if len(numbers) != 3 or not (tree / "kernel/events/core.c").is_file():
        raise Error(f"{tree} is not the top of a full Linux source tree")

    series = ".".join(numbers[:2])
    if series not in LINUX_SERIES:
        raise Error(f"{tree} is Linux {'.'.join(numbers)}; pmukit has patches for "
                    f"{' and '.join(f'{name}.y' for name in LINUX_SERIES)}")
    return series


def _addition(table: Mapping[str, str]) -> Mapping[str, str]:
    if "line" in table:
        return {**table, "text": f"{table['line']}\n"}
    entries = {match[2]: match[1] for match in
               re.finditer(r"^(config (\w+)\n(?:\n?\t.*\n)+)", KCONFIG.read_text(), re.M)}
    # A blank line goes on the side that has none.
    return {**table, "text": "".join(f"{entries[name]}\n" if "before" in table else
                                     f"\n{entries[name]}" for name in table["symbols"])}


def message_of(diff: Path) -> str:
    """Return the commit message at the head of a patch."""
    return diff.read_text().partition("\n---\n")[0].removeprefix("Subject: [PATCH] ")


def load(series: str) -> list[Part]:
    """Return the parts for one series of Linux."""
    layout = tomllib.loads((PATCHES / "parts.toml").read_text())
    numbered = {file.name[:4]: file for file in cache.files(PATCHES / "common", PATCHES / series)}
    ours = list(files())
    parts = []
    for name, part in layout["part"].items():
        patches = []
        for table in part["patch"]:
            if table.get("only", series) != series:
                continue
            diff = numbered[table["number"]] if "number" in table else None
            patches.append(Patch(
                message_of(diff) if diff else table["message"], diff,
                [file for file in ours if any(Path("/", file).match(f"/{pattern}")
                                              for pattern in table.get("files", []))],
                list(map(_addition, table.get("add", []))),
                layout["needs"].get(table.get("unless"))))
        parts.append(Part(name, part["title"], part.get("entry", ""), part.get("after", []),
                          [layout["needs"][need] for need in part.get("needs", [])], patches))
    return parts


def changed_by(diffs: Iterable[str]) -> list[Path]:
    """List the files that some patches change."""
    return sorted({Path(name) for name in re.findall(r"^--- a/(\S+)", "".join(diffs), re.M)})


def diffs(series: str) -> list[Path]:
    """List the patches to Linux's own files."""
    return [patch.diff for part in load(series) for patch in part.patches if patch.diff]


def patched(series: str) -> list[Path]:
    """List those of Linux's own files that the parts change."""
    added_to = {Path(addition["to"]) for part in load(series) for patch in part.patches
                for addition in patch.additions}
    return sorted({*changed_by(diff.read_text() for diff in diffs(series)), *added_to})


def _is_for_present(line: str, file: Path, present: set[Path]) -> bool:
    """Tell whether a tree has all that a line of one of our files refers to."""
    if file.name == "Makefile" and line.startswith("obj-"):
        names = [file.parent / (f"{word}Makefile" if word.endswith("/") else word)
                 for word in line.partition("+=")[2].split()]
        return all({name, name.with_suffix(".c"), name.with_suffix(".S")} & present
                   for name in names)
    return line != f"#include <{BACKPORTS}>" or "include" / BACKPORTS in present


@dataclass
class Draft:
    """Changes to a tree, which exist only in memory."""

    tree: Path
    # What Linux's own files are to hold
    contents: dict[Path, bytes] = field(default_factory=dict)
    # Our files that it has got
    present: set[Path] = field(default_factory=set)
    # The patches that have been applied, in order
    applied: dict[str, str] = field(default_factory=dict)

    def read(self, name: Path) -> bytes:
        """Return what one of Linux's files holds so far."""
        if name in self.contents:
            return self.contents[name]
        if not (self.tree / name).is_file():
            raise Misfit(f"the tree has no {name}")
        return (self.tree / name).read_bytes()

    def patch(self, diff: str, *options: str) -> None:
        """Apply a patch whole, or not at all."""
        names = changed_by([diff])
        with tempfile.TemporaryDirectory() as scratch:
            for name in names:
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(self.read(name))
            result = subprocess.run(
                ["patch", "-p1", "--force", "--fuzz=0", "--no-backup-if-mismatch",
                 "--reject-file=-", *options], cwd=scratch, input=diff, text=True,
                errors="surrogateescape", stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                check=False)
            if result.returncode:
                reports = re.split(r"^(?=patching file )", result.stdout, flags=re.M)
                raise Misfit(("".join(text for text in reports if "FAILED" in text) or
                              result.stdout).rstrip())
            self.contents |= {name: Path(scratch, name).read_bytes() for name in names}

    def _insert(self, addition: Mapping[str, str]) -> None:
        name, before = Path(addition["to"]), addition.get("before")
        lines = self.read(name).decode(errors="surrogateescape").splitlines(True)
        places = (number for number, line in enumerate(lines) if line.startswith(before or ""))
        place = next(places, None) if before else len(lines)
        if place is None:
            raise Misfit(f"{name} has no line that begins with '{before}'")
        # As a patch, it can be taken out as the others are.
        diff = "".join(difflib.unified_diff(
            lines, [*lines[:place], *addition["text"].splitlines(True), *lines[place:]],
            f"a/{name}", f"b/{name}"))
        self.patch(diff)
        first = addition["text"].strip().splitlines()[0]
        self.applied[f"the addition of '{first}' to {name}"] = diff

    def _has(self, need: Mapping[str, str]) -> bool:
        return bool(re.search(need["pattern"].encode(), self.read(Path(need["file"]))))

    def wanted(self, part: Part) -> list[Patch]:
        """List those patches of a part that the tree has a use for."""
        return [patch for patch in part.patches if not (patch.unless and self._has(patch.unless))]

    def add(self, patch: Patch) -> None:
        """Make one patch's changes."""
        if patch.diff:
            try:
                self.patch(patch.diff.read_text())
            except Misfit as why:
                raise Misfit(f"{patch.diff.name} does not fit:\n{why}") from None
            self.applied[patch.diff.name] = patch.diff.read_text()
        for addition in patch.additions:
            self._insert(addition)
        self.present.update(patch.files)

    def check(self, part: Part) -> None:
        """Raise Misfit if the tree lacks something that a part relies on."""
        if lacking := [need["what"] for need in part.needs if not self._has(need)]:
            raise Misfit(f"the tree lacks {', and '.join(lacking)}")

    def ours(self) -> dict[Path, bytes]:
        """Return what our files are to hold."""
        contents = {}
        for name, file in files().items():
            if name in self.present:
                lines = (line for line in file.read_text("utf-8").split("\n")
                         if _is_for_present(line, name, self.present))
                contents[name] = "\n".join(lines).rstrip().encode() + b"\n"
        return contents
