# SPDX-License-Identifier: GPL-2.0
"""The GPU that switches contexts."""

from ..machine import Device, Key, Settings

GPU = Device("ctxsw", "ctxsw0")

COUNT = Key("ctxsw.gpus", "how many there are; hwctl reaches only the first", ("1", "2", "0"))
PROPERTIES = (
    GPU.number("records", "size of the ring, from the next bind", 8192, 64, 16384),
    GPU.choice("enable-bit", "the firmware has the enable bit, from the next bind", "off", "on"),
    GPU.choice("coherent", "the ring can be read without sleeping, from the next bind",
               "on", "off"),
    GPU.choice("autosleep", "the engine is off without contexts, from the next bind", "off", "on"),
    GPU.choice("full", "what the firmware does when the ring is full", "drop", "overwrite"),
    GPU.number("timer", "PTIMER's input in Hz", 31250000, 10 ** 7, 10 ** 8),
    GPU.number("late", "nanoseconds by which records land after the write index", 0, 0, 10 ** 9),
    GPU.number("bad-at", "the record that is so many from now is bad", 0, 0, 2 ** 32 - 1),
    GPU.choice("bad-kind", "what is wrong with it", "magic", "missing", "future", "past", "order",
               "tag"),
    GPU.number("lose-writes", "so many writes of the read index have no effect", 0, 0, 2 ** 32 - 1),
    GPU.choice("silent", "the firmware writes no records", "off", "on"),
    GPU.choice("fault", "once: the engine hangs, or its mailboxes are reset without a word",
               "none", "hang", "mailboxes"),
    GPU.choice("vanish", "the device reads as all ones", "off", "on"),
    GPU.count("switches", "contexts loaded so far"),
    GPU.count("dropped", "records dropped or overwritten so far"),
    GPU.count("overflows", "times that this began"),
    GPU.count("accesses", "accesses to NVIDIA's registers so far"),
    GPU.count("misuses", "those made while it was off, or that it does not know"),
)
KEYS = (COUNT, *PROPERTIES)


def qemu_arguments(settings: Settings) -> list[str]:
    """Return the arguments that plug it in."""
    options = GPU.options(PROPERTIES, settings)
    return [word for number in range(int(settings[COUNT.name]))
            for word in ("-device", f"gpu-ctxsw,id=ctxsw{number},{options}")]
