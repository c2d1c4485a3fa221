# SPDX-License-Identifier: GPL-2.0
"""Turns our files and patches into a patch series, as scripts/patches/series.toml lays it out."""

import fnmatch
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

from . import TOP, Error, cache, host, install, sources

LAYOUT = install.PATCHES / "series.toml"
# The project's name, at an address that cannot be anybody's
SENDER = "pmukit", "pmukit@example.invalid"
ENTRY = "PMUKIT PERF DRIVERS\nL:\tlinux-perf-users@vger.kernel.org\n"


def _git(tree: Path, *arguments: str | Path, text: str | None = None) -> None:
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in "AUTHOR", "COMMITTER":
        settings |= {f"GIT_{role}_NAME": SENDER[0], f"GIT_{role}_EMAIL": SENDER[1]}
    others = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    result = subprocess.run(["git", *arguments], cwd=tree, env=others | settings, input=text,
                            text=True, capture_output=True, check=False)
    if result.returncode:
        raise Error(f"git {arguments[0]} failed: {result.stderr.rstrip()}")


def _so_far(name: Path, text: str, present: set[Path], symbols: set[str]) -> str:
    """Leave out of a Kconfig or a Makefile what later patches bring."""
    if name == Path(install.LAYOUT["Kconfig"]):
        return re.sub(r"^config (\w+)\n(?:\t.*\n|\n)*",
                      lambda entry: entry[0] if entry[1] in symbols else "", text, flags=re.M)
    if name.name.startswith("Makefile"):
        return re.sub(r"^obj-.* (\S+)/\n",
                      lambda line: line[0] if name.parent / line[1] / "Makefile" in present else "",
                      text, flags=re.M)
    return text


def _with_entry(maintainers: str, present: set[Path]) -> str:
    entry = ENTRY + "".join(f"F:\t{name}\n" for name in sorted(map(str, present)))
    following = re.search(r"\n\n(?=PM[V-Z]|PN)", maintainers)
    if not following:
        raise Error("found no place for our entry in MAINTAINERS")
    return f"{maintainers[:following.end()]}{entry}\n{maintainers[following.end():]}"


def _commit_all(tree: Path, linux: Path) -> int:
    """Make a commit of each patch, and return how many."""
    ours = {name: file for file, name in install.files()}
    numbered = {file.name[:4]: file for file in install.patches(linux)}
    maintainers = (linux / "MAINTAINERS").read_text()
    patches = tomllib.loads(LAYOUT.read_text())["patch"]
    present: set[Path] = set()
    symbols: set[str] = set()

    for patch in patches:
        message = patch.get("message")
        if "number" in patch:
            file = numbered.pop(patch["number"])
            _git(tree, "apply", file)
            heading = file.read_text().partition("\n---\n")[0]
            message = message or heading.removeprefix("Subject: [PATCH] ")
        symbols.update(patch.get("symbols", []))
        present.update(name for name in ours for pattern in patch.get("files", [])
                       if fnmatch.fnmatch(str(name), pattern))
        for name in present:
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(_so_far(name, ours[name].read_text(), present, symbols))
        (tree / "MAINTAINERS").write_text(_with_entry(maintainers, present))
        _git(tree, "add", "--all")
        _git(tree, "commit", "--file=-", text=message)

    left = [*numbered.values(), *(file for name, file in ours.items() if name not in present or
                                  (tree / name).read_bytes() != file.read_bytes())]
    if left:
        raise Error(f"{LAYOUT.relative_to(TOP)} leaves out all or part of " +
                    ", ".join(str(file.relative_to(TOP)) for file in left))
    return len(patches)


def write(folder: Path) -> None:
    """Fill a folder with the patches, and put their cover letter beside it."""
    host.require("git")
    linux = sources.linux() / "tree"
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        for name in Path("MAINTAINERS"), *install.patched(linux):
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(linux / name, tree / name)
        _git(tree, "init")
        _git(tree, "add", "--all")
        _git(tree, "commit", "--message=Linux")
        count = _commit_all(tree, linux)
        _git(tree, "format-patch", "--cover-letter", "--no-signature", "--zero-commit",
             f"-{count}", "-o", cache.fresh(folder))

    # It has no changes, so "git am FOLDER/*" would stop at it.
    cover = folder / "0000-cover-letter.patch"
    subject, _, body = tomllib.loads(LAYOUT.read_text())["cover"].partition("\n\n")
    folder.with_name("0000-cover-letter.txt").write_text(
        cover.read_text().replace("*** SUBJECT HERE ***", subject)
        .replace("*** BLURB HERE ***\n", body))
    cover.unlink()
