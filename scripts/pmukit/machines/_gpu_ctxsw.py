# SPDX-License-Identifier: GPL-2.0
"""The GPU that switches contexts: a small test device with NVIDIA's registers, or a GP10B."""

from .. import firmware
from ..machine import Device, Key, Settings

GPU = Device("ctxsw", "ctxsw0")

COUNT = Key("ctxsw.gpus", "how many there are; hwctl reaches only the first", ("1", "2", "0"))
DRIVER = Key("ctxsw.driver", "it is the test device, or a GP10B for Linux's own driver",
             ("test", "nouveau"))
TEST_PROPERTIES = (
    GPU.number("records", "size of the ring, from the next bind", 8192, 64, 16384),
    GPU.choice("enable-bit", "the firmware has the enable bit, from the next bind", "off", "on"),
    GPU.choice("coherent", "the ring can be read without sleeping, from the next bind",
               "on", "off"),
    GPU.choice("autosleep", "the engine is off without contexts, from the next bind", "off", "on"),
)
GP10B_PROPERTIES = (
    GPU.count("l2-operations", "write-backs and invalidations of the GP10B's L2 cache so far"),
    GPU.count("unpowered", "accesses so far while its power domain was off"),
)
PROPERTIES = (
    GPU.choice("full", "what the firmware does when the ring is full", "drop", "overwrite"),
    GPU.number("timer", "PTIMER's input in Hz", 31250000, 10 ** 7, 10 ** 8),
    GPU.number("late", "nanoseconds by which records land after the write index", 0, 0, 10 ** 9),
    GPU.number("bad-at", "the record that is so many from now is bad", 0, 0, 2 ** 32 - 1),
    GPU.choice("bad-kind", "what is wrong with it", "magic", "missing", "future", "past", "order",
               "tag"),
    GPU.number("lose-writes", "so many writes of the read index have no effect", 0, 0, 2 ** 32 - 1),
    GPU.number("lose-reads", "one in so many reads of the indices or the loaded context fails",
               0, 0, 2 ** 32 - 1),
    GPU.number("flush-ns", "how long a flush of the GPU's writes takes", 0, 0, 10 ** 9),
    GPU.choice("stale", "a record's side without a context repeats an old pointer", "off", "on"),
    GPU.choice("silent", "the firmware writes no records", "off", "on"),
    GPU.choice("fault", "once: the engine hangs, or its mailboxes are reset without a word",
               "none", "hang", "mailboxes"),
    GPU.choice("vanish", "the device reads as all ones", "off", "on"),
    GPU.count("switches", "contexts loaded so far"),
    GPU.count("dropped", "records dropped or overwritten so far"),
    GPU.count("overflows", "times that this began"),
    GPU.count("unfinished", "records so far that a flush wrote in the middle of a switch"),
    GPU.count("accesses", "accesses to NVIDIA's registers so far"),
    GPU.count("misuses", "those made while it was off, or that it does not know"),
    GPU.count("index-accesses", "those made to the ring's two indices"),
)
# The GP10B is a platform device, which only arm64 can have.
KEYS = (COUNT, *TEST_PROPERTIES, *PROPERTIES)
GP10B_KEYS = (DRIVER, *GP10B_PROPERTIES)


def _is_gp10b(settings: Settings) -> bool:
    return settings.get(DRIVER.name) == "nouveau"


def qemu_arguments(settings: Settings) -> list[str]:
    """Return the arguments that plug it in."""
    if _is_gp10b(settings):
        DRIVER.exclude((COUNT, *TEST_PROPERTIES), settings)
        return ["-device", f"gp10b,id={GPU.id},{GPU.options(PROPERTIES, settings)}"]
    options = GPU.options((*TEST_PROPERTIES, *PROPERTIES), settings)
    return [word for number in range(int(settings[COUNT.name]))
            for word in ("-device", f"gpu-ctxsw,id=ctxsw{number},{options}")]


def kernel_arguments(settings: Settings) -> list[str]:
    """Return what its driver needs on the kernel's command line."""
    return [firmware.KERNEL_ARGUMENT] if _is_gp10b(settings) else []


def kernel_additions(settings: Settings) -> list[str]:
    """Return the fragments that build its driver."""
    return ["nouveau"] if _is_gp10b(settings) else []


def stock_warnings(settings: Settings) -> list[str]:
    """nouveau frees its spare page tables with BAR 2. A Tegra has none, so each unbind warns."""
    pattern = r"WARNING: .*/mmu/base\.c:\d+ .*nvkm_mmu_(dtor|ptc_fini)"
    return [pattern] if _is_gp10b(settings) else []
