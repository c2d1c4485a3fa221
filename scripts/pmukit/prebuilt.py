# SPDX-License-Identifier: GPL-2.0
"""Kernels that users have built themselves: an image, or a build folder."""

import contextlib
import gzip
import re
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path

from . import Error, cache, guest, host, kconfig
from .machine import Machine
from .step import Step


@dataclass(frozen=True)
class Prebuilt:
    """A kernel's image, and the folder of Kbuild's that it came from, if any."""

    image: Path
    build: Path | None


def _header(path: Path) -> bytes:
    """Return a file's first KiB. For a gzip file, return "gzip" and those of its content."""
    with contextlib.suppress(gzip.BadGzipFile, EOFError, zlib.error), gzip.open(path) as content:
        return b"gzip" + content.read(1024)
    with open(path, "rb") as file:
        return file.read(1024)


def find(machine: Machine, path: Path) -> Prebuilt:
    """Make sense of a path, and refuse a kernel that cannot start the guest."""
    path = path.resolve()
    if path.is_dir():
        if not (path / ".config").is_file():
            raise Error(f"{path} is not a kernel's build folder: it has no .config")
        if not (path / machine.image).is_file():
            raise Error(f"{path} has no {machine.image}: build it, for ARCH={machine.kernel_arch}")
        path /= machine.image

    if not path.is_file() or not re.match(machine.image_magic, _header(path), re.S):
        raise Error(f"{path} is not a kernel that {machine.name} can boot; "
                    f"give a build folder, or its {machine.image}")

    depth = len(Path(machine.image).parts)
    build = next((folder for folder in path.parents[depth - 1:depth]
                  if (folder / ".config").is_file()), None)
    if build:
        kconfig.check_guest(kconfig.read(build / ".config"), str(build / ".config"))
    return Prebuilt(path, build)


def _modules(build: Path) -> list[Path]:
    order = build / "modules.order"
    return [Path(name).with_suffix(".ko")
            for name in (order.read_text().split() if order.exists() else [])]


def _index_modules(step: Step, build: Path, out: Path) -> None:
    """Fill out/modules as "make modules_install" would, but with links."""
    host.require("kmod")
    for module in _modules(build):
        if not (build / module).is_file():
            raise Error(f"{build} has no {module}: run 'make modules' there")
        link = out / "modules/kernel" / module
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(Path(*[".."] * (len(module.parts) + 1), "build", module))
    for listing in [*build.glob("modules.order"), *build.glob("modules.builtin*")]:
        shutil.copy(listing, out / "modules")

    # depmod wants lib/modules/RELEASE, but writes neither that name nor ours into its files.
    (out / "lib/modules").mkdir(parents=True)
    (out / "lib/modules/0.0").symlink_to("../../modules")
    (out / "build").symlink_to(build)
    step.run("/sbin/depmod", "-b", out, "0.0")
    (out / "build").unlink()
    shutil.rmtree(out / "lib")


def _early_modules(build: Path, out: Path) -> dict[str, bytes]:
    """Return the modules that the guest needs before it has a root, by name."""
    config = kconfig.read(build / ".config")
    needs = {Path(names[0]).stem: names
             for line in (out / "modules/modules.dep").read_text().splitlines()
             for names in [line.replace(":", "").split()]}
    files = set()
    for symbol, module in kconfig.GUEST_NEEDS.items():
        if config[symbol] == "m" and module not in needs:
            raise Error(f"{build} has no {module}.ko: run 'make modules' there")
        files |= set(needs.get(module, ()))
    return {Path(name).name: (build / Path(name).relative_to("kernel")).read_bytes()
            for name in sorted(files)}


def folder(machine: Machine, kernel: Prebuilt, programs: Path) -> Path:
    """Return the guest's /kernel, with an initramfs. Its build/ is for the build folder."""
    build = kernel.build

    def make(step: Step, out: Path) -> None:
        (out / "modules").mkdir()
        initramfs = (programs / "initramfs").read_bytes()
        if build:
            _index_modules(step, build, out)
            initramfs += guest.initramfs(_early_modules(build, out))
            (out / "build").mkdir()
            (out / "vmlinux").symlink_to("build/vmlinux")
            (out / "config").symlink_to("build/.config")
        (out / "initramfs").write_bytes(initramfs)

    files = [build / name for name in [Path(".config"), *_modules(build)]] if build else []
    times = [f"{file} {file.stat().st_ctime_ns}" for file in files if file.exists()]
    return cache.product(f"linux-{machine.name}-prebuilt",
                         [cache.identity(programs), Path(__file__), *times], ["initramfs"], make)
