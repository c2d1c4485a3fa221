# SPDX-License-Identifier: GPL-2.0
"""The cache: products named after their inputs, and the trees that make them.

A product is a folder under out/ whose name holds a digest of everything that
went into it. It appears by one rename and never changes, so guests use it
while another build runs, and it is not deleted while a process that asked for it
lives. The trees under work/ do change, and only the holder of their lock touches
them.
"""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from . import TOP, Error, say
from .step import Step

MANIFEST = "SHA256SUMS"
KEEP_PRODUCTS = 4

# The products that this process uses, each with a descriptor that holds a shared lock
_held: dict[Path, int] = {}


def root() -> Path:
    """Return the cache folder."""
    xdg = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    path = Path(os.environ.get("PMUKIT_CACHE") or Path(xdg, "pmukit")).resolve()
    if not re.fullmatch(r"[\w./+@-]+", str(path)):
        raise Error(f"Linux cannot be built in '{path}': set PMUKIT_CACHE to a "
                    "path of only letters, digits and . / + @ - _")
    return path


def work(name: str) -> Path:
    """Return a folder that keeps state from one build to the next."""
    path = root() / "work" / name
    path.mkdir(parents=True, exist_ok=True)
    return path


def files(*paths: Path) -> list[Path]:
    """List the files at or below some paths, in a fixed order."""
    found = (file for path in paths for file in (path, *sorted(path.rglob("*"))))
    return [file for file in found if file.is_file() and "__pycache__" not in file.parts]


def digest(inputs: Iterable[str | Path]) -> str:
    """Digest strings, and the names, modes and contents of checkout files."""
    total = hashlib.sha256()
    for item in inputs:
        if isinstance(item, str):
            total.update(os.fsencode(item) + b"\0")
            continue
        for file in files(item):
            data = file.read_bytes()
            head = f"{file.relative_to(TOP)} {file.stat().st_mode & 0o100} {len(data)}\0"
            total.update(os.fsencode(head) + data)
    return total.hexdigest()[:16]


@contextlib.contextmanager
def lock(name: str) -> Iterator[None]:
    """Hold a lock that the system drops if this process dies."""
    with open(work("locks") / name, "w", encoding="ascii") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"{name}: waiting for another build")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def fresh(path: Path) -> Path:
    """Make an empty folder, in place of whatever was there."""
    if path.exists():
        shutil.rmtree(path)
    path.mkdir(parents=True)
    return path


def identity(folder: Path) -> str:
    """Return what stands for a product among the inputs of another."""
    return folder.name + (folder / MANIFEST).read_text()


def _manifest(folder: Path, outputs: Sequence[str]) -> str:
    return "".join(f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\n"
                   for name in outputs)


def _hold(folder: Path, outputs: Sequence[str]) -> bool:
    """Keep a product from being pruned while this process lives. Tell whether it is intact."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return False
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    with contextlib.suppress(OSError):
        if (folder / MANIFEST).read_text() == _manifest(folder, outputs):
            if _held.setdefault(folder, descriptor) != descriptor:
                os.close(descriptor)
            return True
    os.close(descriptor)
    return False


def _prune(kind: Path, keep: int) -> None:
    for old in sorted(kind.iterdir(), key=lambda path: -path.stat().st_mtime)[keep:]:
        descriptor = os.open(old, os.O_RDONLY)
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Without its manifest, a product that is half deleted counts as damaged.
            (old / MANIFEST).unlink(missing_ok=True)
            shutil.rmtree(old)
        os.close(descriptor)


def product(name: str, inputs: Iterable[str | Path], outputs: Sequence[str],
            make: Callable[[Step, Path], None], keep: int = KEEP_PRODUCTS) -> Path:
    """Return the product of some inputs, calling make() if it is missing or damaged.

    Of the products of this name that are not in use, only the `keep` last used stay.
    """
    final = root() / "out" / name / digest(inputs)
    if not _hold(final, outputs):
        with lock(name):
            if not _hold(final, outputs):
                partial = fresh(final.with_name("partial"))
                with Step(name, work("logs") / f"{name}.log") as step:
                    make(step, partial)
                (partial / MANIFEST).write_text(_manifest(partial, outputs))
                shutil.rmtree(final, ignore_errors=True)
                partial.rename(final)
                _held.pop(final, None)
                _hold(final, outputs)
                _prune(final.parent, keep)
    os.utime(final)
    return final


def patched_tree(step: Step, name: str, pristine: Path, patch: Callable[[Path], None]) -> Path:
    """Bring a work tree up to date with patch() applied to a pristine one.

    Only files whose content changes get a new time, which is what lets make
    rebuild no more and no less than it must. The trees share their files by
    hard links, so patch() has to replace a file and never write into it.
    """
    tree = work(name) / "source"
    staging = fresh(work(name) / "staging")
    step.run("cp", "-al", f"{pristine}/.", staging)
    patch(staging)
    if tree.exists():
        step.run("rsync", "-rlpc", "--delete", "--exclude=__pycache__", f"{staging}/", tree)
        shutil.rmtree(staging)
    else:
        staging.rename(tree)
    return tree
