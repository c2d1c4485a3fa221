# SPDX-License-Identifier: GPL-2.0
obj-y += account.o clock.o debugfs.o host.o pmu.o poll.o record.o ring.o
obj-$(CONFIG_GPU_PMU_KUNIT_TEST) += tests/
