# SPDX-License-Identifier: GPL-2.0
"""Builds QEMU with our hardware models."""

import shutil
from pathlib import Path

from . import TOP, cache, host, machine, sources
from .step import JOBS, Step

MODELS = TOP / "tools/qemu"
TARGETS = sorted(path.parent.name.removesuffix("-softmmu")
                 for path in MODELS.glob("configs/devices/*/pmukit.mak"))
PACKAGES = ("build-essential", "libattr1-dev", "libfdt-dev", "libglib2.0-dev", "ninja-build",
            "pkgconf", "python3-setuptools", "python3-venv", "python3-wheel", "rsync",
            "zlib1g-dev")
OPTIONS = ("--without-default-features", "--without-default-devices", "--enable-tcg",
           "--enable-fdt=system", "--enable-virtfs", "--enable-attr", "--disable-debug-info",
           "--disable-download", "--disable-install-blobs", "--disable-werror",
           "--python=/usr/bin/python3")


def _patch(step: Step, tree: Path) -> None:
    step.run("rsync", "-rlp", "--exclude=/patches", f"{MODELS}/", tree)
    for patch in sorted(MODELS.glob("patches/*.patch")):
        step.run("patch", "-p1", "--forward", "--batch", "--fuzz=0", "--no-backup-if-mismatch",
                 "-i", patch, cwd=tree)


def environment() -> dict[str, str]:
    """Return the variables for QEMU's build, which needs a newer meson than Debian 12 has."""
    meson = sources.packages("meson", ["meson"]) / "tree/usr"
    return {"PYTHONPATH": str(meson / "lib/python3/dist-packages"),
            "PATH": f"{meson}/bin:/usr/bin:/bin"}


def build(target: str) -> Path:
    """Return a folder with qemu-system-TARGET."""
    source = sources.qemu()
    env = environment()
    program = f"qemu-system-{target}"
    # All targets share one build folder, since they have most objects in common.
    options = [*OPTIONS, "--target-list=" + ",".join(f"{name}-softmmu" for name in TARGETS),
               *(f"--with-devices-{name}=pmukit" for name in TARGETS)]

    def make(step: Step, out: Path) -> None:
        host.require(*PACKAGES)
        with cache.lock("qemu-tree"):
            tree = cache.patched_tree(step, "qemu", source / "tree", lambda t: _patch(step, t))
            objects = cache.work(f"qemu/build-{cache.digest([*options, *env.values()])}")
            # configure writes config.status last, so an interrupted one runs again.
            if not (objects / "config.status").exists():
                step.run(tree / "configure", *options, cwd=cache.fresh(objects), env=env)
            step.run("make", f"-j{JOBS}", program, cwd=objects, env=env)
            shutil.copy(objects / program, out)

    return cache.product(f"qemu-{target}", [cache.identity(source), MODELS, *options], [program],
                         make)


def build_all() -> Path:
    """Return a folder with qemu-system-* for the usual machines."""
    targets = {machine.load(name).qemu_target for name in machine.usual()}
    folders = [build(target) for target in sorted(targets)]

    def make(step: Step, out: Path) -> None:
        step.run("ln", *(next(folder.glob("qemu-system-*")) for folder in folders), out)

    return cache.product("qemu", map(cache.identity, folders), [], make)
