# SPDX-License-Identifier: GPL-2.0
obj-y += brbe_filter_test.o
obj-y += brbe_record_test.o
