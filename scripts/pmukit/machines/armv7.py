# SPDX-License-Identifier: GPL-2.0
"""QEMU's virt board with a GICv2, 32-bit CPUs, and the PMU wirings of real boards."""

from ..machine import Key, Machine, Settings

MODELS = ("cortex-a7", "cortex-a15")
KEYS = (
    Key("cpu", "the cores; with two clusters, those of the first", MODELS),
    Key("clusters", "with 2, the upper half of the CPUs are of the other model", ("1", "2")),
    Key("idle", "whether the idle state loses the CPU's registers", ("wfi", "powerdown")),
    Key("pmu.irq", "the overflow interrupt: working, not described, described wrongly, "
        "one for all CPUs, or that one with only the first CPU listed",
        ("ok", "none", "dead", "shared", "first")),
    Key("pmu.wfi", "whether the counters run on while the CPU waits; on silicon they stop",
        ("runs", "stops")),
    Key("pmu.version", "PMUv1 has no mode filters, and is described as a Cortex-A8's",
        ("2", "1")),
    Key("pmu.compatible", "the core that the device tree takes the first PMU for",
        ("auto", "a5", "a7", "a8", "a9", "a12", "a15", "a17")),
    Key("pmu.secure", "Secure state keeps the event counters from counting",
        ("off", "on"), "pmu-secure"),
    Key("pmu.sder", "the device tree has secure-reg-access; needs pmu.secure=on", ("off", "on")),
    Key("pmu.suniden", "with pmu.secure=on, a boot loader has let the first CPU count in user mode",
        ("off", "on")),
    Key("pmu.muted", "the interrupt does not leave the core", ("off", "on"), "pmu-muted"),
    Key("pmu.lossy", "event counters wrap without a flag, as on some Cortex-A9s",
        ("off", "on"), "pmu-lossy"),
    Key("pmu.accesses", "accesses to the PMU's CP15 registers so far, on all CPUs",
        property="pmu-accesses"),
    Key("pmu.barriers", "ISB instructions so far, on all CPUs", property="pmu-barriers"),
    Key("pmu.type0", "PMXEVTYPER of counter 0; of use with one CPU", property="pmu-type0"),
)


def _qemu_arguments(settings: Settings) -> list[str]:
    v1 = settings["pmu.version"] == "1"
    core = settings["pmu.compatible"]
    board = ["virt", "highmem=off", "gic-version=2", f"pmu-irq={settings['pmu.irq']}",
             f"pmu-sder={settings['pmu.sder']}"]
    if core != "auto" or v1:
        board.append(f"pmu-compatible=arm,,cortex-{'a8' if core == 'auto' else core}-pmu")
    if settings["clusters"] == "2":
        board.append(f"second-cluster={MODELS[settings['cpu'] == MODELS[0]]}")
    if settings["idle"] == "powerdown":
        board.append("idle-powerdown=on")

    arguments = ["-machine", ",".join(board), "-cpu", settings["cpu"]]
    # Unlike the options of -cpu, these reach both clusters.
    for name in "secure", "suniden", "muted", "lossy":
        arguments += ["-global", f"arm-cpu.pmu-{name}={settings['pmu.' + name]}"]
    for name, on in ("v1", v1), ("wfi-stops", settings["pmu.wfi"] == "stops"):
        arguments += ["-global", f"arm-cpu.pmu-{name}={'on' if on else 'off'}"]
    return arguments


MACHINE = Machine(name="armv7", debian_arch="armhf", debian_flavour="armmp",
                  triplet="arm-linux-gnueabihf",
                  kernel_arch="arm", image="arch/arm/boot/zImage",
                  image_magic=rb".{36}\x18\x28\x6f\x01",
                  qemu_target="aarch64", max_cpus=8, keys=KEYS, qemu_arguments=_qemu_arguments,
                  kernel_arguments=lambda _: ["console=ttyAMA0"],
                  # Our kernels have no highmem, and would leave any more unused.
                  max_memory=1760)
