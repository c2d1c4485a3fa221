# SPDX-License-Identifier: GPL-2.0
"""What describes a machine. Each module in machines/ defines one, as MACHINE."""

import importlib
import platform
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from . import Error, debian

Settings = Mapping[str, str]


@dataclass(frozen=True)
class Key:
    """A property of the emulated hardware, for --set and hwctl."""

    name: str
    help: str
    # The first is the default. A key with no values is a count that can only be read.
    values: tuple[str, ...] = ()
    # The QOM property behind it, if it is live while the guest runs
    property: str | None = None
    # The id of the device that has the property; without one, each CPU has it.
    device: str | None = None
    # With one of these, the values are only the default: it takes any number in
    # the range, or any text that matches the pattern.
    numbers: range | None = None
    pattern: str | None = None

    def choices(self) -> str:
        """Describe the values that it can take."""
        if self.numbers:
            return f"{self.numbers[0]} to {self.numbers[-1]} (default {self.values[0]})"
        return "TEXT" if self.pattern else "|".join(self.values)

    def check(self, value: str) -> None:
        """Refuse a value that this key cannot take."""
        if not self.values:
            raise Error(f"{self.name} is a count and can only be read")
        if value in self.values or (self.pattern and re.fullmatch(self.pattern, value)):
            return
        if re.fullmatch("0|[1-9][0-9]{0,19}", value) and int(value) in (self.numbers or ()):
            return
        valid = self.help if self.pattern else self.choices().replace("|", ", ")
        raise Error(f"{self.name} cannot be '{value}'; valid values: {valid}")

    def exclude(self, keys: Iterable["Key"], settings: Settings) -> None:
        """Refuse settings of some keys that this key's value leaves without a meaning."""
        for key in keys:
            if key.values and settings[key.name] != key.values[0]:
                raise Error(f"{key.name} cannot be set with {self.name}={settings[self.name]}")


@dataclass(frozen=True)
class Device:
    """Makes the keys of a QEMU device. Each is a prefix, a dot and the name of a property."""

    prefix: str
    id: str

    def choice(self, name: str, text: str, *values: str) -> Key:
        """Make a key that takes one of some words."""
        return Key(f"{self.prefix}.{name}", text, values, name, self.id)

    def count(self, name: str, text: str) -> Key:
        """Make a key that can only be read."""
        return self.choice(name, text)

    def number(self, name: str, text: str, default: int, least: int, most: int) -> Key:
        """Make a key that takes a number."""
        return Key(f"{self.prefix}.{name}", text, (str(default),), name, self.id,
                   range(least, most + 1))

    def options(self, keys: Iterable[Key], settings: Settings) -> str:
        """Return the options for -device that set some keys."""
        return ",".join(f"{key.name.removeprefix(self.prefix + '.')}={settings[key.name]}"
                        for key in keys if key.values)


@dataclass(frozen=True)
class Machine:
    """How to build for a machine and how to start it."""

    name: str
    debian_arch: str
    # Which of Debian's kernels for that architecture is the usual one
    debian_flavour: str
    triplet: str
    kernel_arch: str
    # The kernel to boot, as a path in its build tree.
    image: str
    # A pattern for the first bytes of the images that QEMU boots here; see prebuilt.py
    image_magic: bytes
    qemu_target: str
    max_cpus: int
    keys: tuple[Key, ...]
    qemu_arguments: Callable[[Settings], list[str]]
    kernel_arguments: Callable[[Settings], list[str]]
    # The version of the --peer kernel, if the usual one has nothing to compare with
    peer: str = ""
    # In MiB
    max_memory: int = 1 << 17
    # The Debian release that the guest's programs come from
    suite: str = debian.SUITE
    # Fragments for kernels that no guest runs, but in which our code has to compile
    unbooted_variants: tuple[str, ...] = ()
    # The fragments in configs/additions that the kernel needs for some hardware
    kernel_additions: Callable[[Settings], list[str]] = lambda _: []
    # Patterns for the warnings that Linux's own drivers give for that hardware, without us too
    stock_warnings: Callable[[Settings], list[str]] = lambda _: []
    # Nothing builds for this machine unless it is named.
    on_demand: bool = False

    @property
    def compiler_package(self) -> str:
        """Return the host's package that has the compiler for this machine."""
        if self.triplet.startswith(f"{platform.machine()}-"):
            return "gcc"
        return "gcc-" + self.triplet.replace("_", "-")

    def key(self, name: str) -> Key:
        """Look up a key."""
        for key in self.keys:
            if key.name == name:
                return key
        raise Error(f"{self.name} has no key '{name}'; "
                    f"valid keys: {', '.join(key.name for key in self.keys)}")

    def describe_keys(self) -> str:
        """Return a table of the keys, for help texts."""
        return "".join(f"  {key.name}{'=' if key.values else ''}{key.choices()}\n"
                       f"      {key.help}\n" for key in self.keys)

    def settings(self, assignments: list[str]) -> dict[str, str]:
        """Return the value of every settable key, given some KEY=VALUE words."""
        settings = {key.name: key.values[0] for key in self.keys if key.values}
        for assignment in assignments:
            name, _, value = assignment.partition("=")
            self.key(name).check(value)
            settings[name] = value
        return settings


def names() -> list[str]:
    """List the machines."""
    modules = Path(__file__).with_name("machines").glob("*.py")
    return sorted(module.stem for module in modules if re.match("[a-z]", module.stem))


def usual() -> list[str]:
    """List the machines that are built without being named."""
    return [name for name in names() if not load(name).on_demand]


def load(name: str) -> Machine:
    """Look up a machine."""
    if name not in names():
        raise Error(f"unknown machine '{name}'; valid machines: {', '.join(names())}")
    machine: Machine = importlib.import_module(f"{__package__}.machines.{name}").MACHINE
    return machine
