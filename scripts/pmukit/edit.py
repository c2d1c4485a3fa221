# SPDX-License-Identifier: GPL-2.0
"""Changes many files of a tree, either all or none."""

import contextlib
import os
import shutil
import signal
from collections.abc import Iterable
from pathlib import Path

from . import Error

# What each file is to hold; None if it is not to exist
Contents = dict[Path, bytes | None]


def _differs(path: Path, wanted: bytes | None) -> bool:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise Error(f"{path} is not a plain file; nothing was changed")
    return (path.read_bytes() if path.exists() else None) != wanted


def _draft(path: Path, data: bytes, undo: contextlib.ExitStack) -> Path:
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(folder.rmdir)
    draft = path.with_name(f"{path.name}.pmukit-new")
    undo.callback(draft.unlink, missing_ok=True)
    draft.write_bytes(data)
    if path.exists():
        shutil.copymode(path, draft)
    return draft


def differing(tree: Path, contents: Contents) -> list[Path]:
    """List the files that apply() would change."""
    return [name for name, data in contents.items() if _differs(tree / name, data)]


def apply(tree: Path, contents: Contents) -> None:
    """Give files their contents."""
    changed = differing(tree, contents)

    # Whatever can fail, a full disk above all, fails before the first rename.
    with contextlib.ExitStack() as undo:
        try:
            drafts = {name: _draft(tree / name, data, undo) for name in changed
                      if (data := contents[name]) is not None}
        except OSError as error:
            raise Error(f"{error}; nothing was changed") from None
        for folder in (tree / name.parent for name in changed):
            if not os.access(folder, os.W_OK):
                raise Error(f"{folder} is not writable; nothing was changed")
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        undo.pop_all()

    try:
        for name in changed:
            # A rename spares any other tree that links to the old file.
            if name in drafts:
                drafts[name].replace(tree / name)
            else:
                (tree / name).unlink()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def remove_if_empty(folders: Iterable[Path]) -> list[Path]:
    """Remove folders, the deepest first, and list those that had to stay."""
    kept = []
    for folder in sorted(filter(Path.is_dir, folders), reverse=True):
        if any(folder.iterdir()):
            kept.append(folder)
        else:
            folder.rmdir()
    return kept
