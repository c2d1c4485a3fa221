# SPDX-License-Identifier: GPL-2.0
"""The GPU of the machine arm64 that switches contexts."""

from ..machine import Key, Settings

DEVICE = "ctxsw0"


def _choice(name: str, text: str, *values: str) -> Key:
    return Key(f"ctxsw.{name}", text, values, name, DEVICE)


def _number(name: str, text: str, default: int, least: int, most: int) -> Key:
    return Key(f"ctxsw.{name}", text, (str(default),), name, DEVICE, range(least, most + 1))


KEYS = (
    Key("ctxsw.gpus", "how many there are; hwctl reaches only the first", ("1", "2")),
    _number("records", "size of the ring, from the next bind", 8192, 64, 16384),
    _choice("enable-bit", "the firmware has the enable bit, from the next bind", "off", "on"),
    _choice("coherent", "the ring can be read without sleeping, from the next bind", "on", "off"),
    _choice("autosleep", "the engine is off without contexts, from the next bind", "off", "on"),
    _choice("full", "what the firmware does when the ring is full", "drop", "overwrite"),
    _number("timer", "PTIMER's input in Hz", 31250000, 10 ** 7, 10 ** 8),
    _number("late", "nanoseconds by which records land after the write index", 0, 0, 10 ** 9),
    _number("bad-at", "the record that is so many from now is bad", 0, 0, 2 ** 32 - 1),
    _choice("bad-kind", "what is wrong with it", "magic", "missing", "future", "past", "order",
            "tag"),
    _number("lose-writes", "so many writes of the read index have no effect", 0, 0, 2 ** 32 - 1),
    _choice("silent", "the firmware writes no records", "off", "on"),
    _choice("fault", "once: the engine hangs, or its mailboxes are reset without a word",
            "none", "hang", "mailboxes"),
    _choice("vanish", "the device reads as all ones", "off", "on"),
    _choice("switches", "contexts loaded so far"),
    _choice("dropped", "records dropped or overwritten so far"),
    _choice("overflows", "times that this began"),
    _choice("accesses", "accesses to NVIDIA's registers so far"),
    _choice("misuses", "those made while it was off, or that it does not know"),
)


def qemu_arguments(settings: Settings) -> list[str]:
    """Return the arguments that plug it in."""
    options = [f"{key.property}={settings[key.name]}" for key in KEYS if key.device and key.values]
    return [word for number in range(int(settings["ctxsw.gpus"]))
            for word in ("-device", ",".join([f"gpu-ctxsw,id=ctxsw{number}", *options]))]
