/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a board has to know of NVIDIA's GP10B
 */

#ifndef HW_MISC_GP10B_H
#define HW_MISC_GP10B_H

#include "hw/platform-bus.h"

#define TYPE_GP10B "gp10b"

/*
 * Its windows: NVIDIA's two, the power switch and scheduler of our own, and
 * the Tegra's power management controller
 */
enum { GP10B_BAR0, GP10B_BAR1, GP10B_BOARD, GP10B_PMC, GP10B_WINDOWS };

void gp10b_add_fdt_nodes(void *fdt, const char *parent, PlatformBusDevice *bus,
                         int irq_start, SysBusDevice *gpu);

#endif
