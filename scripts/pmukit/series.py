# SPDX-License-Identifier: GPL-2.0
"""Turns the parts into patch series, as scripts/patches/series.toml lays them out."""

import fnmatch
import os
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from . import Error, cache, host, parts, sources
from .parts import Draft, Part
from .qemu import MODELS

LAYOUT = parts.PATCHES / "series.toml"
COVER = "0000-cover-letter.txt"
# A placeholder, at an address that cannot be anybody's
SENDER = "Your Name", "you@example.invalid"
MAINTAINERS = Path("MAINTAINERS")
# A message, and what some files hold afterwards
Commit = tuple[str, dict[Path, bytes]]


def _git(tree: Path, *arguments: str | Path, text: str | None = None) -> None:
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in "AUTHOR", "COMMITTER":
        settings |= {f"GIT_{role}_NAME": SENDER[0], f"GIT_{role}_EMAIL": SENDER[1]}
    others = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    result = subprocess.run(["git", *arguments], cwd=tree, env=others | settings, input=text,
                            text=True, capture_output=True, check=False)
    if result.returncode:
        raise Error(f"git {arguments[0]} failed: {result.stderr.rstrip()}")


def _commit(tree: Path, contents: dict[Path, bytes], message: str) -> None:
    for name, data in contents.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_bytes(data)
    _git(tree, "add", "--all")
    _git(tree, "commit", "--file=-", text=message)


def _with_entry(maintainers: str, title: str, names: Iterable[Path]) -> str:
    entry = (f"{title}\nL:\tlinux-perf-users@vger.kernel.org\n" +
             "".join(f"F:\t{name}\n" for name in sorted(map(str, names))))
    # The list is not quite in order, so look only among titles that begin alike.
    titles = re.finditer(rf"(?<=\n\n){title[0]}.*(?=\n[A-Z]:\t)", maintainers)
    following = next((match for match in titles if match[0].upper() > title), None)
    if not following:
        raise Error(f"found no place for {title} in MAINTAINERS")
    return f"{maintainers[:following.start()]}{entry}\n{maintainers[following.start():]}"


def _linux_commits(linux: Path, chosen: Sequence[Part]) -> Iterator[Commit]:
    draft = Draft(linux)
    entries: dict[str, set[Path]] = {}
    for part in chosen:
        draft.check(part)
        for patch in draft.wanted(part):
            draft.add(patch)
            if patch.files:
                entries.setdefault(part.entry, set()).update(patch.files)
            maintainers = draft.read(MAINTAINERS).decode()
            for title, names in entries.items():
                maintainers = _with_entry(maintainers, title, names)
            yield patch.message, draft.contents | draft.ours() | {MAINTAINERS: maintainers.encode()}


def _qemu_commits(tree: Path, patches: Sequence[Mapping[str, str]]) -> Iterator[Commit]:
    draft = Draft(tree)
    ours = {file.relative_to(MODELS): file for file in cache.files(MODELS)
            if file.suffix != ".patch"}
    for patch in patches:
        diff = next(MODELS.glob(f"patches/{patch['number']}-*"))
        draft.patch(diff.read_text())
        yield parts.message_of(diff), draft.contents | {
            name: file.read_bytes() for name, file in ours.items()
            if any(fnmatch.fnmatch(str(name), pattern) for pattern in patch.get("files", []))}


def _write(folder: Path, pristine: Path, commits: Iterable[Commit], cover: str) -> str:
    """Fill a folder with patches, and return their cover letter."""
    host.require("git")
    commits = list(commits)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        _git(tree, "init")
        before = {name: (pristine / name).read_bytes() for name in commits[-1][1]
                  if (pristine / name).exists()}
        for message, contents in ("Pristine", before), *commits:
            _commit(tree, contents, message)
        _git(tree, "format-patch", "--cover-letter", "--no-signature", "--zero-commit",
             f"-{len(commits)}", "-o", cache.fresh(folder))

    # It has no changes, so "git am" would stop at it.
    letter = folder / "0000-cover-letter.patch"
    text = letter.read_text()
    letter.unlink()
    subject, _, body = cover.partition("\n\n")
    return text.replace("*** SUBJECT HERE ***", subject).replace("*** BLURB HERE ***\n", body)


def write_whole(folder: Path) -> None:
    """Fill a folder with all patches for the usual Linux, and put their cover letter beside it."""
    layout = tomllib.loads(LAYOUT.read_text())
    linux = sources.linux() / "tree"
    commits = _linux_commits(linux, parts.load(parts.series_of(linux)))
    letter = _write(folder, linux, commits, f"{layout['cover']}\n{layout['closing']}")
    folder.with_name(COVER).write_text(letter)


def write_each(folder: Path, version: str) -> None:
    """Fill a folder with a series for each subsystem of one Linux, each with its cover letter."""
    layout = tomllib.loads(LAYOUT.read_text())
    linux = sources.linux(version) / "tree"
    everything = {part.name: part for part in parts.load(parts.series_of(linux))}
    cache.fresh(folder)
    for name, series in layout["series"].items():
        commits = _linux_commits(linux, [everything[part] for part in series["parts"]])
        letter = _write(folder / name, linux, commits, f"{series['cover']}\n{layout['closing']}")
        (folder / name / COVER).write_text(letter)


def write_qemu(folder: Path) -> None:
    """Fill a folder with the series of our models, and its cover letter."""
    layout = tomllib.loads(LAYOUT.read_text())["qemu"]
    tree = sources.qemu() / "tree"
    letter = _write(folder, tree, _qemu_commits(tree, layout["patches"]), layout["cover"])
    (folder / COVER).write_text(letter)
