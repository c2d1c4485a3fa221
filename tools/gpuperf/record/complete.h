/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_COMPLETE_H
#define GPUPERF_COMPLETE_H

#include <stdbool.h>

/*
 * Leave out other processes' samples from perf's file, and add the code objects; with @cache,
 * also to the user's build-id cache. Return whether the file is of use.
 */
bool complete_file(const char *path, bool cache);

#endif
