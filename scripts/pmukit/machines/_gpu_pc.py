# SPDX-License-Identifier: GPL-2.0
"""The GPU of the machine arm64 that runs waves, with the registers of an AMD gfx9."""

from ..machine import Key, Settings

DEVICE = "pc"


def _fixed(name: str, text: str, default: int, most: int) -> Key:
    return Key(f"pc.{name}", text, (str(default),), numbers=range(1, most + 1))


def _number(name: str, text: str, default: int = 0, least: int = 0, most: int = 100) -> Key:
    return Key(f"pc.{name}", text, (str(default),), name, DEVICE, range(least, most + 1))


def _switch(name: str, text: str) -> Key:
    return Key(f"pc.{name}", text, ("off", "on"), name, DEVICE)


def _count(name: str, text: str) -> Key:
    return Key(f"pc.{name}", text, property=name, device=DEVICE)


PRESENT = Key("pc.present", "the machine has the GPU that runs waves", ("on", "off"))
PROPERTIES = (
    _fixed("engines", "shader engines", 4, 8),
    _fixed("arrays", "shader arrays in each engine", 1, 2),
    _fixed("cus", "compute units in each array", 4, 16),
    _fixed("slots", "wave slots in each of a compute unit's four SIMDs", 8, 10),
    Key("pc.harvest", "each array lacks a different one of its compute units", ("off", "on")),
    Key("pc.trap-handler", "it has a trap handler that is safe for sampling", ("on", "off")),
    _number("vmids", "VMIDs for processes; more processes than that take turns", 13, 1, 13),
    _switch("graphics", "processes get the graphics VMIDs, which only the IH table maps"),
    _number("occupancy", "percent of slots that hold a wave while there is work", 90),
    _number("ownerless", "percent of waves that belong to no process"),
    _number("junk", "percent of reads of the SQ that give 0xBEBEBEEF"),
    _number("ones", "percent of reads of gfx9 registers that give all ones"),
    _number("slot-reuse", "percent of probes during which the wave leaves its slot"),
    _number("vmid-reuse", "percent of probes during which the VMID goes to another process"),
    _number("override", "percent of host traps that set an array's override bit"),
    _number("trap-ns", "how long a host trap is pending", 1000, most=10 ** 9),
    _number("handler-ns", "how long a wave is in the trap handler", 2000, most=10 ** 9),
    _switch("reset", "it is held in reset, which ends all waves"),
    _switch("vanished", "it is off the bus: reads give all ones, and all waves end"),
    _count("reads", "register reads so far"),
    _count("accesses", "register reads and writes so far"),
    _count("commands", "writes to SQ_CMD so far"),
    _count("handled", "host traps so far that reached a process's own handler"),
    _count("in-handler", "waves that are in a trap handler"),
    _count("flagged", "processes with work whose host-trap flag is set"),
    _count("selector", "the value of GRBM_GFX_INDEX"),
)
KEYS: tuple[Key, ...] = (PRESENT, *PROPERTIES)


def qemu_arguments(settings: Settings) -> list[str]:
    """Return the arguments that plug it in."""
    if settings[PRESENT.name] == "off":
        return []
    options = [f"{key.name.removeprefix('pc.')}={settings[key.name]}"
               for key in PROPERTIES if key.values]
    return ["-device", ",".join([f"gpu-pc,id={DEVICE}", *options])]
