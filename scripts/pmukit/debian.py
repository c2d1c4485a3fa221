# SPDX-License-Identifier: GPL-2.0
"""Fetches Debian packages through a private apt, leaving the host's alone."""

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from . import cache, host
from .step import Step

SUITE = "trixie"
PACKAGES = ("debian-archive-keyring", "dpkg-dev", "xz-utils")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def _mirrors(step: Step) -> tuple[str, str]:
    """Return the archive and the security archive."""
    if mirror := os.environ.get("DEBIAN_MIRROR", "").rstrip("/"):
        return mirror, f"{mirror}-security"

    targets = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "$(REPO_URI) $(LABEL)"], text=True)
    known = {label: uri for uri, _, label in (row.partition(" ") for row in targets.splitlines())}
    if "Debian" in known and "Debian-Security" in known:
        return known["Debian"], known["Debian-Security"]

    host.require("mmdebstrap")
    with tempfile.TemporaryDirectory() as scratch:
        step.run("mmdebstrap", "--mode=chrootless", "--variant=extract", "--skip=update",
                 "--skip=check/chrootless", SUITE, scratch)
        text = Path(scratch, "etc/apt/sources.list").read_text(encoding="utf-8")
    default = re.findall(r"\w+://\S+", text)[0]
    return known.get("Debian", default), f"{default}-security"


class Apt:
    """An apt for one architecture, to which no package looks installed."""

    def __init__(self, step: Step, arch: str, suite: str) -> None:
        self.step = step
        self.home = home = cache.work(f"apt-{arch}")
        for folder in "lists/partial", "archives/partial", "none":
            (home / folder).mkdir(parents=True, exist_ok=True)
        (home / "status").touch()

        archive, security = _mirrors(step)
        (home / "sources.list").write_text("".join(
            f"{kind} [signed-by={KEYRING}] {uri} {name} main\n"
            for kind in ("deb", "deb-src")
            for uri, name in ((archive, suite), (archive, f"{suite}-backports"),
                              (security, f"{suite}-security"))))
        settings = {
            "Dir::Etc::SourceList": home / "sources.list",
            "Dir::Etc::SourceParts": home / "none",
            "Dir::Etc::Preferences": home / "none/preferences",
            "Dir::Etc::PreferencesParts": home / "none",
            "Dir::State": home,
            "Dir::State::status": home / "status",
            "Dir::Cache": home,
            "APT::Architecture": arch,
            "APT::Architectures": arch,
            "APT::Cmd::Pattern-Only": "true",
            "APT::Install-Recommends": "false",
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Acquire::Retries": "3",
        }
        # Given with -c, this is read after the host's settings. So the host's
        # proxy stays in force, but not its hooks, which act on its own cache.
        (home / "apt.conf").write_text(
            "#clear APT::Update;\n#clear DPkg;\n#clear Acquire::IndexTargets::deb::DEP-11;\n" +
            "".join(f'{key} "{value}";\n' for key, value in settings.items()))
        self.run("apt-get", "--error-on=any", "update")

    def run(self, tool: str, *arguments: str, cwd: Path | None = None) -> str:
        """Run apt-get or apt-cache."""
        return self.step.run(tool, "-c", self.home / "apt.conf", *arguments, cwd=cwd)

    def download(self, packages: Sequence[str], dependencies: bool = False,
                 skip: Collection[str] = ()) -> Iterator[Path]:
        """Lend the packages' files in turn, but for those that `skip` has as NAME_VERSION_ARCH."""
        archives = self.home / "archives"
        self.run("apt-get", "clean")
        if dependencies:
            listing = self.run("apt-get", "install", "-y", "--print-uris", *packages)
            needed = re.findall(r"^'\S+' (\S+)\.deb ", listing, re.M)
            packages = ["=".join(unquote(file).split("_")[:2])
                        for file in needed if file not in skip]
        if packages:
            self.run("apt-get", "download", *packages, cwd=archives)
        for deb in sorted(archives.glob("*.deb")):
            yield deb
            deb.unlink()

    def extract(self, deb: Path, into: Path) -> None:
        """Unpack a package's files, without running its scripts."""
        into.mkdir(exist_ok=True)
        # "dpkg-deb -x" would replace the link /lib with a folder, for a package that has one.
        self.step.run("bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile "$1" | '
                      'tar -x --keep-directory-symlink --no-same-owner -C "$2"', "-", deb, into)

    def unpack(self, packages: Sequence[str], into: Path, dependencies: bool = False) -> str:
        """Download and extract packages; return their names and versions."""
        versions = ""
        for deb in self.download(packages, dependencies):
            self.extract(deb, into)
            versions += f"{deb.stem}\n"
        return versions


@contextlib.contextmanager
def apt(step: Step, arch: str = "amd64", suite: str = SUITE) -> Iterator[Apt]:
    """Lend the private apt, with its package lists up to date."""
    host.require(*PACKAGES)
    with cache.lock(f"apt-{arch}"):
        yield Apt(step, arch, suite)
