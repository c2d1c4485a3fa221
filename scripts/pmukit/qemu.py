# SPDX-License-Identifier: GPL-2.0
"""Builds QEMU with our hardware models."""

import shutil
from pathlib import Path

from . import TOP, cache, host, sources
from .step import JOBS, Step

MODELS = TOP / "tools/qemu"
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


def build() -> Path:
    """Return a folder with qemu-system-* for each target that has a device list."""
    source = sources.qemu()
    # QEMU 10.0 needs a newer meson than Debian 12 has.
    meson = sources.packages("meson", ["meson"]) / "tree/usr"
    targets = sorted(path.parent.name.removesuffix("-softmmu")
                     for path in MODELS.glob("configs/devices/*/pmukit.mak"))
    programs = [f"qemu-system-{target}" for target in targets]
    options = [*OPTIONS, "--target-list=" + ",".join(f"{target}-softmmu" for target in targets),
               *(f"--with-devices-{target}=pmukit" for target in targets)]

    def make(step: Step, out: Path) -> None:
        host.require(*PACKAGES)
        tree = cache.patched_tree(step, "qemu", source / "tree", lambda t: _patch(step, t))
        objects = cache.work(f"qemu/build-{cache.digest([*options, str(meson)])}")
        env = {"PYTHONPATH": str(meson / "lib/python3/dist-packages"),
               "PATH": f"{meson}/bin:/usr/bin:/bin"}
        # configure writes config.status last, so an interrupted one runs again.
        if not (objects / "config.status").exists():
            step.run(tree / "configure", *options, cwd=cache.fresh(objects), env=env)
        step.run("make", f"-j{JOBS}", *programs, cwd=objects, env=env)
        for program in programs:
            shutil.copy(objects / program, out)

    return cache.product("qemu", [cache.identity(source), MODELS, *options], programs, make)
