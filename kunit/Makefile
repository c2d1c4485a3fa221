# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_ARM64_BRBE_KUNIT_TEST) += brbe_filter_test.o brbe_record_test.o
obj-$(CONFIG_ARM_V7_CORTEX_PMU_KUNIT_TEST) += armv7_cores_test.o armv7_increment_test.o \
	armv7_period_test.o armv7_probe_test.o
obj-$(CONFIG_HV_GPCI_PMU_KUNIT_TEST) += hv_gpci_reply_test.o

ifdef CONFIG_GPU_PMU_KUNIT_TEST
obj-y += gpu_rate_test.o
obj-$(CONFIG_GPU_CTXSW_PMU) += fecs_record_test.o fecs_ring_test.o fecs_time_test.o
obj-$(CONFIG_GPU_PC_PMU) += gpu_pc_decode_test.o gpu_pc_session_test.o
endif
