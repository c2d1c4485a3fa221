# SPDX-License-Identifier: GPL-2.0
"""Builds our own programs for a guest."""

import os
from collections.abc import Mapping
from pathlib import Path

from . import TOP, cache, firmware, host, rootfs, sources
from .machine import Machine
from .step import JOBS, Step

TOOLS = TOP / "tools"
PACKAGES = ("bpftool", "clang", "lld", "make", "rsync")


def toolchain(machine: Machine) -> dict[str, str]:
    """Return the make variables that build programs against the guest's libraries."""
    host.require(*PACKAGES, machine.compiler_package)
    sysroot = rootfs.base(machine) / "tree"
    libraries = sysroot / "usr/lib" / machine.triplet
    # A cross compiler looks in its own C library first, even with --sysroot.
    return {
        "ARCH": machine.kernel_arch,
        "CROSS_COMPILE": f"{machine.triplet}-",
        "CC": f"{machine.triplet}-gcc --sysroot={sysroot} -B{libraries} -L{libraries} "
              f"-Wl,-rpath-link={libraries} -isystem {sysroot}/usr/include/{machine.triplet} "
              f"-isystem {sysroot}/usr/include",
    }


def initramfs(files: Mapping[str, bytes]) -> bytes:
    """Make a cpio archive of a console and some files. Linux accepts several in a row."""
    archive = b""
    members = [(b"dev", 0o040755, 0, 0, b""), (b"dev/console", 0o020600, 5, 1, b""),
               *((name.encode(), 0o100755, 0, 0, data) for name, data in files.items()),
               (b"TRAILER!!!", 0, 0, 0, b"")]
    for inode, (name, mode, major, minor, data) in enumerate(members, 1):
        fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, major, minor, len(name) + 1, 0)
        for part in b"070701" + b"%08x" * 13 % fields + name + b"\0", data:
            archive += part + bytes(-len(part) % 4)
    return archive


def programs(machine: Machine) -> Path:
    """Return a product with an initramfs, and a tree/ for the guest's /usr/local."""
    sysroot = cache.identity(rootfs.base(machine))
    # The programs depend on nothing else of Linux, so an edit there leaves them alone.
    selftests = sources.linux() / "tree" / sources.SELFTESTS
    harness = [(selftests / name).read_text() for name in sources.HARNESS]

    def make(step: Step, out: Path) -> None:
        variables = toolchain(machine) | {
            "CFLAGS": "-O2 -g -Werror", "DESTDIR": str(out / "tree"), "PREFIX": "",
            "KSELFTEST": "$(TOP)/kselftest"}
        work = cache.work(f"programs-{machine.name}/{cache.digest([sysroot])}")
        # The copy's times follow its content, whichever checkout it came from.
        step.run("rsync", "-rlpc", "--delete", "--exclude=/tools/qemu", TOOLS, TOP / "include",
                 work / "source")
        step.run("rsync", "-Rc", *sources.HARNESS, work / "source/kselftest", cwd=selftests)
        for makefile in sorted(work.glob("source/tools/**/Makefile")):
            objects = work / "objects" / makefile.parent.relative_to(work / "source")
            step.run("make", f"-j{JOBS}", "-C", makefile.parent, f"OUTPUT={objects}", "install",
                     *(f"{name}={value}" for name, value in variables.items()))

        firmware.write(out / "tree/lib/firmware")
        init = out / "tree/bin/pmukit-init"
        (out / "initramfs").write_bytes(initramfs({"init": init.read_bytes()}))
        os.unlink(init)

    inputs = [path for path in sorted(TOOLS.iterdir()) if path.name != "qemu"]
    return cache.product(f"programs-{machine.name}",
                         [sysroot, *harness, *inputs, TOP / "include/uapi", Path(__file__),
                          Path(firmware.__file__)],
                         ["initramfs"], make)
