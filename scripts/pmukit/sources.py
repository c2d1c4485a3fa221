# SPDX-License-Identifier: GPL-2.0
"""Pristine source trees: Debian's, or a copy of the user's own.

Each is a product holding tree/ and a file, VERSION, that says what was taken.
"""

import os
import shutil
import subprocess
from pathlib import Path

from . import Error, cache, debian, host
from .step import Step

LINUX_SERIES = "6.12"
QEMU_SERIES = "10.0"


def _own(variable: str, name: str, landmark: str) -> Path | None:
    """Copy the tree that a variable names, since our patches must not touch it."""
    if not os.environ.get(variable):
        return None
    tree = Path(os.environ[variable]).resolve()
    if not (tree / landmark).is_file():
        raise Error(f"{variable}={tree} is not the right source tree: it has no {landmark}")

    # Reading a whole kernel for every guest would take too long. As git does,
    # rely on the inode's change time, which no program can set back.
    state = []
    for folder, folders, names in os.walk(tree):
        folders[:] = sorted(set(folders) - {".git"})
        for path in (os.path.join(folder, file) for file in sorted(names)):
            state.append(f"{path} {os.lstat(path).st_ctime_ns}")

    def copy(step: Step, out: Path) -> None:
        host.require("rsync")
        step.run("rsync", "-a", "--exclude=.git", f"{tree}/", out / "tree")
        (out / "VERSION").write_text(f"{tree}\n")

    return cache.product(f"own-{name}", state, ["VERSION", f"tree/{landmark}"], copy)


def _linux(name: str, pattern: str) -> Path:
    def fetch(step: Step, out: Path) -> None:
        with debian.apt(step) as apt:
            (out / "VERSION").write_text(apt.unpack([apt.newest(pattern)], out / "deb"))
        (out / "tree").mkdir()
        step.run("tar", "-xf", next(out.glob("deb/usr/src/linux-source-*.tar.xz")),
                 "--strip-components=1", "--no-same-owner", "-C", out / "tree")
        shutil.rmtree(out / "deb")

    return cache.product(f"debian-{name}", [pattern], ["VERSION", "tree/Makefile"], fetch)


def linux() -> Path:
    """Return the Linux that our drivers go into."""
    return (_own("KERNEL_SRC", "linux", "kernel/events/core.c") or
            _linux("linux", f"linux-source-{LINUX_SERIES}"))


def mainline() -> Path:
    """Return the newest Linux that Debian has for our suite."""
    return _linux("mainline", r"linux-source-[0-9]+\.[0-9]+")


def qemu() -> Path:
    """Return the QEMU that our models go into."""
    def fetch(step: Step, out: Path) -> None:
        host.require("dpkg-dev")
        with debian.apt(step) as apt:
            apt.run("apt-get", "source", "--download-only", f"qemu/{debian.SUITE}", cwd=out)
        control = next(out.glob("qemu_*.dsc"))
        if not control.name.startswith(f"qemu_{QEMU_SERIES}."):
            raise Error(f"our models need QEMU {QEMU_SERIES}, but Debian has {control.stem}; "
                        "set QEMU_SRC")
        # apt has checked the files against the archive's signature.
        step.run("dpkg-source", "--no-check", "--no-copy", "-x", control, out / "tree")
        (out / "VERSION").write_text(f"{control.stem}\n")
        for download in out.glob("qemu_*"):
            download.unlink()

    return (_own("QEMU_SRC", "qemu", "target/arm/cpu.h") or
            cache.product("debian-qemu", [QEMU_SERIES], ["VERSION", "tree/VERSION"], fetch))


def packages(name: str, names: list[str], arch: str = "amd64", dependencies: bool = False,
             suite: str = debian.SUITE) -> Path:
    """Return a folder with binary packages unpacked in it."""
    def fetch(step: Step, out: Path) -> None:
        with debian.apt(step, arch, suite) as apt:
            (out / "VERSION").write_text(apt.unpack(names, out / "tree", dependencies))

    return cache.product(f"debian-{name}", [suite, arch, *names], ["VERSION"], fetch)


def host_perf() -> Path:
    """Return a folder with the guests' version of perf, built for this machine."""
    arch = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    tree = packages("host-perf", ["linux-perf"], arch, True) / "tree"

    def make(_step: Step, out: Path) -> None:
        # It may need a newer C library than the host's, so it runs on its own.
        loader = next(tree.glob("usr/lib/*/ld-linux*.so*"))
        (out / "perf").write_text(f'#!/bin/sh\nexec {loader} --library-path {loader.parent} '
                                  f'{tree}/usr/bin/perf "$@"\n')
        (out / "perf").chmod(0o755)

    return cache.product("host-perf", [str(tree)], ["perf"], make)
