# SPDX-License-Identifier: GPL-2.0
"""QEMU's pseries machine with POWER10 CPUs, under a hypervisor that has counters."""

from .. import sources
from ..machine import Key, Machine, Settings

DEVICE = "gpci"
NUMBER = "(0x[0-9a-fA-F]{1,16}|0|[1-9][0-9]{0,18})"


def _choice(name: str, text: str, *values: str) -> Key:
    return Key(f"gpci.{name}", text, values, name, DEVICE)


def _number(name: str, text: str, default: int, least: int, most: int) -> Key:
    return Key(f"gpci.{name}", text, (str(default),), name, DEVICE, range(least, most + 1))


KEYS = (
    Key("cpu", "the cores; the topology files need POWER10", ("power10", "power9")),
    _choice("fail", "how the hypercall fails; with authority, request 0x40 still works",
            "none", "authority", "hardware", "function", "unavailable", "privilege", "parameter"),
    _choice("reply", "how replies other than 0x40's are malformed",
            "good", "empty", "stuck", "single", "overcount", "sizeless", "random"),
    _choice("version", "the firmware's counter_info_version", "8", "6"),
    _choice("ga", "requests 0x10 to 0x60 are available", "on", "off"),
    _choice("expanded", "requests 0x70 to 0x100 are available", "on", "off"),
    _choice("lab", "the laboratory requests are available, up to version 6", "off", "on"),
    _choice("privileged", "units other than the caller's own may be read", "on", "off"),
    _number("processors", "physical processors, from 0", 16, 1, 4096),
    _number("chips", "chips, from 0", 16, 1, 4096),
    _number("domains", "affinity domains, from 0", 4, 1, 4096),
    _number("partitions", "partitions, from 1", 4, 1, 4096),
    _number("vcpus", "virtual processors of each partition, from 0", 2, 1, 4096),
    _number("spread", "affinity domains of each partition", 2, 0, 144),
    _number("absent", "a number that no processor, chip, domain or partition has", 65535, 0, 65535),
    _number("processor", "the physical processor that the caller is on", 0, 0, 4095),
    _number("uptime", "seconds for which the machine had counted when the guest started",
            1000000, 0, 10 ** 9),
    _number("next-uptime", "the uptime of the machine that a migration goes to", 5000, 0, 10 ** 9),
    _choice("next-version", "the version of that machine", "8", "6"),
    Key("gpci.value", "REQUEST:UNIT:OFFSET:VALUE sets a field, and none undoes all that",
        ("none",), "value", DEVICE, pattern=":".join([NUMBER] * 4)),
    Key("gpci.calls", "hypercalls so far", property="calls", device=DEVICE),
    Key("gpci.writes", "requests so far to write MMCRH", property="writes", device=DEVICE),
)


def _qemu_arguments(settings: Settings) -> list[str]:
    # QEMU's source package has no firmware, not even this stub.
    firmware = sources.packages("qemu-data", ["qemu-system-data"]) / "tree/usr/share/qemu"
    # The emulator has none of these mitigations, and would say so at every start.
    board = "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off"
    options = [f"{key.property}={settings[key.name]}" for key in KEYS if key.device and key.values]
    return ["-machine", board, "-cpu", settings["cpu"], "-L", str(firmware),
            # Any variable makes QEMU format the NVRAM, which Linux would find corrupt.
            "-prom-env", "auto-boot?=true",
            "-device", ",".join([f"spapr-gpci,id={DEVICE}", *options])]


MACHINE = Machine(name="ppc64le", debian_arch="ppc64el", triplet="powerpc64le-linux-gnu",
                  kernel_arch="powerpc", image="vmlinux", peer=sources.linux,
                  qemu_target="ppc64", max_cpus=8, keys=KEYS, qemu_arguments=_qemu_arguments,
                  kernel_arguments=lambda _: ["console=hvc0"],
                  # Not every mirror has all of Debian 13 for this architecture.
                  suite="bookworm", unbooted_variants=("big-endian",))
