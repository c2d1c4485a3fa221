/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An emulated GPU and its PMU, as the tests use them. What is not itself under
 * test ends the program if it fails.
 */
#ifndef GPU_H
#define GPU_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf.h"
#include "system.h"

#define US	1000LL
#define MS	1000000LL

/* The term cgroup=, with the id of the root and with one that no cgroup has */
#define ROOT_CGROUP	(1ULL << 16)
#define NO_CGROUP	(1ULL << 63)

/* Each folder of tests says which GPU it is about. */
extern struct gpu {
	const char *pmu;
	const char *driver;
	const char *keys;
	/* If it is not PCI */
	const char *bus;
} gpu;

struct perf_event_attr counting(__u64 config);
struct event open_on_gpu(struct perf_event_attr attr);
struct event count_for(__u64 config, pid_t pid);
struct event count(__u64 config);

/* Return 0 or the errno of an open; by an ordinary user, at some perf_event_paranoid. */
int refusal(struct perf_event_attr attr);
int refusal_to_nobody(struct perf_event_attr attr, const char *paranoia);

/* Each folder also says what its samples hold. */
struct sample;

/* Return the next sample or NULL, adding any reported losses to *dropped. */
const struct sample *next_sample(struct event *event, long long *dropped);

/* Set one of the GPU's keys until restore_keys(). restore_gpu() also binds the driver afresh. */
void set_key(const char *key, const char *format, ...) __attribute__((format(printf, 2, 3)));
void set_key_later(long long after, long long duration, const char *assignment);
void restore_keys(void);
void restore_gpu(void);

/* The ways in which a GPU goes and comes */
void unbind(void);
void bind_again(void);
void rebind(void);
void unplug(void);
void plug(void);
void fall_off(void);
void reappear(void);
void unload(void);
void load(void);

const char *first_line(const char *path);
void sleep_ns(long long ns);
long long raw_ns(void);

/* Return how long a fixed number of instructions takes. The rest was spent by others. */
long long time_to_spin(long instructions);

/* Map an event's ring read-only, so that it is overwritten and nobody has to empty it. */
void overwrite_ring(struct event *event);
/* Make it one page long. */
void shrink_ring(struct event *event);

/* Under icount the harness's timeout runs on the guest's clock, which leaps when it is idle. */
#define GPU_TEST(fixture, name) TEST_F_TIMEOUT(fixture, name, 600)

#endif
