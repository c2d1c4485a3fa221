# SPDX-License-Identifier: GPL-2.0
obj-y += decode.o pmu.o sampler.o schedule.o session.o sysfs.o wave_read.o
obj-y += layouts/
obj-$(CONFIG_GPU_PC_PMU_HOST_TRAP) += host_trap.o
obj-$(CONFIG_GPU_PMU_KUNIT_TEST) += tests/
