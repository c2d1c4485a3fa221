/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPULOAD_RUNTIME_H
#define GPULOAD_RUNTIME_H

#include <link.h>

/* Put a code object, with l_addr and l_name filled in, at the end of the link map. */
void gpuload_announce(struct link_map *object);
/* Remove a code object from the link map. */
void gpuload_withdraw(struct link_map *object);

#endif
