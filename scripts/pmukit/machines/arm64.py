# SPDX-License-Identifier: GPL-2.0
"""QEMU's virt board with a GICv3 and CPUs that have BRBE."""

from .. import sources
from ..machine import Key, Machine, Settings
from . import _gpu_ctxsw, _gpu_pc

BOOT = Key("boot", "straight into Linux with a device tree, or through EDK2 with ACPI",
           ("direct", "uefi"))
IDLE = Key("idle", "whether the idle state loses the CPU's registers", ("wfi", "powerdown"))
EL3 = Key("brbe.el3", "firmware at EL3: none, one that allows BRBE, or one that traps it",
          ("none", "allows", "traps"))
KEYS = (
    Key("brbe.records", "size of the branch record buffer; 0 is a CPU without BRBE",
        ("64", "32", "16", "8", "0")),
    Key("brbe.cpus", "which CPUs have BRBE", ("all", "first")),
    Key("brbe.isb", "ISB leaves a branch record", ("off", "on"), "brbe-isb"),
    Key("brbe.delay", "BANK and PAUSED writes wait for the next ISB or exception",
        ("off", "on"), "brbe-delay"),
    EL3,
    Key("brbe.accesses", "BRBE register accesses and instructions so far, on all CPUs",
        property="brbe-accesses"),
    Key("kvm.hfgitr", "HFGITR_EL2 when a KVM guest was last entered; of use with one CPU",
        property="guest-hfgitr"),
    Key("el", "where Linux runs: EL1 alone, EL2, or EL1 under KVM (plain or protected)",
        ("el1", "vhe", "nvhe", "protected")),
    IDLE,
    BOOT,
    Key("pmu.nmi", "the PMU interrupt is a pseudo-NMI", ("off", "on")),
    *_gpu_ctxsw.KEYS,
    *_gpu_ctxsw.GP10B_KEYS,
    *_gpu_pc.KEYS,
)


def _firmware_arguments(settings: Settings) -> list[str]:
    if settings[BOOT.name] == "direct":
        return []
    # Only the device tree describes the first two, and EDK2 does not start at EL3.
    BOOT.exclude((IDLE, _gpu_ctxsw.DRIVER, EL3), settings)
    edk2 = sources.packages("edk2", ["qemu-efi-aarch64"])
    return ["-bios", str(edk2 / "tree/usr/share/qemu-efi-aarch64/QEMU_EFI.fd")]


def _qemu_arguments(settings: Settings) -> list[str]:
    board = ["virt", "gic-version=3"]
    if settings["el"] != "el1":
        board.append("virtualization=on")
    if settings["brbe.el3"] != "none":
        board.append("secure=on")
    if settings["idle"] == "powerdown":
        board.append("idle-powerdown=on")
    # The architected pointer authentication algorithm is very slow to emulate.
    cpu = ["max", "pauth-impdef=on", f"brbe-records={settings['brbe.records']}",
           f"brbe-isb={settings['brbe.isb']}", f"brbe-delay={settings['brbe.delay']}"]
    if settings["brbe.cpus"] == "first":
        cpu.append("brbe-cpus=1")
    if settings["brbe.el3"] == "traps":
        cpu.append("brbe-sbrbe=0")
    return ["-machine", ",".join(board), "-cpu", ",".join(cpu), *_firmware_arguments(settings),
            *_gpu_ctxsw.qemu_arguments(settings), *_gpu_pc.qemu_arguments(settings)]


def _kernel_arguments(settings: Settings) -> list[str]:
    arguments = ["console=ttyAMA0", *_gpu_ctxsw.kernel_arguments(settings),
                 *_gpu_pc.kernel_arguments(settings)]
    if settings["el"] in ("nvhe", "protected"):
        arguments.append(f"kvm-arm.mode={settings['el']}")
    if settings["pmu.nmi"] == "on":
        arguments.append("irqchip.gicv3_pseudo_nmi=1")
    return arguments


def _kernel_additions(settings: Settings) -> list[str]:
    return [*_gpu_ctxsw.kernel_additions(settings), *_gpu_pc.kernel_additions(settings),
            *(["uefi"] if settings[BOOT.name] == "uefi" else [])]


MACHINE = Machine(name="arm64", debian_arch="arm64", debian_flavour="arm64",
                  triplet="aarch64-linux-gnu",
                  kernel_arch="arm64", image="arch/arm64/boot/Image", peer=sources.MAINLINE,
                  # Image, Image.gz or vmlinuz.efi
                  image_magic=rb"(gzip)?.{56}ARMd|MZ..zimg",
                  qemu_target="aarch64", max_cpus=8, keys=KEYS,
                  qemu_arguments=_qemu_arguments, kernel_arguments=_kernel_arguments,
                  kernel_additions=_kernel_additions, stock_warnings=_gpu_ctxsw.stock_warnings,
                  unbooted_variants=("gpu-hosts",))
