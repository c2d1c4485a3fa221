/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The machine that the tests run on. These end the program if they fail.
 */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <stdbool.h>
#include <sys/types.h>

/* Make the run repeatable. Call this first in main(). */
void system_prepare(void);

/* Return the number in the first file that matches, or -1 if none does. */
long read_number(const char *pattern);
void write_text(const char *path, const char *text);

#define USUAL_SAMPLE_RATE	"100000"
/* The core's limit is for each tick, and a CPU that is mostly idle can skip many. */
#define IDLE_SAMPLE_RATE	"2000000"

/* Set perf's limit of samples a second, and keep perf from lowering it. */
void limit_sample_rate(const char *rate);

/*
 * Return what to multiply short periods by. On a debug kernel, returning from an
 * interrupt would use up the whole period, and nothing else would run.
 */
int slowdown(void);

bool kernel_logged(const char *text);

/* With --icount, this counts the instructions of a busy machine. */
long long now_ns(void);

/* Return a number that changes at each timer tick. */
long last_tick(void);

void run_on_cpu(int cpu);
/* On x86, the first CPU cannot. */
bool can_go_offline(int cpu);
void set_cpu_online(int cpu, bool online);

/* Write @state to /sys/power/state, turning back at the pm_test @level. */
void sleep_and_wake(const char *state, const char *level);

/* Make a cgroup below the root, if need be, and return a descriptor of its folder. */
int open_cgroup(const char *name);
/* Move a process, or the caller if @pid is 0, to a cgroup; "" is the root. */
void move_to_cgroup(const char *name, pid_t pid);

void become_nobody(void);

/* Let no other task run: a task switch would rightly empty the buffer. */
void keep_the_cpu(void);

/* Return what hwctl prints for one argument. Only the emulator can answer. */
char *hwctl(const char *argument);
long long hwctl_number(const char *key);

#endif
