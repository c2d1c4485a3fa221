/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_REPLACE_H
#define GPUPERF_REPLACE_H

#include <stdbool.h>
#include <stdio.h>

/*
 * Give a file the content that @fill writes, all at once. If that fails, say why,
 * leave an earlier file of that name as it was, and return false.
 */
bool replace_file(const char *path, bool (*fill)(FILE *file, void *context), void *context);

#endif
