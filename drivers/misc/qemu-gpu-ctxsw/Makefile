# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_QEMU_GPU_CTXSW) += qemu-gpu-ctxsw.o
qemu-gpu-ctxsw-y := context.o device.o
