# SPDX-License-Identifier: GPL-2.0
"""Reads kernel configurations, and merges our fragments."""

import lzma
import re
from collections.abc import Iterable
from pathlib import Path

from . import TOP, Error, cache, sources
from .machine import Machine

CONFIGS = TOP / "scripts/configs"
# The value of each symbol, by its name without "CONFIG_". "n" stands for "is not set".
Config = dict[str, str]
# What a kernel needs to reach the guest's root and the host, each with its module if it has one
GUEST_NEEDS = {"BLK_DEV_INITRD": "", "BINFMT_ELF": "", "BINFMT_SCRIPT": "", "DEVTMPFS": "",
               "PROC_FS": "", "SYSFS": "", "TMPFS": "", "SIGNALFD": "", "UNIX": "", "PCI": "",
               "UNIX98_PTYS": "", "VIRTIO_PCI": "virtio_pci", "VIRTIO_CONSOLE": "virtio_console",
               "NET_9P": "9pnet", "NET_9P_VIRTIO": "9pnet_virtio", "9P_FS": "9p",
               "OVERLAY_FS": "overlay"}


def parse(data: bytes, path: Path) -> Config:
    """Make sense of the content of a .config, or of a fragment of one."""
    config = {}
    for number, line in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        line = re.sub(r"^#\s*(CONFIG_\w+)\s+is\s+not\s+set.*", r"\1=n", line.strip())
        if match := re.fullmatch(r'''CONFIG_(\w+)\s*=\s*(".*"|[\w-]+)\s*(#.*)?''', line):
            config[match[1]] = match[2]
        elif line and not line.startswith("#"):
            raise Error(f"{path}, line {number}: {line[:60]!r} is neither CONFIG_NAME=VALUE "
                        "nor '# CONFIG_NAME is not set'")
    return config


def read(path: Path) -> Config:
    """Read such a file."""
    return parse(path.read_bytes(), path)


def debian(machine: Machine, series: str) -> Config:
    """Return the configuration of Debian's usual kernel for a machine."""
    package = f"linux-config-{series}"
    folder = sources.packages(f"config-{machine.debian_arch}", [package], machine.debian_arch,
                              suite=machine.suite) / "tree/usr/src" / package
    path = folder / f"config.{machine.debian_arch}_none_{machine.debian_flavour}.xz"
    return parse(lzma.decompress(path.read_bytes()), path)


def with_few_modules(config: Config) -> Config:
    """Keep only the modules that the guest needs. Kconfig brings back those that they select."""
    return {name: "n" if value == "m" and name not in GUEST_NEEDS else value
            for name, value in config.items()}


def write(path: Path, *configs: Config) -> None:
    """Write configurations in turn. Kconfig lets a later value win, also within a choice."""
    path.write_text("".join(f"CONFIG_{name}={value}\n"
                            for config in configs for name, value in config.items()))


def additions() -> list[str]:
    """List what can follow the name of one of our kernels, after a plus sign."""
    return sorted(path.stem for path in (CONFIGS / "additions").iterdir()
                  if "@" not in path.name)


def wanted(machine: Machine, variant: str, added: Iterable[str], series: str) -> Config:
    """Merge the fragments of one of our kernels; the variant's own wins.

    A fragment such as base@7.3.config amends base.config for that series of Linux.
    """
    folders = ["common", machine.name, *(["debug"] if variant == "debug" else [])]
    chooses_drivers = variant in ("demo", "peer", "off") or variant.startswith("only-")
    stems = ["base", *([] if variant == "demo" else ["full"]),
             *([] if chooses_drivers else ["pmukit"]), variant]
    if variant == "debian":
        stems = [variant]
    config: Config = {}
    for name in (*(f"{folder}/{stem}" for stem in stems for folder in folders),
                 *(f"additions/{addition}" for addition in added)):
        for fragment in cache.files(CONFIGS / f"{name}.config",
                                    CONFIGS / f"{name}@{series}.config"):
            config |= read(fragment)
    return config


def check_guest(config: Config, whose: str) -> None:
    """Refuse a configuration that could not start the guest, even with modules loaded first."""
    if missing := [f"CONFIG_{name}=y" for name, module in GUEST_NEEDS.items()
                   if config.get(name) not in ("y", "m" if module else "y")]:
        raise Error(f"{whose} lacks what the guest needs: {' '.join(missing)}")
