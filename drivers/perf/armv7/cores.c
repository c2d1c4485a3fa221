// SPDX-License-Identifier: GPL-2.0
/*
 * What differs between the Cortex-A cores. The meaning of each generic event
 * is ABI, shared with the driver in arm_v7_pmu.c.
 */
#include <linux/bitfield.h>

#include <asm/cputype.h>

#include "cores.h"
#include "regs.h"

/**
 * struct v7_generic - A core's code for one of perf's generic events
 * @type: PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE
 * @config: The event
 * @code: What counts it. No row needs 0, so that ends a table.
 */
struct v7_generic {
	u8 type;
	u32 config;
	u8 code;
};

#define HW(event, code)	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event, code }

#define CACHE(unit, op, result, code) {						\
	PERF_TYPE_HW_CACHE,							\
	PERF_COUNT_HW_CACHE_##unit | PERF_COUNT_HW_CACHE_OP_##op << 8 |		\
	PERF_COUNT_HW_CACHE_RESULT_##result << 16, code				\
}

/* What a core has unless its own table says otherwise */
static const struct v7_generic usual[] = {
	HW(CPU_CYCLES,			V7_EVENT_CYCLE_COUNTER),
	HW(INSTRUCTIONS,		0x08),
	HW(CACHE_REFERENCES,		0x04),
	HW(CACHE_MISSES,		0x03),
	HW(BRANCH_INSTRUCTIONS,		0x0c),
	HW(BRANCH_MISSES,		0x10),
	/* The common events do not tell reads from writes. */
	CACHE(L1D,  READ,  ACCESS,	0x04),	CACHE(L1D,  WRITE, ACCESS,	0x04),
	CACHE(L1D,  READ,  MISS,	0x03),	CACHE(L1D,  WRITE, MISS,	0x03),
	CACHE(DTLB, READ,  MISS,	0x05),	CACHE(DTLB, WRITE, MISS,	0x05),
	CACHE(ITLB, READ,  MISS,	0x02),	CACHE(ITLB, WRITE, MISS,	0x02),
	CACHE(BPU,  READ,  ACCESS,	0x12),	CACHE(BPU,  WRITE, ACCESS,	0x12),
	CACHE(BPU,  READ,  MISS,	0x10),	CACHE(BPU,  WRITE, MISS,	0x10),
	CACHE(L1I,  READ,  MISS,	0x01),
	{}
};

static const struct v7_generic a5_generic[] = {
	CACHE(L1I, READ,     ACCESS,	0x14),
	CACHE(L1I, PREFETCH, ACCESS,	0xc2),	CACHE(L1D, PREFETCH, ACCESS,	0xc2),
	CACHE(L1I, PREFETCH, MISS,	0xc3),	CACHE(L1D, PREFETCH, MISS,	0xc3),
	{}
};

static const struct v7_generic a7_generic[] = {
	HW(BUS_CYCLES,			0x1d),
	CACHE(L1I, READ, ACCESS,	0x14),
	CACHE(LL,  READ, ACCESS,	0x16),	CACHE(LL, WRITE, ACCESS,	0x16),
	CACHE(LL,  READ, MISS,		0x17),	CACHE(LL, WRITE, MISS,		0x17),
	{}
};

static const struct v7_generic a8_generic[] = {
	HW(STALLED_CYCLES_FRONTEND,	0x56),
	CACHE(L1I, READ, ACCESS,	0x50),
	CACHE(LL,  READ, ACCESS,	0x43),	CACHE(LL, WRITE, ACCESS,	0x43),
	CACHE(LL,  READ, MISS,		0x44),	CACHE(LL, WRITE, MISS,		0x44),
	{}
};

static const struct v7_generic a9_generic[] = {
	/* Counted as they leave the rename stage, so only approximate */
	HW(INSTRUCTIONS,		0x68),
	HW(STALLED_CYCLES_FRONTEND,	0x60),
	HW(STALLED_CYCLES_BACKEND,	0x66),
	{}
};

static const struct v7_generic a12_a17_generic[] = {
	HW(BRANCH_INSTRUCTIONS,		0x76),
	HW(BUS_CYCLES,			0x1d),
	CACHE(L1I,  READ, ACCESS,	0x14),
	CACHE(L1D,  READ, ACCESS,	0x40),	CACHE(L1D, WRITE, ACCESS,	0x41),
	CACHE(LL,   READ, ACCESS,	0x50),	CACHE(LL,  WRITE, ACCESS,	0x51),
	CACHE(LL,   READ, MISS,		0x17),	CACHE(LL,  WRITE, MISS,		0x17),
	CACHE(DTLB, PREFETCH, MISS,	0xe7),
	{}
};

static const struct v7_generic a15_generic[] = {
	HW(BRANCH_INSTRUCTIONS,		0x76),
	HW(BUS_CYCLES,			0x1d),
	CACHE(L1I,  READ, ACCESS,	0x14),
	CACHE(L1D,  READ, ACCESS,	0x40),	CACHE(L1D,  WRITE, ACCESS,	0x41),
	CACHE(L1D,  READ, MISS,		0x42),	CACHE(L1D,  WRITE, MISS,	0x43),
	CACHE(LL,   READ, ACCESS,	0x50),	CACHE(LL,   WRITE, ACCESS,	0x51),
	CACHE(LL,   READ, MISS,		0x52),	CACHE(LL,   WRITE, MISS,	0x53),
	CACHE(DTLB, READ, MISS,		0x4c),	CACHE(DTLB, WRITE, MISS,	0x4d),
	{}
};

