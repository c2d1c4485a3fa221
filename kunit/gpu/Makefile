# SPDX-License-Identifier: GPL-2.0
obj-y += gpu_rate_test.o
