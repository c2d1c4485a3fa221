# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_QEMU_GPU_PC) += qemu-gpu-pc.o
qemu-gpu-pc-y := device.o file.o