#define LAST_OF_PMUV1	0x12
#define LAST_OF_PMUV2	0x1d

static const struct v7_core a5 = {
	.name = "armv7_cortex_a5",
	.part = ARM_CPU_PART_CORTEX_A5,
	.last_common = LAST_OF_PMUV1,
	.generic = a5_generic,
};

static const struct v7_core a7 = {
	.name = "armv7_cortex_a7",
	.part = ARM_CPU_PART_CORTEX_A7,
	.last_common = LAST_OF_PMUV2,
	.absent = GENMASK(0x1c, 0x1a),
	.generic = a7_generic,
};

static const struct v7_core a8 = {
	.name = "armv7_cortex_a8",
	.part = ARM_CPU_PART_CORTEX_A8,
	.last_common = LAST_OF_PMUV1,
	.unfiltered = true,
	.generic = a8_generic,
};

static const struct v7_core a9 = {
	.name = "armv7_cortex_a9",
	.part = ARM_CPU_PART_CORTEX_A9,
	.last_common = LAST_OF_PMUV1,
	.absent = BIT(0x08) | BIT(0x0e),
	.unfiltered = true,
	.generic = a9_generic,
};

/* The A12 probably lacks the events that the A17 lacks, but no document says so. */
static const struct v7_core a12 = {
	.name = "armv7_cortex_a12",
	.part = ARM_CPU_PART_CORTEX_A12,
	.last_common = LAST_OF_PMUV2,
	.generic = a12_a17_generic,
};

static const struct v7_core a15 = {
	.name = "armv7_cortex_a15",
	.part = ARM_CPU_PART_CORTEX_A15,
	.last_common = LAST_OF_PMUV2,
	.absent = GENMASK(0x07, 0x06) | GENMASK(0x0f, 0x0c),
	.generic = a15_generic,
};

static const struct v7_core a17 = {
	.name = "armv7_cortex_a17",
	.part = ARM_CPU_PART_CORTEX_A17,
	.last_common = LAST_OF_PMUV2,
	.absent = BIT(0x00) | GENMASK(0x07, 0x06) | GENMASK(0x0f, 0x0c) | BIT(0x1a),
	.generic = a12_a17_generic,
};

/* A node that has several of these gets the one that it lists first. */
const struct of_device_id v7_compatibles[] = {
	{ .compatible = "arm,cortex-a5-pmu", .data = &a5 },
	{ .compatible = "arm,cortex-a7-pmu", .data = &a7 },
	{ .compatible = "arm,cortex-a8-pmu", .data = &a8 },
	{ .compatible = "arm,cortex-a9-pmu", .data = &a9 },
	{ .compatible = "arm,cortex-a12-pmu", .data = &a12 },
	{ .compatible = "arm,cortex-a15-pmu", .data = &a15 },
	{ .compatible = "arm,cortex-a17-pmu", .data = &a17 },
	{}
};

static u8 v7_find_generic(const struct v7_generic *row, u32 type, u32 config)
{
	while (row->code && (row->type != type || row->config != config))
		row++;
	return row->code;
}

/**
 * v7_core_map() - Find the code of a generic event
 * @core: The kind of core
 * @type: PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE
 * @config: The event
 *
 * Return: The code; -ENOENT if the core has none; -EINVAL if there is no such event.
 */
int v7_core_map(const struct v7_core *core, u32 type, u64 config)
{
	if (type == PERF_TYPE_HW_CACHE) {
		config &= GENMASK(23, 0);
		if ((u8)config >= PERF_COUNT_HW_CACHE_MAX ||
		    (u8)(config >> 8) >= PERF_COUNT_HW_CACHE_OP_MAX ||
		    (u8)(config >> 16) >= PERF_COUNT_HW_CACHE_RESULT_MAX)
			return -EINVAL;
	} else if (config >= PERF_COUNT_HW_MAX) {
		return -EINVAL;
	}
	return v7_find_generic(core->generic, type, config) ?:
	       v7_find_generic(usual, type, config) ?: -ENOENT;
}

/**
 * v7_core_named_events() - Choose the common events for sysfs
 * @core: What the device tree says that the core is
 * @midr: What the core says that it is
 *
 * Vendors describe newer cores as older ones, and those lack other events.
 *
 * Return: A mask with a bit for each code.
 */
u32 v7_core_named_events(const struct v7_core *core, u32 midr)
{
	u32 named = GENMASK(core->last_common, 0);

	return (midr & ARM_CPU_PART_MASK) == core->part ? named & ~core->absent : named;
}

/**
 * v7_core_has_filters() - Tell whether events can be limited to user or kernel mode
 * @core: The kind of core
 * @id_dfr0: Its ID_DFR0
 *
 * Return: True for PMUv2 and later.
 */
bool v7_core_has_filters(const struct v7_core *core, u32 id_dfr0)
{
	u32 version = FIELD_GET(V7_ID_DFR0_PERFMON, id_dfr0);

	/* All ones stands for a PMU that is not the architecture's. */
	return !core->unfiltered && version >= 2 && version != FIELD_MAX(V7_ID_DFR0_PERFMON);
}
