# SPDX-License-Identifier: GPL-2.0
"""Makes Debian packages of a kernel with our drivers, and of our tools."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from . import TOP, Error, cache, guest, host, install, kconfig, kernel, parts, say, sources, version
from .kconfig import Config
from .machine import Machine
from .step import JOBS, Step

PACKAGES = ("cpio", "debhelper", "dpkg-dev", "kmod", "libdw-dev", "xz-utils", "zstd")
# The package of each library that a tool may be linked with. Some were renamed in Debian 13.
LIBRARIES = {"libbpf.so.1": "libbpf1", "libdw.so.1": "libdw1t64 | libdw1",
             "libelf.so.1": "libelf1t64 | libelf1", "libhsakmt.so.1": "libhsakmt1",
             "libtraceevent.so.1": "libtraceevent1", "libzstd.so.1": "libzstd1"}
# A distribution's configuration names keys that only its own builders have.
WITHOUT_KEYS = {"SYSTEM_TRUSTED_KEYS": '""', "SYSTEM_REVOCATION_KEYS": '""',
                "MODULE_SIG_KEY": '"certs/signing_key.pem"'}
# These follow the GPU's own driver, so Kconfig drops them if that is off.
GPU_HOSTS = {"NOUVEAU_CTXSW_PMU": "y", "AMDGPU_PC_PMU": "y", "HSA_AMD_PC_SAMPLING": "y"}
ARCHITECTURES = {"arm64": "ARM64", "arm": "ARM", "powerpc": "PPC", "x86_64": "X86_64"}


def _configure(tree: kernel.Tree, config: Config) -> None:
    drivers = kconfig.wanted(tree.machine, "debian", [], parts.series_of(tree.source))
    kconfig.write(tree.objects / ".config", config, WITHOUT_KEYS, drivers, GPU_HOSTS)
    tree.make("olddefconfig")

    got = kconfig.read(tree.objects / ".config")
    if not any(got.get(name) == "y" for name in drivers):
        raise Error(f"this configuration and this Linux allow none of {', '.join(drivers)}; "
                    "Kconfig says what each depends on")
    for name in drivers:
        if got.get(name) != "y":
            say(f"deb: left out CONFIG_{name}, which this configuration or this Linux rules out")


def kernel_packages(machine: Machine, linux: str, config: Config, folder: Path) -> list[Path]:
    """Build a kernel with our drivers added to a configuration, and put its packages somewhere."""
    if config.get(ARCHITECTURES[machine.kernel_arch]) != "y":
        raise Error(f"this is no whole configuration of a kernel for {machine.name}: it lacks "
                    f"CONFIG_{ARCHITECTURES[machine.kernel_arch]}=y")
    pristine = sources.linux(linux) / "tree"
    host.require(*kernel.PACKAGES, *PACKAGES, machine.compiler_package)
    name = f"deb-{machine.name}@{parts.series_of(pristine)}"
    with cache.lock(name), Step(name, cache.work("logs") / f"{name}.log") as step:
        source = cache.patched_tree(step, name, pristine,
                                    lambda tree: say(install.install(tree)))
        tree = kernel.Tree(step, machine, source, cache.work(f"{name}/build"),
                           ("LOCALVERSION=-pmukit",))
        _configure(tree, config)
        for old in cache.work(name).glob("linux-*"):
            old.unlink()
        # The headers' package would need the other machine's libraries.
        cross = machine.debian_arch != host.arch()
        tree.make(f"KBUILD_DEBARCH={machine.debian_arch}", "DPKG_FLAGS=-d",
                  *["DEB_BUILD_PROFILES=pkg.linux-upstream.nokernelheaders"] * cross, "bindeb-pkg")
        return [Path(shutil.move(package, folder / package.name))
                for package in sorted(cache.work(name).glob("linux-*-pmukit*.deb"))]


def _dependencies(root: Path) -> str:
    programs = [file for file in cache.files(root) if file.read_bytes().startswith(b"\x7fELF")]
    if not programs:
        return ""
    listing = subprocess.check_output(["readelf", "-dVW", *programs], text=True)
    glibc = max(map(int, re.findall(r"GLIBC_2\.(\d+)", listing)))
    needed = [package for library, package in LIBRARIES.items() if f"[{library}]" in listing]
    return f"Depends: {', '.join([f'libc6 (>= 2.{glibc})', *needed])}\n"


def tools_package(machine: Machine, folder: Path) -> Path:
    """Build the tools, for another machine with the guest's libraries, and package them."""
    native = machine.debian_arch == host.arch()
    host.require("dpkg-dev", *(host.TOOLS_NEED if native else ()))
    variables = {} if native else guest.toolchain(machine)
    name = f"deb-tools-{machine.name}"
    with cache.lock(name), Step(name, cache.work("logs") / f"{name}.log") as step:
        work = cache.fresh(cache.work(name))
        for part in "tools", "include":
            shutil.copytree(TOP / part, work / part)
        shutil.copy(TOP / "Makefile", work)
        root = work / "root"
        step.run("make", f"-j{JOBS}", "-C", work, "install", f"DESTDIR={root}", "PREFIX=/usr",
                 *(f"{key}={value}" for key, value in variables.items()))

        (root / "usr/share/doc/pmukit-tools").mkdir(parents=True)
        shutil.copyfile(TOP / "COPYING", root / "usr/share/doc/pmukit-tools/copyright")
        maintainer = os.environ.get("DEBEMAIL", "pmukit@example.invalid")
        (cache.fresh(root / "DEBIAN") / "control").write_text(
            f"Package: pmukit-tools\nVersion: {version()}\nArchitecture: {machine.debian_arch}\n"
            f"Maintainer: {maintainer}\n{_dependencies(root)}Section: devel\nPriority: optional\n"
            "Description: tools and headers for pmukit's perf drivers\n")
        step.run("chmod", "-R", "u+w,go=rX", root)
        package = folder / f"pmukit-tools_{version()}_{machine.debian_arch}.deb"
        step.run("dpkg-deb", "--root-owner-group", "--build", root, package)
        return package
