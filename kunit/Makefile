# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_ARM64_BRBE_KUNIT_TEST) += brbe_filter_test.o brbe_record_test.o
