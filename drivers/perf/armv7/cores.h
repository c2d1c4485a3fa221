/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs between the Cortex-A cores, and decisions that follow from it
 */
#ifndef ARMV7_CORES_H
#define ARMV7_CORES_H

#include <linux/mod_devicetable.h>
#include <linux/perf_event.h>

struct v7_generic;

/**
 * struct v7_core - A kind of core
 * @name: The PMU's name
 * @part: MIDR's implementer and part number
 * @last_common: The highest common event that is named in sysfs
 * @absent: Common events that the core's manual confirms it to lack
 * @unfiltered: The core has no mode filters, whatever ID_DFR0 may say
 * @generic: Its codes for perf's generic events, where they are not the usual
 */
struct v7_core {
	const char *name;
	u32 part;
	u8 last_common;
	u32 absent;
	bool unfiltered;
	const struct v7_generic *generic;
};

extern const struct of_device_id v7_compatibles[];

int v7_core_map(const struct v7_core *core, u32 type, u64 config);
u32 v7_core_named_events(const struct v7_core *core, u32 midr);
bool v7_core_has_filters(const struct v7_core *core, u32 id_dfr0);

#endif
