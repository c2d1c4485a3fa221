# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_GPU_CTXSW_PMU) += fecs/

obj-y += device.o event.o filter.o sample.o
obj-$(CONFIG_GPU_PMU_KUNIT_TEST) += tests/

obj-$(CONFIG_GPU_PC_PMU) += pc/
