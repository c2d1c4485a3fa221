// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common.h"
#include "link.h"

struct perf_event_attr field(__u32 request, __u32 index, __u32 offset, __u8 length)
{
	static int type;

	if (!type)
		type = read_number(PMU "type");
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = request | (__u64)index << 32,
		.config1 = 8 << 16 | (__u64)length << 24 | (__u64)offset << 32,
	};
}

struct perf_event_attr queuing(int n)
{
	return field(QUEUING, 1, 8 + 8 * n, 8);
}

struct event open_on_cpu0(struct perf_event_attr attr, int group_fd)
{
	return event_open_in(attr, -1, 0, group_fd);
}

void open_queuing(struct event *events, bool grouped)
{
	for (int i = 0; i < QUEUING_EVENTS; i++) {
		struct perf_event_attr attr = queuing(i);

		attr.disabled = !grouped || !i;
		attr.read_format = grouped && !i ? PERF_FORMAT_GROUP : 0;
		events[i] = open_on_cpu0(attr, grouped && i ? events[0].fd : -1);
	}
}

int read_group(struct event *leader, __u64 *values)
{
	__u64 buffer[32];

	if (read(leader->fd, buffer, sizeof(buffer)) < 0)
		return errno;
	memcpy(values, buffer + 1, buffer[0] * sizeof(*values));
	return 0;
}

void busy_us(int us)
{
	long long end = now_ns() + us * 1000LL;

	while (now_ns() < end) {
		for (int i = 0; i < 100; i++)
			asm volatile(".rept 20\nnop\n.endr");
	}
}

void reset_model(void)
{
	static const char * const defaults[] = {
		"gpci.fail=none", "gpci.reply=good", "gpci.value=none", "gpci.absent=65535",
		"gpci.processor=0", "gpci.processors=16", "gpci.partitions=4",
		"gpci.privileged=on", "gpci.uptime=1000000", "gpci.version=8", "gpci.lab=off",
	};

	for (size_t i = 0; link_exists() && i < sizeof(defaults) / sizeof(*defaults); i++)
		hwctl(defaults[i]);
}

long long new_calls(void)
{
	static long long last;
	long long before = last;

	last = hwctl_number("gpci.calls");
	return last - before;
}

struct watch watch_start(struct event *event)
{
	/* The second read cannot be served from another event's reply. */
	event_count(event);
	return (struct watch) { event, event_count(event), now_ns() };
}

long long watch_error(struct watch *watch, __u64 rate)
{
	struct watch end = watch_start(watch->event);

	return (end.count - watch->count) / (long long)rate - (end.ns - watch->ns) / 1000;
}
