# SPDX-License-Identifier: GPL-2.0
"""Pristine source trees: Debian's, or a copy of the user's own.

Each is a product holding tree/ and a file, VERSION, that says what was taken.
"""

import json
import os
import re
import shutil
from pathlib import Path

from . import Error, cache, debian, host
from .step import Step

# The series of Linux that scripts/patches/ has patches for. Tests use the first unless told.
LINUX_SERIES = ("6.12", "7.3")
LONGTERM, MAINLINE = LINUX_SERIES
QEMU_SERIES = "10.0"
SELFTESTS = "tools/testing/selftests"
# The files there that our selftests need
HARNESS = ("kselftest.h", "kselftest_harness.h", "kselftest/ktap_helpers.sh")


def _change_times(tree: Path) -> dict[str, int]:
    """Reading a whole kernel for every guest would take too long.

    As git does, rely on the inode's change time, which no program can set back.
    """
    times = {}
    for folder, folders, names in os.walk(tree):
        folders[:] = sorted(set(folders) - {".git"})
        for name in ".", *sorted(names):
            times[f"{folder}/{name}"] = os.lstat(f"{folder}/{name}").st_ctime_ns
    return times


def _own(variable: str, name: str, landmark: str) -> Path | None:
    """Follow the tree that a variable names with one copy, since our patches must not touch it."""
    if not os.environ.get(variable):
        return None
    tree = Path(os.environ[variable]).resolve()
    if not (tree / landmark).is_file():
        raise Error(f"{variable}={tree} is not the right source tree: it has no {landmark}")
    name = f"own-{name}-{cache.digest([str(tree)])}"
    times = _change_times(tree)
    state = json.dumps(times)

    def update(step: Step, out: Path) -> None:
        host.require("rsync")
        copy, record = cache.work(name) / "tree", cache.work(name) / "times.json"
        # rsync would overlook a file that has kept its size and modification time.
        for path, time in json.loads(record.read_text()).items() if record.exists() else ():
            if times.get(path) != time and (old := copy / Path(path).relative_to(tree)).is_file():
                old.unlink()
        (out / record.name).write_text(state)
        (out / record.name).replace(record)
        step.run("rsync", "-a", "--delete", "--exclude=.git", f"{tree}/", copy)
        (out / "tree").symlink_to(copy)
        (out / "VERSION").write_text(f"{tree}\n")

    return cache.product(name, [state], ["VERSION", f"tree/{landmark}"], update, keep=1)


def is_own(source: Path) -> bool:
    """Tell whether a source is the user's, and so changes often."""
    return source.parent.name.startswith("own-")


def _unpack_linux(step: Step, archive: Path, out: Path) -> None:
    (out / "tree").mkdir()
    step.run("tar", "-xf", archive, "--strip-components=1", "--no-same-owner", "-C", out / "tree")
    shutil.rmtree(out / "download")


def _newest_of(series: str) -> Path:
    package = f"linux-source-{series}"

    def fetch(step: Step, out: Path) -> None:
        with debian.apt(step) as apt:
            (out / "VERSION").write_text(apt.unpack([package], out / "download"))
        _unpack_linux(step, out / f"download/usr/src/{package}.tar.xz", out)

    name = "debian-linux" if series == LONGTERM else f"debian-linux-{series}"
    return cache.product(name, [package], ["VERSION", "tree/Makefile"], fetch)


def _release(release: str) -> Path:
    """Older releases are only in source packages. This leaves out Debian's own patches."""
    def fetch(step: Step, out: Path) -> None:
        with debian.apt(step) as apt:
            known = re.findall(r"^Version: (([\d.]+)-\S+)$",
                               apt.run("apt-cache", "showsrc", "--only-source", "linux"), re.M)
            versions = {upstream: version for version, upstream in known
                        if upstream.startswith(f"{release.rpartition('.')[0]}.")}
            if release not in versions:
                raise Error(f"Debian has no Linux {release}; it has {', '.join(versions)}")
            apt.run("apt-get", "source", "--download-only", "--only-source",
                    f"linux={versions[release]}", cwd=cache.fresh(out / "download"))
        (out / "VERSION").write_text(f"linux_{release}.orig\n")
        _unpack_linux(step, out / f"download/linux_{release}.orig.tar.xz", out)

    return cache.product(f"debian-linux-{release}", [release], ["VERSION", "tree/Makefile"], fetch)


def check_version(version: str) -> None:
    """Refuse what linux() would not understand."""
    if not any(re.fullmatch(rf"{re.escape(series)}(\.[0-9]{{1,4}})?", version)
               for series in LINUX_SERIES):
        raise Error(f"there are no patches for Linux '{version}'; valid versions: "
                    f"{', '.join(LINUX_SERIES)}, or one of their releases, such as 6.12.38")


def linux(version: str = "") -> Path:
    """Return the newest release of a series, or a given one. The default may be the user's."""
    if not version:
        return _own("KERNEL_SRC", "linux", "kernel/events/core.c") or _newest_of(LONGTERM)
    check_version(version)
    return _newest_of(version) if version in LINUX_SERIES else _release(version)


def source_package(name: str) -> Path:
    """Return the source of one of Debian's packages, with Debian's patches."""
    def fetch(step: Step, out: Path) -> None:
        with debian.apt(step) as apt:
            apt.run("apt-get", "source", "--download-only", f"{name}/{debian.SUITE}", cwd=out)
        control = next(out.glob(f"{name}_*.dsc"))
        # apt has checked the files against the archive's signature.
        step.run("dpkg-source", "--no-check", "--no-copy", "-x", control, out / "tree")
        (out / "VERSION").write_text(f"{control.stem}\n")
        for download in out.glob(f"{name}_*"):
            download.unlink()

    return cache.product(f"debian-{name}", [debian.SUITE], ["VERSION", "tree/debian/rules"], fetch)


def qemu() -> Path:
    """Return the QEMU that our models go into."""
    if own := _own("QEMU_SRC", "qemu", "target/arm/cpu.h"):
        return own
    source = source_package("qemu")
    if not (found := (source / "VERSION").read_text().strip()).startswith(f"qemu_{QEMU_SERIES}."):
        raise Error(f"our models need QEMU {QEMU_SERIES}, but Debian has {found}; set QEMU_SRC")
    return source


def packages(name: str, names: list[str], arch: str = "amd64", dependencies: bool = False,
             suite: str = debian.SUITE) -> Path:
    """Return a folder with binary packages unpacked in it."""
    def fetch(step: Step, out: Path) -> None:
        with debian.apt(step, arch, suite) as apt:
            (out / "VERSION").write_text(apt.unpack(names, out / "tree", dependencies))

    return cache.product(f"debian-{name}", [suite, arch, *names], ["VERSION"], fetch)


def host_perf() -> Path:
    """Return a folder with the guests' version of perf, built for this machine."""
    tree = packages("host-perf", ["linux-perf"], host.arch(), True) / "tree"

    def make(_step: Step, out: Path) -> None:
        # It may need a newer C library than the host's, so it runs on its own.
        loader = next(tree.glob("usr/lib/*/ld-linux*.so*"))
        (out / "perf").write_text(f'#!/bin/sh\nexec {loader} --library-path {loader.parent} '
                                  f'{tree}/usr/bin/perf "$@"\n')
        (out / "perf").chmod(0o755)

    return cache.product("host-perf", [str(tree)], ["perf"], make)
