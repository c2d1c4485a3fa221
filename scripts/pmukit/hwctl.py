# SPDX-License-Identifier: GPL-2.0
"""The host's half of hwctl: from keys to QOM properties."""

import re
import time

from . import Error, version
from .link import Monitor
from .machine import Key, Machine

USAGE = """usage: hwctl KEY                                  print a value
       hwctl [--after NS] [--for NS] KEY=VALUE    change it, now or on the guest's clock
       hwctl --host-time                          print the host's seconds since 1970
       hwctl --version
"""
MAX_NS = 1 << 60
ALARM = "alarm"


class Hardware:
    """The properties of one running guest."""

    def __init__(self, machine: Machine, settings: dict[str, str], monitor: Monitor) -> None:
        self.machine = machine
        self.settings = settings
        self.monitor = monitor

    def _owners(self, key: Key) -> list[str]:
        if key.device:
            return [f"/machine/peripheral/{key.device}"]
        return [cpu["qom-path"] for cpu in self.monitor.call("query-cpus-fast")]

    def _get(self, key: Key) -> str:
        if not key.property:
            return self.settings[key.name]
        values = [self.monitor.call("qom-get", path=path, property=key.property)
                  for path in self._owners(key)]
        if not key.values:
            return str(sum(values))
        return ("off", "on")[values[0]] if isinstance(values[0], bool) else str(values[0])

    def _set(self, key: Key, text: str, times: dict[str, int]) -> None:
        key.check(text)
        if not key.property:
            raise Error(f"{key.name} is fixed at boot: use scripts/vm --set {key.name}={text}")
        value: object = {"off": False, "on": True}.get(text, text)
        if key.numbers:
            value = int(text)
        if times:
            self.monitor.call("qom-set", path=ALARM, property="schedule", value={
                "paths": self._owners(key), "property": key.property, "value": value,
                "after": 0, **times})
            return
        for path in self._owners(key):
            self.monitor.call("qom-set", path=path, property=key.property, value=value)

    def command(self, words: list[str]) -> str:
        """Act on hwctl's arguments, and return what it should print."""
        if words in ([], ["-h"], ["--help"]):
            return f"{USAGE}\n{self.machine.describe_keys()}"
        if words == ["--version"]:
            return f"hwctl (pmukit) {version()}\n"
        if words == ["--host-time"]:
            return f"{time.time():.0f}\n"

        times = {}
        while len(words) > 1 and words[0] in ("--after", "--for"):
            option, number, *words = words
            least = int(option == "--for")
            if not re.fullmatch(r"[0-9]{1,19}", number) or not least <= int(number) <= MAX_NS:
                raise Error(f"{option} takes nanoseconds, from {least} to {MAX_NS}")
            times[option[2:]] = int(number)
        if len(words) != 1 or words[0].startswith("-") or (times and "=" not in words[0]):
            raise Error(USAGE.rstrip())

        name, assigns, value = words[0].partition("=")
        if not assigns:
            return self._get(self.machine.key(name)) + "\n"
        self._set(self.machine.key(name), value, times)
        return ""
