# SPDX-License-Identifier: GPL-2.0
"""The GPU of the machine arm64 that runs waves, with the registers of an AMD gfx9."""

from ..machine import Device, Key, Settings

GPU = Device("pc", "pc")


def _fixed(name: str, text: str, default: int, most: int) -> Key:
    return Key(f"pc.{name}", text, (str(default),), numbers=range(1, most + 1))


def _percent(name: str, text: str, default: int = 0) -> Key:
    return GPU.number(name, f"percent of {text}", default, 0, 100)


PRESENT = Key("pc.present", "the machine has the GPU that runs waves", ("on", "off"))
PROPERTIES = (
    _fixed("engines", "shader engines", 4, 8),
    _fixed("arrays", "shader arrays in each engine", 1, 2),
    _fixed("cus", "compute units in each array", 4, 16),
    _fixed("slots", "wave slots in each of a compute unit's four SIMDs", 8, 10),
    Key("pc.harvest", "each array lacks a different one of its compute units", ("off", "on")),
    Key("pc.trap-handler", "it has a trap handler that is safe for sampling", ("on", "off")),
    GPU.number("vmids", "VMIDs for processes; more processes than that take turns", 13, 1, 13),
    GPU.choice("graphics", "processes get the graphics VMIDs, which only the IH table maps",
               "off", "on"),
    _percent("occupancy", "slots that hold a wave while there is work", 90),
    _percent("ownerless", "waves that belong to no process"),
    _percent("junk", "reads of the SQ that give 0xBEBEBEEF"),
    _percent("ones", "reads of gfx9 registers that give all ones"),
    _percent("slot-reuse", "probes during which the wave leaves its slot"),
    _percent("vmid-reuse", "probes during which the VMID goes to another process"),
    _percent("override", "host traps that set an array's override bit"),
    GPU.number("trap-ns", "how long a host trap is pending", 1000, 0, 10 ** 9),
    GPU.number("handler-ns", "how long a wave is in the trap handler", 2000, 0, 10 ** 9),
    GPU.choice("reset", "it is held in reset, which ends all waves", "off", "on"),
    GPU.choice("vanish", "it is off the bus: reads give all ones, and all waves end", "off", "on"),
    GPU.count("reads", "register reads so far"),
    GPU.count("accesses", "register reads and writes so far"),
    GPU.count("commands", "writes to SQ_CMD so far"),
    GPU.count("handled", "host traps so far that reached a process's own handler"),
    GPU.count("in-handler", "waves that are in a trap handler"),
    GPU.count("flagged", "processes with work whose host-trap flag is set"),
    GPU.count("selector", "the value of GRBM_GFX_INDEX"),
)
KEYS: tuple[Key, ...] = (PRESENT, *PROPERTIES)


def qemu_arguments(settings: Settings) -> list[str]:
    """Return the arguments that plug it in."""
    if settings[PRESENT.name] == "off":
        return []
    return ["-device", f"gpu-pc,id={GPU.id},{GPU.options(PROPERTIES, settings)}"]
