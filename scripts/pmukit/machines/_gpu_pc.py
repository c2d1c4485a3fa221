# SPDX-License-Identifier: GPL-2.0
"""The GPU that runs waves: a small test device with AMD's registers, or an MI210."""

from .. import firmware
from ..machine import Device, Key, Settings

GPU = Device("pc", "pc")
# In the order of the test device's numbers
GENERATIONS = ("gfx9", "gfx9.4.3", "gfx10.3", "gfx11", "gfx12")
# The model has no security processor, power controller or video engines. So amdgpu has to load
# the firmware itself, and use only its first five blocks.
AMDGPU_ARGUMENTS = ["amdgpu.fw_load_type=0", "amdgpu.ip_block_mask=0x1f", "amdgpu.ras_enable=0",
                    firmware.KERNEL_ARGUMENT]


def _fixed(name: str, text: str, default: int, most: int) -> Key:
    return Key(f"pc.{name}", text, (str(default),), numbers=range(1, most + 1))


def _percent(name: str, text: str, default: int = 0) -> Key:
    return GPU.number(name, f"percent of {text}", default, 0, 100)


PRESENT = Key("pc.present", "the machine has the GPU that runs waves", ("on", "off"))
DRIVER = Key("pc.driver", "it is the test device, or an MI210 for Linux's own driver",
             ("test", "amdgpu"))
GENERATION = Key("pc.generation", "whose registers the test device has", GENERATIONS)
TEST_PROPERTIES = (
    _fixed("dies", "dies of the test device; more than one needs gfx9.4.3", 1, 8),
    _fixed("engines", "its shader engines on each die", 4, 8),
    _fixed("arrays", "its shader arrays in each engine", 1, 2),
    _fixed("cus", "its compute units in each array", 4, 16),
    _fixed("slots", "its wave slots in each of a compute unit's four SIMDs", 8, 16),
    Key("pc.harvest", "each of its arrays lacks a different compute unit", ("off", "on")),
    GPU.choice("graphics", "its processes get the graphics VMIDs, which only the IH table maps",
               "off", "on"),
    GPU.choice("reset", "it is held in reset, which ends all waves", "off", "on"),
)
MI210_PROPERTIES = (
    _percent("override", "the MI210's host traps that set an array's override bit"),
    GPU.number("trap-ns", "how long a host trap is pending", 1000, 0, 10 ** 9),
    GPU.number("handler-ns", "how long a wave is in the trap handler", 2000, 0, 10 ** 9),
    GPU.count("handled", "host traps so far that reached a process's own handler"),
    GPU.count("unprepared", "host traps so far that hit a process without one"),
    GPU.count("in-handler", "waves that are in a trap handler"),
    GPU.count("misdirected", "writes so far that were meant for all compute units, and missed"),
    GPU.count("faults", "accesses so far to memory that is not mapped"),
)
PROPERTIES = (
    GPU.number("vmids", "VMIDs for processes; more processes than that take turns", 13, 1, 13),
    _percent("occupancy", "slots that hold a wave while there is work", 90),
    _percent("ownerless", "waves that belong to no process"),
    _percent("junk", "reads of the SQ that give 0xBEBEBEEF"),
    _percent("ones", "reads of the wave registers that give all ones"),
    _percent("slot-reuse", "probes during which the wave leaves its slot"),
    _percent("vmid-reuse", "probes during which the VMID goes to another process"),
    GPU.choice("vanish", "it is off the bus: reads give all ones, and all waves end", "off", "on"),
    GPU.count("units", "its compute units"),
    GPU.count("reads", "register reads so far"),
    GPU.count("accesses", "register reads and writes so far"),
    GPU.count("commands", "host traps sent so far"),
    GPU.count("selector", "the value of GRBM_GFX_INDEX"),
)
KEYS: tuple[Key, ...] = (PRESENT, DRIVER, *PROPERTIES, GENERATION, *TEST_PROPERTIES,
                         *MI210_PROPERTIES)


def _is_mi210(settings: Settings) -> bool:
    return settings[DRIVER.name] == "amdgpu"


def qemu_arguments(settings: Settings) -> list[str]:
    """Return the arguments that plug it in."""
    DRIVER.exclude((GENERATION, *TEST_PROPERTIES) if _is_mi210(settings) else MI210_PROPERTIES,
                   settings)
    if settings[PRESENT.name] == "off":
        return []

    if _is_mi210(settings):
        device = f"mi210,{GPU.options(MI210_PROPERTIES, settings)}"
    else:
        device = (f"gpu-pc,generation={GENERATIONS.index(settings[GENERATION.name])},"
                  f"{GPU.options(TEST_PROPERTIES, settings)}")
    return ["-device", f"{device},id={GPU.id},{GPU.options(PROPERTIES, settings)}"]


def kernel_arguments(settings: Settings) -> list[str]:
    """Return what its driver needs on the kernel's command line."""
    return AMDGPU_ARGUMENTS if _is_mi210(settings) else []


def kernel_additions(settings: Settings) -> list[str]:
    """Return the fragments that build its driver."""
    return ["amdgpu"] if _is_mi210(settings) else []
