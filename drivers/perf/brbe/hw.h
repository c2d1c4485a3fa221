/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRBE_HW_H
#define __BRBE_HW_H

#include "record.h"

unsigned int brbe_hw_probe(void);
void brbe_hw_disable(void);
void brbe_hw_enable(u64 brbcr, u64 brbfcr);
void brbe_hw_invalidate(void);
bool brbe_hw_paused(void);
void brbe_hw_restart(u64 brbfcr);
unsigned int brbe_hw_read(union brbe_record *records, unsigned int size, u64 brbfcr);

#endif /* __BRBE_HW_H */
