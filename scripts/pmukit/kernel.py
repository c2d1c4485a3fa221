# SPDX-License-Identifier: GPL-2.0
"""Builds the guests' kernels: ours, its variants, and the peer."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from . import TOP, Error, cache, host, install, kconfig, parts, sources
from .kconfig import CONFIGS, Config
from .machine import Machine
from .step import JOBS, Step

# The out-of-tree drivers of the emulated GPUs
MODULES = TOP / "tools/testing/modules"
PACKAGES = ("bc", "bison", "build-essential", "flex", "libelf-dev", "libssl-dev", "openssl",
            "pahole", "rsync", "zlib1g-dev")
# What makes a kernel build sooner. The tests need its source lines and types, but not where its
# variables are. The demo shows no costs, so it also does without GCC's slowest passes. -O1 would
# be simpler, but Linux's compile-time assertions need -O2.
OPTIONS = {
    "debian": ("KCFLAGS=-fno-var-tracking",),
    "demo": ("KCFLAGS=-fno-var-tracking -fno-schedule-insns -fno-schedule-insns2 -fno-gcse "
             "-fno-expensive-optimizations -fno-tree-pre -fno-code-hoisting -fno-ipa-icf "
             "-fno-rerun-cse-after-loop -fira-region=one",),
}
# All that decides what scripts/install does to a kernel
INSTALLED = [Path(install.__file__), Path(parts.__file__), parts.PATCHES, parts.KCONFIG,
             parts.KUNIT,
             *(TOP / path for path in parts.COPIED if not path.startswith("Documentation"))]


class Name(NamedTuple):
    """One of our kernels, as in "debug+amdgpu@7.3"."""

    variant: str
    additions: tuple[str, ...] = ()
    # As for sources.linux()
    version: str = ""

    @classmethod
    def parse(cls, text: str) -> "Name":
        """Take a name apart."""
        build, _, version = text.partition("@")
        variant, *additions = dict.fromkeys(build.split("+"))
        return cls(variant, tuple(additions), version)

    @property
    def suffix(self) -> str:
        """Return what tells the version."""
        return f"@{self.version}" if self.version else ""

    def __str__(self) -> str:
        return "+".join([self.variant, *self.additions]) + self.suffix


def _is_slight(variant: str) -> bool:
    """These change only our own files, so they borrow the build tree of "ours"."""
    return variant in ("coverage", "off") or variant.startswith("only-")


def variants(machine: Machine) -> list[str]:
    """List the kernels that a machine can boot."""
    slight = (path.stem for path in (CONFIGS / machine.name).iterdir() if _is_slight(path.stem))
    return ["ours", "debug", "demo", "debian", "peer", "coverage", *sorted(slight)]


def _base(machine: Machine, name: Name) -> Config:
    """Return the configuration that a kernel's fragments amend, if it is not an empty one."""
    if name.variant != "debian":
        return {}
    series = parts.series_of(sources.linux(name.version) / "tree")
    return kconfig.with_few_modules(kconfig.debian(machine, series))


def _resolve(machine: Machine, kernel: str) -> Name:
    """Give a kernel the one name under which it is cached."""
    name = Name.parse(kernel)
    if (name.variant not in (*variants(machine), *machine.unbooted_variants) or
            not set(name.additions) <= set(kconfig.additions())):
        raise Error(f"{machine.name} has no kernel '{kernel}'; valid kernels: "
                    f"{', '.join(variants(machine))}, each also with "
                    f"+{' or +'.join(kconfig.additions())}")
    if name.variant == "peer" and not name.version:
        return name._replace(version=machine.peer)
    if name.version == sources.LONGTERM and not os.environ.get("KERNEL_SRC"):
        name = name._replace(version="")
    # An addition that changes nothing would cost a build.
    base = _base(machine, name).items()
    return name._replace(additions=tuple(
        addition for addition in name.additions
        if not kconfig.read(CONFIGS / f"additions/{addition}.config").items() <= base))


def object_target(file: str | Path) -> str:
    """Return Kbuild's name for the object of a source file. amdgpu's Makefile builds amdkfd."""
    return str(Path(file).with_suffix(".o")).replace("/amdkfd/", "/amdgpu/../amdkfd/")


