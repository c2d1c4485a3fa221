# SPDX-License-Identifier: GPL-2.0
obj-y += catalogue.o count.o firmware.o pmu.o reply.o sysfs.o topology.o
obj-$(CONFIG_HV_GPCI_PMU_KUNIT_TEST) += tests/
