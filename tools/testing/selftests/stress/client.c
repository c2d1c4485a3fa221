// SPDX-License-Identifier: GPL-2.0
/*
 * An actor that does to perf events whatever can be done to them
 */
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

static struct slot {
	bool open;
	int fd;
	struct request request;
	struct perf_event_mmap_page *ring;
	size_t ring_size;
	/* The kernel waits for this process to read the ring, so its records hold still. */
	bool orderly;
	/* The layout of the ring's samples is not known, as when it is shared. */
	bool mixed;
} slots[12];

static void unmap(struct slot *slot)
{
	if (slot->ring)
		munmap(slot->ring, slot->ring_size);
	slot->ring = NULL;
}

static void map(struct slot *slot)
{
	size_t pages = one_in(10) ? below(20) : one_in(5) ? 1 : 1 + (1 << below(5));
	bool writable = !one_in(6);
	void *ring;

	if (slot->ring)
		return;
	ring = mmap(NULL, pages * getpagesize(), PROT_READ | (writable ? PROT_WRITE : 0),
		    MAP_SHARED, slot->fd, 0);
	if (ring == MAP_FAILED)
		return;
	slot->ring = ring;
	slot->ring_size = pages * getpagesize();
	slot->orderly = writable && !slot->request.attr.write_backward;
}

static void drain(struct slot *slot)
{
	if (slot->ring && slot->orderly && !slot->mixed)
		ring_drain(slot->ring, &slot->request.attr);
}

static void close_event(struct slot *slot)
{
	drain(slot);
	if (one_in(2))
		unmap(slot);
	close(slot->fd);
	unmap(slot);
	slot->open = false;
}

static void open_event(struct slot *slot)
{
	struct slot *leader = &ONE_OF(slots);
	bool grouped = leader->open && one_in(2);
	struct request request = attr_invent(grouped ? &leader->request : NULL);
	unsigned long flags = one_in(30) ? below(16) : 0;
	/* The kernel writes to the size if it finds that wrong. */
	struct perf_event_attr attr = request.attr;
	int fd = syscall(SYS_perf_event_open, &attr, request.pid, request.cpu,
			 grouped ? leader->fd : -1, flags);

	tally(fd < 0 ? REFUSED : OPENED);
	if (fd < 0)
		return;
	if (attr.type != PERF_TYPE_SOFTWARE && attr.type != PERF_TYPE_TRACEPOINT)
		tally(OURS);
	*slot = (struct slot){ .open = true, .fd = fd, .request = request };
	/*
	 * Perf's own sizes can be off. Software events that fire together add up theirs,
	 * and for an empty user stack it writes a word more than it has made room for.
	 */
	slot->mixed = request.attr.size != sizeof(attr) || attr.type == PERF_TYPE_SOFTWARE ||
		      (attr.sample_type & PERF_SAMPLE_STACK_USER && !attr.sample_stack_user);
	if (grouped && flags & PERF_FLAG_FD_OUTPUT) {
		slot->mixed = true;
		leader->mixed = true;
	}
	if (request.attr.sample_period || one_in(3))
		map(slot);
}

static void read_event(struct slot *slot)
{
	__u64 values[128];

	if (read(slot->fd, values, one_in(10) ? below(64) : sizeof(values)) < 0)
		poll(&(struct pollfd){ slot->fd, POLLIN }, 1, below(3));
}

static void switch_event(struct slot *slot)
{
	static const unsigned long requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
		PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_REFRESH,
	};

	ioctl(slot->fd, ONE_OF(requests), one_in(8) ? (unsigned long)odd_number() : below(2));
}