@dataclass(frozen=True)
class Tree:
    """A configured kernel: its source and its build folder."""

    step: Step
    machine: Machine
    source: Path
    objects: Path
    # More arguments for every run of Kbuild
    options: tuple[str, ...] = ()

    def make(self, *arguments: str) -> str:
        """Run Kbuild."""
        return self.step.run(
            "make", f"-j{JOBS}", "-C", self.source, f"O={self.objects}",
            f"ARCH={self.machine.kernel_arch}", f"CROSS_COMPILE={self.machine.triplet}-",
            "KBUILD_BUILD_USER=pmukit", "KBUILD_BUILD_HOST=pmukit", *self.options, *arguments)

    def has_gpu_pmu(self) -> bool:
        """Tell whether the test modules have a PMU to drive."""
        return "GPU_PMU" in kconfig.read(self.objects / ".config")

    def make_test_modules(self, *arguments: str) -> str:
        """Build them in test-modules/, since Kbuild writes its objects beside the source."""
        folder = cache.fresh(self.objects / "test-modules")
        shutil.copytree(MODULES, folder, dirs_exist_ok=True)
        return self.make(f"M={folder}", *arguments, "modules")


def _edit(path: Path, removed: str, appended: str) -> None:
    text = path.read_text()
    # The file is a hard link to the pristine one.
    path.unlink()
    path.write_text(text.replace(removed, "") + appended)


def _prepare(step: Step, tree: Path, variant: str) -> None:
    # 32-bit Arm hides this symbol's prompt, and "perf record --kcore" needs the file.
    _edit(tree / "Kconfig", "", '\nconfig PROC_KCORE\n\tbool "kcore" if ARM\n')
    # The GPU drivers are larger than the rest of the kernel, and nothing reads their DWARF.
    _edit(tree / "drivers/gpu/drm/Makefile", "", "subdir-ccflags-y += -g0\n")
    if variant == "debian":
        # So it is with the drivers of all the boards.
        _edit(tree / "drivers/Makefile", "", "subdir-ccflags-y += -g0\n")
        _edit(tree / "drivers/perf/Makefile", "", "subdir-ccflags-y += -g\n")
    if variant == "demo":
        # Only TCP uses this file, and in late 6.12 releases it does not link without TCP.
        _edit(tree / "net/core/Makefile", " request_sock.o",
              "obj-$(CONFIG_INET) += request_sock.o\n")
    if variant != "peer":
        step.run(TOP / "scripts/install", tree)
    if variant == "coverage":
        for file in parts.files():
            if file.name == "Makefile" and file.parent.name != "tests" and (tree / file).exists():
                (tree / file).write_text((tree / file).read_text() + "GCOV_PROFILE := y\n")


def _objects(step: Step, name: str, additions: list[str]) -> Path:
    """Return a build folder. Additions get one of their own, and leave the usual up to date."""
    objects = cache.work(name) / "+".join(["build", *additions])
    if not objects.exists():
        # Starting from a copy, a small fragment costs a small build.
        copy = cache.fresh(objects.with_name(f"{objects.name}.new"))
        if additions:
            step.run("cp", "-a", f"{_objects(step, name, additions[:-1])}/.", copy)
        copy.rename(objects)
    return objects


def _left_out(pristine: Path) -> str:
    """Return what scripts/install says of the parts that a tree cannot take."""
    return "".join(install.install(pristine, dry_run=True).partition("\nleft out ")[1:])


