# SPDX-License-Identifier: GPL-2.0
obj-y += fecs_record_test.o fecs_ring_test.o fecs_time_test.o
