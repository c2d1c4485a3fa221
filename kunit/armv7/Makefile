# SPDX-License-Identifier: GPL-2.0
obj-y += armv7_cores_test.o armv7_increment_test.o armv7_period_test.o armv7_probe_test.o
