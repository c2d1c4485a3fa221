# SPDX-License-Identifier: GPL-2.0
"""Installs the packages that the build needs on this machine."""

import os
import shutil
import subprocess
import sys

from . import CONSOLE, Error, cache, say
from .step import Step

# What our tools need where they are built for this machine itself
TOOLS_NEED = ("bpftool", "clang", "libbpf-dev", "libdrm-dev", "libdw-dev", "libhsakmt-dev",
              "libiberty-dev", "libtraceevent-dev", "libxxhash-dev", "libzstd-dev", "lld",
              "uthash-dev")


def _missing(packages: tuple[str, ...]) -> list[str]:
    listing = subprocess.run(["dpkg-query", "-Wf", "${db:Status-Status} ${Package}\n", *packages],
                             capture_output=True, text=True, check=False).stdout.splitlines()
    return [package for package in packages if f"installed {package}" not in listing]


def _may_use_sudo(packages: list[str]) -> bool:
    """Ask on the terminal, as sudo itself would. Without one there is nobody to ask."""
    try:
        terminal = open("/dev/tty", "r+b", buffering=0)
    except OSError:
        return True
    with terminal:
        terminal.write(f"\r\033[KThe build needs these packages: {' '.join(packages)}\n"
                       "Install them with sudo apt-get? [y/N] ".encode())
        return terminal.readline().strip().lower() in (b"y", b"yes")


def require(*packages: str) -> None:
    """Install whichever of some Debian packages are missing, and say which."""
    if not shutil.which("apt-get"):
        raise Error("the build needs apt: use Debian 12 or later, or a container of it")
    if not _missing(packages):
        return
    with cache.lock("host-packages"):
        missing = _missing(packages)
        if not missing:
            return
        say(f"installing host packages: {' '.join(missing)}")
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-y"]
        install = ["install", "--no-install-recommends", *missing]
        if os.geteuid():
            # sudo may ask for a password, so these keep the terminal.
            with CONSOLE:
                if not (shutil.which("sudo") and _may_use_sudo(missing)) or any(
                        subprocess.call(["sudo", *apt, *action], stdout=sys.stderr)
                        for action in (["update"], install)):
                    raise Error(f"run this as root, then try again: apt-get {' '.join(install)}")
            return
        with Step("host-packages", cache.work("logs") / "host-packages.log") as step:
            step.run(*apt, "update")
            step.run(*apt, *install)


def arch() -> str:
    """Return Debian's name for this machine's architecture."""
    require("dpkg")
    return subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