@contextlib.contextmanager
def configured(step: Step, machine: Machine, kernel: str,
               custom: Config | None = None) -> Iterator[Tree]:
    """Lend a kernel's build tree, with our current code installed and configured."""
    variant, additions, version = chosen = _resolve(machine, kernel)
    name = f"linux-{machine.name}-{'ours' if _is_slight(variant) else variant}{chosen.suffix}"
    pristine = sources.linux(version) / "tree"
    host.require(*PACKAGES, machine.compiler_package)
    with cache.lock(f"{name}-tree"):
        source = cache.patched_tree(step, name, pristine, lambda new: _prepare(step, new, variant))
        objects = _objects(step, name, [*additions, *["custom"] * bool(custom)])
        tree = Tree(step, machine, source, objects, OPTIONS.get(variant, ()))
        if "clang" in additions:
            host.require("clang", "lld", "llvm")
            tree = replace(tree, options=("LLVM=1",))
        wanted = kconfig.wanted(machine, variant, additions, parts.series_of(pristine))
        if base := _base(machine, chosen):
            kconfig.write(objects / ".config", base, wanted, custom or {})
            tree.make("olddefconfig")
        else:
            kconfig.write(objects / "wanted.config", wanted, custom or {})
            tree.make(f"KCONFIG_ALLCONFIG={objects / 'wanted.config'}", "allnoconfig")

        # Kconfig drops a symbol whose dependencies are unmet without a word. A user's
        # fragment may well mean to drop some of ours.
        got = kconfig.read(objects / ".config")
        if lost := [f"CONFIG_{key}={value}" for key, value in (custom or wanted).items()
                    if got.get(key, "n") != value]:
            raise Error(f"{name}: Kconfig did not accept {' '.join(lost)}. Check the spelling, "
                        f"and what each depends on; the result is in {objects / '.config'}" +
                        ("" if variant == "peer" else _left_out(pristine)))
        if custom:
            kconfig.check_guest(got, "this configuration")
        yield tree


def _compile(tree: Tree, out: Path) -> None:
    modular = kconfig.read(tree.objects / ".config").get("MODULES") == "y"
    tree.make(Path(tree.machine.image).name, *(["modules"] if modular else []))
    (out / "modules").mkdir()
    for name in (tree.objects / "modules.order").read_text().split() if modular else []:
        shutil.copy((tree.objects / name).with_suffix(".ko"), out / "modules")
    if modular and tree.has_gpu_pmu():
        tree.make_test_modules()
        for module in tree.objects.glob("test-modules/*/*.ko"):
            shutil.copy(module, out / "modules")
    shutil.copy(tree.objects / tree.machine.image, out / "image")
    shutil.copy(tree.objects / ".config", out / "config")
    shutil.copy(tree.objects / "vmlinux", out)


def early_modules(folder: Path) -> dict[str, bytes]:
    """Return those modules of a kernel from build() that the guest needs to reach its root."""
    files = {path.stem.replace("-", "_"): path for path in folder.glob("modules/*.ko")}
    needed = [name for name in kconfig.GUEST_NEEDS.values() if name in files]
    for name in needed:
        depends = re.findall(rb"\0depends=([^\0]*)", files[name].read_bytes())[0].decode()
        needed += [other for other in depends.replace("-", "_").split(",")
                   if other and other not in needed]
    return {files[name].name: files[name].read_bytes() for name in sorted(needed)}


def build(machine: Machine, kernel: str, custom: Config | None = None) -> Path:
    """Return a folder with a kernel as "image", its vmlinux, config and modules/.

    `kernel` is the text of a Name. `custom` is what the user adds to that configuration.
    """
    variant, additions, version = chosen = _resolve(machine, kernel)

    def make(step: Step, out: Path) -> None:
        with configured(step, machine, kernel, custom) as tree:
            _compile(tree, out)
            for notes in tree.objects.glob("drivers/**/*.gcno") if variant == "coverage" else []:
                copy = out / "gcov" / notes.relative_to("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(notes, copy)

    source = sources.linux(version)
    wanted = kconfig.wanted(machine, variant, additions, parts.series_of(source / "tree"))
    inputs: list[str | Path] = [cache.identity(source), machine.image, repr(wanted),
                                repr(custom or {}), repr(_base(machine, chosen))]
    inputs += OPTIONS.get(variant, ())
    if variant != "peer":
        inputs += [*INSTALLED, MODULES]
    name = f"linux-{machine.name}-{chosen}{'-custom' if custom else ''}"
    if sources.is_own(source):
        # Each edit of the user's tree outdates the kernel before it for good.
        return cache.product(f"{name}-{source.parent.name}", inputs, ["image", "config"], make, 1)
    return cache.product(name, inputs, ["image", "config"], make)
