/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows which code objects the recorded processes load, and tells objects.h
 */
#ifndef GPUPERF_WATCH_H
#define GPUPERF_WATCH_H

#include <stdint.h>

/*
 * Probe the libraries in @runtimes, which ends with NULL, and the installed ones;
 * or exit. Return a descriptor that is readable when watch_work() is due.
 */
int watch_open(char **runtimes);
/*
 * Read what the processes of family.h have loaded already, and date it @since. From now on, a
 * process that loads an object waits for watch_work().
 */
void watch_start(uint64_t since);
void watch_work(void);
/* Finish the pending work, and remove the uprobes. */
void watch_close(void);

#endif
