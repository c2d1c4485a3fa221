# SPDX-License-Identifier: GPL-2.0
obj-y += gpu_pc_decode_test.o gpu_pc_session_test.o