static void change_event(struct slot *slot)
{
	__u64 period = one_in(2) ? odd_number() : slot->request.attr.sample_period * 2;
	struct request other = attr_invent(&slot->request);
	struct slot *sink = &ONE_OF(slots);

	switch (below(7)) {
	case 0:
	case 1:
		if (slot->request.attr.type != PERF_TYPE_SOFTWARE)
			ioctl(slot->fd, PERF_EVENT_IOC_PERIOD, &period);
		break;
	case 2:
		if (!ioctl(slot->fd, PERF_EVENT_IOC_SET_OUTPUT, sink->open ? sink->fd : -1)) {
			slot->mixed = true;
			sink->mixed = true;
		}
		break;
	case 3:
		ioctl(slot->fd, PERF_EVENT_IOC_SET_BPF, snapshots_handler());
		break;
	case 4:
		ioctl(slot->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, one_in(3));
		break;
	case 5:
		ioctl(slot->fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &other.attr);
		break;
	default:
		ioctl(slot->fd, one_in(2) ? PERF_EVENT_IOC_SET_FILTER : _IO('$', 12 + below(200)),
		      "gpu == 0");
	}
}

#ifdef __arm__
static sigjmp_buf refused;

static void on_illegal(int signal)
{
	siglongjmp(refused, 1);
}

/* A thread with user access can write anything to the registers. Others get SIGILL. */
static void touch_registers(void)
{
	__u32 value = dice();

	fail_no_more();
	signal(SIGILL, on_illegal);
	if (sigsetjmp(refused, true))
		return;
	asm volatile("mcr p15, 0, %0, c9, c12, 5; isb" : : "r" (below(32)));	/* PMSELR */
	asm volatile("mrc p15, 0, r0, c9, c13, 2" : : : "r0");			/* PMXEVCNTR */
	asm volatile("mrc p15, 0, r0, c9, c13, 0" : : : "r0");			/* PMCCNTR */
	asm volatile("mcr p15, 0, %0, c9, c12, 4" : : "r" (value));		/* PMSWINC */
	if (one_in(4)) {
		asm volatile("mcr p15, 0, %0, c9, c13, 2" : : "r" (value));
		asm volatile("mcr p15, 0, %0, c9, c12, 1" : : "r" (value));	/* PMCNTENSET */
		asm volatile("mcr p15, 0, %0, c9, c12, 0" : : "r" (value));	/* PMCR */
	}
}
#else
static void touch_registers(void)
{
}
#endif

static void work(struct slot *unused)
{
	for (unsigned int i = below(50000); i; i--)
		asm volatile("");
	touch_registers();
	/* This takes a snapshot, where there are any. */
	getppid();
	if (one_in(4))
		nap(5);
}

static void move(struct slot *unused)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int i = 0; i < 2; i++)
		CPU_SET(some_cpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	if (one_in(4))
		prctl(one_in(3) ? PR_TASK_PERF_EVENTS_DISABLE : PR_TASK_PERF_EVENTS_ENABLE);
}

static void breed(struct slot *slot)
{
	bool execs = one_in(8);
	pid_t child;

	fail_no_more();
	child = fork();
	if (!child) {
		work(slot);
		read_event(slot);
		if (execs)
			execl("/bin/true", "true", NULL);
		_exit(0);
	}
	switch_event(slot);
	if (child > 0)
		waitpid(child, NULL, 0);
}

void client_step(void)
{
	static const struct {
		void (*act)(struct slot *slot);
		unsigned int percent;
	} choices[] = {
		{ switch_event, 24 }, { read_event, 20 }, { work, 14 }, { drain, 12 },
		{ change_event, 10 }, { close_event, 9 }, { map, 4 }, { move, 4 }, { unmap, 2 },
		{ breed, 1 },
	};
	struct slot *slot = &ONE_OF(slots);
	unsigned int roll = below(100), i = 0;
	bool starved = one_in(slot->open ? 50 : 8);

	while (roll >= choices[i].percent)
		roll -= choices[i++].percent;

	if (starved)
		fail_soon(16);
	(slot->open ? choices[i].act : open_event)(slot);
	if (starved)
		fail_no_more();
}
