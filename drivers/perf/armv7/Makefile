# SPDX-License-Identifier: GPL-2.0
obj-y += cores.o counters.o emulate.o event.o increment.o irq.o poll.o power.o probe.o \
	 sample.o selftest.o switch.o sysfs.o user.o
