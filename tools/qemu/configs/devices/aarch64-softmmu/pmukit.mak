# SPDX-License-Identifier: GPL-2.0-or-later
# The devices that scripts/vm uses, and no others: they are most of the build time.
CONFIG_ARM_VIRT=y
CONFIG_VIRTIO_9P=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_SERIAL=y
CONFIG_GPU_CTXSW=y
CONFIG_GPU_PC=y
CONFIG_GP10B=y
