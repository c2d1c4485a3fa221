/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the hv_gpci driver share. pmu.c has the overview.
 */
#ifndef HV_GPCI_H
#define HV_GPCI_H

#include <linux/bits.h>
#include <linux/cleanup.h>
#include <linux/perf/backports.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "reply.h"

#define GPCI_CONFIG_REQUEST	GENMASK_ULL(31, 0)
#define GPCI_CONFIG_INDEX	GENMASK_ULL(63, 32)
#define GPCI_CONFIG1_SECONDARY	GENMASK_ULL(15, 0)
#define GPCI_CONFIG1_VERSION	GENMASK_ULL(23, 16)
#define GPCI_CONFIG1_LENGTH	GENMASK_ULL(31, 24)
#define GPCI_CONFIG1_OFFSET	GENMASK_ULL(63, 32)
/* This is not in config3, for which a perf older than 6.3 would reject the whole PMU. */
#define GPCI_CONFIG2_LEVEL	BIT_ULL(63)

/* Evaluate to an errno for perf_event_open(), and give the reason to dynamic debug. */
#define gpci_refuse(err, reason)	({ pr_debug("hv-gpci: " reason "\n"); err; })

/* gpci_call() returns this if there are more elements than fit. */
#define GPCI_PARTIAL		1

/**
 * struct gpci_capabilities - What the hypervisor offers to this partition
 * @version: Its counter_info_version
 * @privileged: This partition may read the counters of others
 * @ga: It has the generally available requests
 * @expanded: It has the expanded ones
 * @lab: It has the laboratory ones
 */
struct gpci_capabilities {
	u8 version;
	bool privileged, ga, expanded, lab;
};

struct gpci_source;

/**
 * struct gpci_counter - Our part of a perf event
 * @event: The event
 * @source: The hypercall that it shares with others
 * @offset: Where its field is in the reply
 * @length: The field's bytes
 * @is_level: Its count is the field's value, and not the field's growth
 * @wanted: The perf core has started it
 * @changed: In a CPU's list of those whose @wanted has not been applied yet
 * @running: In the list of those that are counting, or empty
 * @read_at: When it was last read, or tried, in jiffies
 * @seen: The newest of @source's replies that it has used
 * @last: The reading up to which its count is complete
 * @machine: How many migrations came before @last
 * @move: The move between CPUs during which it stopped, or 0
 * @cpu: The CPU on which it stopped
 * @opened: In the table of all open events
 * @opener: The process that opened it
 * @asked_cpu: The CPU that the process named
 * @given_cpu: The CPU on which the event was put instead
 */
struct gpci_counter {
	struct perf_event *event;
	struct gpci_source *source;
	u32 offset;
	u8 length;
	bool is_level, wanted;
	struct list_head changed, running;
	unsigned long read_at;
	u64 seen;
	struct gpci_reading last;
	unsigned int machine, move;
	int cpu;
	struct hlist_node opened;
	pid_t opener;
	int asked_cpu, given_cpu;
};

/* A buffer has to be in the linear mapping, which a per-CPU one may not be. */
static inline struct hv_gpci_request_buffer *gpci_buffer_alloc(void)
{
	return kzalloc(GPCI_BUFFER_SIZE, GFP_KERNEL);
}

/* count.c */
int gpci_counter_open(struct gpci_counter *counter, struct gpci_query query);
void gpci_counter_close(struct gpci_counter *counter);
void gpci_update_counter(struct gpci_counter *counter);
int gpci_update_group(struct perf_event *member);
void gpci_apply_changes(struct list_head *changed, unsigned int move);
void gpci_count_freeze(void);
void gpci_count_thaw(bool migrated);
u64 gpci_count_failures(void);
unsigned int gpci_count_poll_ms(void);
void gpci_count_set_poll_ms(unsigned int ms);

/* firmware.c */
int gpci_call(struct hv_gpci_request_buffer *buffer, const struct gpci_query *query, long *code);
void gpci_log_failure(const struct hv_gpci_request_buffer *reply, const struct gpci_query *query,
		      long code);
int gpci_probe_request(u32 request, u32 index);
int gpci_get_capabilities(struct gpci_capabilities *capabilities);
bool gpci_request_is_available(const struct gpci_request *request,
			       const struct gpci_capabilities *capabilities);

/* sysfs.c */
extern const struct attribute_group *gpci_attribute_groups[];
int gpci_sysfs_init(void);
int gpci_sysfs_probe(void);
int gpci_sysfs_refresh(struct device *dev);

/* topology.c */
bool gpci_topology_is_available(void);
ssize_t gpci_topology_read(u32 request, struct file *file, char *to, loff_t offset, size_t size);

#endif
