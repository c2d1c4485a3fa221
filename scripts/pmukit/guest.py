# SPDX-License-Identifier: GPL-2.0
"""Builds what runs in a guest: Debian's root, and our own programs."""

import os
from pathlib import Path

from . import TOP, cache, host, sources
from .machine import Machine
from .step import JOBS, Step

PACKAGES = ["base-files", "bash", "bpftool", "coreutils", "dash", "diffutils", "findutils", "grep",
            "gzip", "kmod", "less", "libbpf-dev", "libc6-dev", "libdw-dev", "linux-perf", "mawk",
            "mount", "ncurses-base", "procps", "sed", "tar", "util-linux", "zlib1g-dev"]
# With GPUs: addr2line, from which perf gets source lines, and the ROCm runtime
EXTRA_PACKAGES = {"arm64": ["binutils", "libhsa-runtime64-1"]}
TOOLS = TOP / "tools"
SELFTESTS = "tools/testing/selftests"


def root(machine: Machine) -> Path:
    """Return a product whose tree/ is a guest's root, and also our sysroot."""
    names = PACKAGES + EXTRA_PACKAGES.get(machine.name, [])
    packages = sources.packages(f"root-{machine.name}", names, machine.debian_arch, True,
                                machine.suite)

    def make(step: Step, out: Path) -> None:
        # This stands in for the packages' scripts, which cannot run here.
        tree = out / "tree"
        step.run("cp", "-al", packages / "tree", tree)
        # The linker would follow an absolute link out of the sysroot.
        for link in [path for path in tree.glob("**/lib*/**/*") if path.is_symlink()]:
            if (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(os.path.relpath(tree / target.relative_to("/"), link.parent))
        (tree / "usr/bin/awk").symlink_to("mawk")
        (tree / "usr/bin/pager").symlink_to("less")
        (tree / "etc/passwd").write_text("root:x:0:0::/root:/bin/bash\n"
                                         "nobody:x:65534:65534::/tmp:/bin/sh\n")
        (tree / "etc/group").write_text("root:x:0:\nnogroup:x:65534:\n")

    return cache.product(f"root-{machine.name}", [cache.identity(packages), Path(__file__)],
                         ["tree/usr/bin/perf"], make)


def toolchain(machine: Machine) -> dict[str, str]:
    """Return the make variables that build programs against the guest's libraries."""
    host.require("bpftool", "clang", f"gcc-{machine.triplet}", "lld", "make", "rsync")
    sysroot = root(machine) / "tree"
    libraries = sysroot / "usr/lib" / machine.triplet
    # A cross compiler looks in its own C library first, even with --sysroot.
    return {
        "ARCH": machine.kernel_arch,
        "CROSS_COMPILE": f"{machine.triplet}-",
        "CC": f"{machine.triplet}-gcc --sysroot={sysroot} -B{libraries} -L{libraries} "
              f"-Wl,-rpath-link={libraries} -isystem {sysroot}/usr/include/{machine.triplet} "
              f"-isystem {sysroot}/usr/include",
    }


def _initramfs(init: bytes) -> bytes:
    """Make a cpio archive of a console and one program."""
    archive = b""
    members = [(b"dev", 0o040755, 0, 0, b""), (b"dev/console", 0o020600, 5, 1, b""),
               (b"init", 0o100755, 0, 0, init), (b"TRAILER!!!", 0, 0, 0, b"")]
    for inode, (name, mode, major, minor, data) in enumerate(members, 1):
        fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, major, minor, len(name) + 1, 0)
        for part in b"070701" + b"%08x" * 13 % fields + name + b"\0", data:
            archive += part + bytes(-len(part) % 4)
    return archive


def programs(machine: Machine) -> Path:
    """Return a product with an initramfs, and a tree/ for the guest's /usr/local."""
    linux = sources.linux()
    identities = [cache.identity(linux), cache.identity(root(machine))]

    def make(step: Step, out: Path) -> None:
        variables = toolchain(machine) | {
            "KSELFTEST": str(linux / "tree" / SELFTESTS), "CFLAGS": "-O2 -g -Werror",
            "DESTDIR": str(out / "tree"), "PREFIX": ""}
        work = cache.work(f"programs-{machine.name}/{cache.digest(identities)}")
        # The copy's times follow its content, whichever checkout it came from.
        step.run("rsync", "-rlpc", "--delete", "--exclude=/tools/qemu", TOOLS, TOP / "include",
                 work / "source")
        for makefile in sorted(work.glob("source/tools/**/Makefile")):
            objects = work / "objects" / makefile.parent.relative_to(work / "source")
            step.run("make", f"-j{JOBS}", "-C", makefile.parent, f"OUTPUT={objects}", "install",
                     *(f"{name}={value}" for name, value in variables.items()))

        init = out / "tree/bin/pmukit-init"
        (out / "initramfs").write_bytes(_initramfs(init.read_bytes()))
        os.unlink(init)

    inputs = [path for path in sorted(TOOLS.iterdir()) if path.name != "qemu"]
    return cache.product(f"programs-{machine.name}",
                         [*identities, *inputs, TOP / "include/uapi", Path(__file__)],
                         ["initramfs"], make)
