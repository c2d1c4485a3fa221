# SPDX-License-Identifier: GPL-2.0
"""Puts a guest's root file system together from Debian's packages."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import Error, cache, debian, sources
from .machine import Machine
from .step import Step

# perf runs objdump and addr2line from binutils, and "perf archive" runs bzip2.
PACKAGES = ["base-files", "bash", "binutils", "bpftool", "bzip2", "coreutils", "dash", "diffutils",
            "findutils", "grep", "gzip", "kmod", "less", "libbpf-dev", "libc6-dev", "libdw-dev",
            "linux-perf", "mawk", "mount", "ncurses-base", "procps", "sed", "tar", "util-linux",
            "zlib1g-dev"]
# With GPUs: the ROCm runtime, nouveau's header, and gpuperf's libraries
EXTRA_PACKAGES = dict.fromkeys(("arm64", "x86_64"),
                               ["libdrm-dev", "libhsa-runtime-dev", "libhsakmt-dev",
                                "libiberty-dev", "libtraceevent-dev", "libxxhash-dev",
                                "libzstd-dev", "uthash-dev"])
# What the packages' scripts would write, if they could run here
SETTINGS = {"etc/passwd": "root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/tmp:/bin/sh\n",
            "etc/group": "root:x:0:\nnogroup:x:65534:\n",
            "etc/hosts": "127.0.0.1 localhost\n"}
# A link and its target, in a call of update-alternatives
ALTERNATIVE = re.compile(r"--(?:install|slave)[\s\\]+(/[\w./+-]+)[\s\\]+\S+[\s\\]+(/[\w./+-]+)\s")


def _packages(machine: Machine) -> Path:
    return sources.packages(f"root-{machine.name}", PACKAGES + EXTRA_PACKAGES.get(machine.name, []),
                            machine.debian_arch, True, machine.suite)


def _link(tree: Path, link: Path, target: Path) -> None:
    """Make a relative link, which also works from outside the tree."""
    link.symlink_to(os.path.relpath(tree / target.relative_to("/"), link.parent.resolve()))


def base(machine: Machine) -> Path:
    """Return a product whose tree/ is a guest's root, and also our sysroot."""
    packages = _packages(machine)

    def make(step: Step, out: Path) -> None:
        tree = out / "tree"
        step.run("cp", "-al", packages / "tree", tree)
        # The linker would follow an absolute link out of the sysroot.
        for link in [path for path in tree.glob("**/lib*/**/*") if path.is_symlink()]:
            if (target := link.readlink()).is_absolute():
                link.unlink()
                _link(tree, link, target)
        (tree / "usr/bin/awk").symlink_to("mawk")
        (tree / "usr/bin/pager").symlink_to("less")
        for name, text in SETTINGS.items():
            (tree / name).write_text(text)

    return cache.product(f"root-{machine.name}", [cache.identity(packages), Path(__file__)],
                         ["tree/usr/bin/perf"], make)


def _alternatives(deb: Path) -> list[tuple[str, str]]:
    """List the links, such as /usr/bin/lua, that a package's script would make."""
    script = subprocess.run(["dpkg-deb", "--info", deb, "postinst"], capture_output=True,
                            text=True, errors="replace", check=False).stdout
    return ALTERNATIVE.findall(script)


def extended(machine: Machine, names: Sequence[str]) -> Path:
    """Return a product like base(), with some more packages and their dependencies."""
    names = sorted(set(names))
    for name in names:
        # apt would read a final "-" as a request to remove the package.
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+]", name):
            raise Error(f"'{name}' is not the name of a Debian package; "
                        "give --package once for each")
    plain = base(machine)
    if not names:
        return plain

    def make(step: Step, out: Path) -> None:
        tree, links, versions = out / "tree", [], ""
        # tar replaces a file and does not write into it, so the two trees can share theirs.
        step.run("cp", "-al", plain / "tree", tree)
        present = (_packages(machine) / "VERSION").read_text().split()
        with debian.apt(step, machine.debian_arch, machine.suite) as apt:
            known = apt.run("apt-cache", "--all-names", "pkgnames").split()
            if unknown := sorted(set(names) - set(known)):
                raise Error(f"Debian {machine.suite} has no package {' or '.join(unknown)} "
                            f"for {machine.debian_arch}")
            # The guest runs ldconfig, since some programs find libraries only through its cache.
            for deb in apt.download([*names, "libc-bin"], True, present):
                apt.extract(deb, tree)
                links += _alternatives(deb)
                versions += f"{deb.stem}\n"
        for name, target in links:
            link = tree / name[1:]
            # A folder on the way may be a link that leads out of the tree.
            if (link.parent.resolve().is_relative_to(tree) and link.parent.is_dir() and
                    not os.path.lexists(link)):
                _link(tree, link, Path(target))
        (out / "VERSION").write_text(versions)

    return cache.product(f"debian-{machine.name}-{names[0]}-{cache.digest(names)[:8]}",
                         [cache.identity(plain)], ["VERSION"], make, keep=1)
