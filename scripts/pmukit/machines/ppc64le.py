# SPDX-License-Identifier: GPL-2.0
"""QEMU's pseries machine with POWER10 CPUs, under a hypervisor that has counters."""

from .. import sources
from ..machine import Device, Key, Machine, Settings

GPCI = Device("gpci", "gpci")
NUMBER = "(0x[0-9a-fA-F]{1,16}|0|[1-9][0-9]{0,18})"

PROPERTIES = (
    GPCI.choice("fail", "how the hypercall fails; with authority, request 0x40 still works",
                "none", "authority", "hardware", "function", "unavailable", "privilege",
                "parameter"),
    GPCI.choice("reply", "how replies other than 0x40's are malformed",
                "good", "empty", "stuck", "single", "overcount", "sizeless", "random", "sparse"),
    GPCI.choice("caps", "the reply to 0x40: right, without its count and size, or called partial",
                "good", "bare", "partial"),
    GPCI.choice("draft", "requests 0x91, 0x95 and 0xC0: as drafted, absent, or laid out otherwise",
                "same", "absent", "moved"),
    GPCI.choice("version", "the firmware's counter_info_version", "8", "6"),
    GPCI.choice("ga", "requests 0x10 to 0x60 are available", "on", "off"),
    GPCI.choice("expanded", "requests 0x70 to 0x100 are available", "on", "off"),
    GPCI.choice("lab", "the laboratory requests are available, up to version 6", "off", "on"),
    GPCI.choice("privileged", "units other than the caller's own may be read", "on", "off"),
    GPCI.number("processors", "physical processors, from 0", 16, 1, 4096),
    GPCI.number("chips", "chips, from 0", 16, 1, 4096),
    GPCI.number("domains", "affinity domains, from 0", 4, 1, 4096),
    GPCI.number("partitions", "partitions, from 1", 4, 1, 4096),
    GPCI.number("vcpus", "virtual processors of each partition, from 0", 2, 1, 4096),
    GPCI.number("spread", "affinity domains of each partition", 2, 0, 144),
    GPCI.number("absent", "a number that no processor, chip, domain or partition has",
                65535, 0, 65535),
    GPCI.number("processor", "the physical processor that the caller is on", 0, 0, 4095),
    GPCI.number("uptime", "seconds for which the machine had counted when the guest started",
                1000000, 0, 10 ** 9),
    GPCI.number("next-uptime", "the uptime of the machine that a migration goes to",
                5000, 0, 10 ** 9),
    GPCI.choice("next-version", "the version of that machine", "8", "6"),
    Key("gpci.value", "REQUEST:UNIT:OFFSET:VALUE sets a field, and none undoes all that",
        ("none",), "value", GPCI.id, pattern=":".join([NUMBER] * 4)),
    GPCI.count("calls", "hypercalls so far"),
    GPCI.count("writes", "requests so far to write MMCRH"),
)
KEYS = (Key("cpu", "the cores; the topology files need POWER10", ("power10", "power9")),
        *PROPERTIES)


def _qemu_arguments(settings: Settings) -> list[str]:
    # QEMU's source package has no firmware, not even this stub.
    firmware = sources.packages("qemu-data", ["qemu-system-data"]) / "tree/usr/share/qemu"
    # The emulator has none of these mitigations, and would say so at every start.
    board = "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off"
    return ["-machine", board, "-cpu", settings["cpu"], "-L", str(firmware),
            # Any variable makes QEMU format the NVRAM, which Linux would find corrupt.
            "-prom-env", "auto-boot?=true",
            "-device", f"spapr-gpci,id={GPCI.id},{GPCI.options(PROPERTIES, settings)}"]


MACHINE = Machine(name="ppc64le", debian_arch="ppc64el", debian_flavour="powerpc64le",
                  triplet="powerpc64le-linux-gnu",
                  kernel_arch="powerpc", image="vmlinux",
                  # A little-endian, 64-bit ELF file for PowerPC
                  image_magic=rb"\x7fELF\x02\x01.{12}\x15\x00",
                  qemu_target="ppc64", max_cpus=8, keys=KEYS, qemu_arguments=_qemu_arguments,
                  kernel_arguments=lambda _: ["console=hvc0"],
                  # Not every mirror has all of Debian 13 for this architecture.
                  suite="bookworm", unbooted_variants=("big-endian",))
