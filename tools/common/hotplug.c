// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/netlink.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hotplug.h"

#define KERNEL_UEVENTS	1
#define CPU_ONLINE	"online@/devices/system/cpu/"

int hotplug_open(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address))) {
		close(fd);
		return -1;
	}
	return fd;
}

bool hotplug_happened(int fd)
{
	char start[sizeof(CPU_ONLINE) - 1];
	bool happened = false;
	ssize_t size;

	/* ENOBUFS means that uevents were dropped, so one may have been missed. */
	while ((size = recv(fd, start, sizeof(start), 0)) >= 0 || errno == ENOBUFS)
		happened |= size < 0 || (size == sizeof(start) && !memcmp(start, CPU_ONLINE, size));
	return happened;
}

bool hotplug_survived(int event_fd)
{
	struct {
		uint64_t count, enabled;
	} first, second;

	/* The only sign that an event has lost its CPU is that its enabled time stops. */
	return read(event_fd, &first, sizeof(first)) == sizeof(first) &&
	       read(event_fd, &second, sizeof(second)) == sizeof(second) &&
	       second.enabled != first.enabled;
}
