# SPDX-License-Identifier: GPL-2.0
"""Builds the guests' kernels: ours, its variants, and the peer."""

import contextlib
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import TOP, Error, cache, host, install, sources
from .machine import Machine
from .step import JOBS, Step

CONFIGS = TOP / "scripts/configs"
# The out-of-tree drivers of the emulated GPUs
MODULES = TOP / "tools/testing/modules"
PACKAGES = ("bc", "bison", "build-essential", "flex", "libelf-dev", "libssl-dev", "pahole",
            "rsync", "zlib1g-dev")
# All that decides what scripts/install does to a kernel
INSTALLED = [Path(install.__file__), *(install.PATCHES / series for series in install.OLDEST),
             *(TOP / path for path in install.LAYOUT if not path.startswith("Documentation"))]


def _is_slight(variant: str) -> bool:
    """These change only our own files, so they borrow the build tree of "ours"."""
    return variant in ("coverage", "off") or variant.startswith("only-")


def check_boots(machine: Machine, variant: str) -> None:
    """Refuse a name that is not one of the kernels that the machine can boot."""
    slight = (path.stem for path in (CONFIGS / machine.name).iterdir() if _is_slight(path.stem))
    valid = ["ours", "debug", "peer", "coverage", *sorted(slight)]
    if variant not in valid:
        raise Error(f"{machine.name} boots no kernel '{variant}'; "
                    f"valid kernels: {', '.join(valid)}")


def _read_config(path: Path) -> dict[str, str]:
    text = re.sub(r"# (CONFIG_\w+) is not set", r"\1=n", path.read_text())
    return dict(re.findall(r"^CONFIG_(\w+)=(.*)$", text, re.M))


def _wanted(machine: Machine, variant: str) -> dict[str, str]:
    """Merge the fragments of a kernel's configuration; the variant's own wins."""
    folders = ["common", machine.name, *(["debug"] if variant == "debug" else [])]
    chooses_drivers = variant in ("peer", "off") or variant.startswith("only-")
    wanted: dict[str, str] = {}
    for stem in "base", *([] if chooses_drivers else ["pmukit"]), variant:
        for fragment in cache.files(*(CONFIGS / folder / f"{stem}.config" for folder in folders)):
            wanted |= _read_config(fragment)
    return wanted


def _source(machine: Machine, variant: str) -> Path:
    return machine.peer() if variant == "peer" else sources.linux()


@dataclass(frozen=True)
class Tree:
    """A configured kernel: its source and its build folder."""

    step: Step
    machine: Machine
    source: Path
    objects: Path

    def make(self, *arguments: str) -> str:
        """Run Kbuild."""
        return self.step.run(
            "make", f"-j{JOBS}", "-C", self.source, f"O={self.objects}",
            f"ARCH={self.machine.kernel_arch}", f"CROSS_COMPILE={self.machine.triplet}-",
            "KBUILD_BUILD_USER=pmukit", "KBUILD_BUILD_HOST=pmukit", *arguments)

    def has_gpu_pmu(self) -> bool:
        """Tell whether the test modules have a PMU to drive."""
        return "GPU_PMU" in _read_config(self.objects / ".config")

    def make_test_modules(self, *arguments: str) -> str:
        """Build them in test-modules/, since Kbuild writes its objects beside the source."""
        folder = cache.fresh(self.objects / "test-modules")
        shutil.copytree(MODULES, folder, dirs_exist_ok=True)
        return self.make(f"M={folder}", *arguments, "modules")


@contextlib.contextmanager
def configured(step: Step, machine: Machine, variant: str) -> Iterator[Tree]:
    """Lend a kernel's build tree, with our current code installed and configured."""
    def prepare(tree: Path) -> None:
        if variant != "peer":
            step.run(TOP / "scripts/install", tree)
        if variant == "coverage":
            for _, file in install.files():
                if file.name == "Makefile" and file.parent.name != "tests":
                    (tree / file).write_text((tree / file).read_text() + "GCOV_PROFILE := y\n")

    name = f"linux-{machine.name}-{'ours' if _is_slight(variant) else variant}"
    pristine = _source(machine, variant) / "tree"
    host.require(*PACKAGES, f"gcc-{machine.triplet}")
    with cache.lock(f"{name}-tree"):
        tree = Tree(step, machine, cache.patched_tree(step, name, pristine, prepare),
                    cache.work(f"{name}/build"))
        wanted = _wanted(machine, variant)
        request = tree.objects / "wanted.config"
        request.write_text("".join(f"CONFIG_{key}={value}\n" for key, value in wanted.items()))
        tree.make(f"KCONFIG_ALLCONFIG={request}", "allnoconfig")

        # Kconfig drops a symbol whose dependencies are unmet without a word.
        got = _read_config(tree.objects / ".config")
        lost = [f"{key}={value}" for key, value in wanted.items() if got.get(key, "n") != value]
        if lost:
            raise Error(f"{name}: Kconfig did not accept {' '.join(lost)}")
        yield tree


def build(machine: Machine, variant: str) -> Path:
    """Return a folder with a kernel as "image", its vmlinux, config and modules/."""
    if variant not in machine.unbooted_variants:
        check_boots(machine, variant)

    def make(step: Step, out: Path) -> None:
        with configured(step, machine, variant) as tree:
            tree.make(Path(machine.image).name, "modules")
            (out / "modules").mkdir()
            for name in (tree.objects / "modules.order").read_text().split():
                shutil.copy((tree.objects / name).with_suffix(".ko"), out / "modules")
            if tree.has_gpu_pmu():
                tree.make_test_modules()
                for module in tree.objects.glob("test-modules/*/*.ko"):
                    shutil.copy(module, out / "modules")
            shutil.copy(tree.objects / machine.image, out / "image")
            shutil.copy(tree.objects / ".config", out / "config")
            shutil.copy(tree.objects / "vmlinux", out)
            for notes in tree.objects.glob("drivers/**/*.gcno") if variant == "coverage" else []:
                copy = out / "gcov" / notes.relative_to("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(notes, copy)

    inputs: list[str | Path] = [cache.identity(_source(machine, variant)), machine.image,
                                repr(_wanted(machine, variant))]
    if variant != "peer":
        inputs += [*INSTALLED, MODULES]
    return cache.product(f"linux-{machine.name}-{variant}", inputs, ["image", "config"], make)
