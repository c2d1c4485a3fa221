# SPDX-License-Identifier: GPL-2.0-or-later
# QEMU's own boards, for tools/testing/kernels/test_boards.py
CONFIG_ALLWINNER_H3=y
CONFIG_FSL_IMX7=y
CONFIG_RASPI=y
