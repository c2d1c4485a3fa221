/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What bare.S provides
 */
#ifndef BARE_H
#define BARE_H

#include <stdint.h>

uint64_t run(const char *code, uint64_t spsr, uint64_t brbfcr, uint64_t argument);
extern uint64_t brbfcr_at_exception;
extern const char run_eret[], vectors[], vectors_el1[], nothing[], do_svc[], do_brk[], do_udf[],
	do_isb[], load[], jump[], read_idr[], read_cr[], read_cr_el2[], read_cr_el12[],
	write_fcr[], read_record[], write_ts[], do_iall[], do_inj[], ladder[], one_of_each[],
	far_apart[], write_then_branch[];

#endif
