# SPDX-License-Identifier: GPL-2.0
obj-y += cores.o counters.o cpu.o event.o increment.o irq.o poll.o power.o probe.o sample.o
obj-y += selftest.o switch.o sysfs.o topology.o
obj-$(CONFIG_ARM_V7_CORTEX_PMU_USER_ACCESS) += emulate.o user.o
obj-$(CONFIG_ARM_V7_CORTEX_PMU_KUNIT_TEST) += tests/
