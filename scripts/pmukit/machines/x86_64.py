# SPDX-License-Identifier: GPL-2.0
"""QEMU's q35 board, for the GPUs. Its CPUs have no counters."""

from .. import sources
from ..machine import Machine, Settings
from . import _gpu_ctxsw, _gpu_pc


def _qemu_arguments(settings: Settings) -> list[str]:
    # QEMU's source package has no firmware.
    share = sources.packages("pc-firmware", ["qemu-system-data", "seabios"]) / "tree/usr/share"
    return ["-machine", "q35,sata=off,smbus=off", "-cpu", "max",
            "-L", str(share / "qemu"), "-L", str(share / "seabios"),
            *_gpu_ctxsw.qemu_arguments(settings), *_gpu_pc.qemu_arguments(settings)]


def _kernel_arguments(settings: Settings) -> list[str]:
    # Linux would give up on the timers if the host were slow while it checks them.
    return ["console=ttyS0", "no_timer_check", "tsc=reliable", *_gpu_pc.kernel_arguments(settings)]


MACHINE = Machine(name="x86_64", debian_arch="amd64", debian_flavour="amd64",
                  triplet="x86_64-linux-gnu",
                  kernel_arch="x86_64", image="arch/x86/boot/bzImage",
                  image_magic=rb".{514}HdrS", qemu_target="x86_64", max_cpus=8,
                  keys=(*_gpu_ctxsw.KEYS, *_gpu_pc.KEYS), qemu_arguments=_qemu_arguments,
                  kernel_arguments=_kernel_arguments, kernel_additions=_gpu_pc.kernel_additions,
                  on_demand=True)
