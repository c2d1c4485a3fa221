/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding ROCm runtimes, hooking them, and telling objects.h what they load
 */
#ifndef GPUPERF_WATCH_H
#define GPUPERF_WATCH_H

#include <stdint.h>

/*
 * Hook the libraries in @runtimes, which ends with NULL, and the installed ones,
 * or exit. Returns a descriptor that is readable when watch_work() is due.
 */
int watch_open(char **runtimes);
/* Take in what the processes of family.h have loaded already, and date it @since. */
void watch_existing(uint64_t since);
void watch_work(void);
/* Do what work is left, and remove the hooks. */
void watch_close(void);

#endif
