// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes and checks a record, none of whose fields is trusted
 */
#include <asm/byteorder.h>
#include <linux/bitfield.h>
#include <linux/limits.h>
#include <linux/minmax.h>

#include "clock.h"
#include "record.h"

/* One more than the step that a tag marks, so that 0 is for none */
static const u8 fecs_steps[U8_MAX + 1] = {
	[FECS_TAG_REQUEST]			= 1 + FECS_REQUEST,
	[FECS_TAG_ACK]				= 1 + FECS_ACK,
	[FECS_TAG_ACK_WFI ... FECS_TAG_ACK_CILP] = 1 + FECS_ACK,
	[FECS_TAG_SAVE_END]			= 1 + FECS_SAVE_END,
	[FECS_TAG_RESTORE_START]		= 1 + FECS_RESTORE_START,
	[FECS_TAG_CONTEXT_START]		= 1 + FECS_CONTEXT_START,
};

/* Return the step that a tag marks, or -1. */
int fecs_step_of(u8 tag)
{
	return fecs_steps[tag] - 1;
}

static bool fecs_in_order(const struct fecs_switch *s, enum fecs_step from, enum fecs_step to)
{
	return !fecs_span(s, to, from);
}

/**
 * fecs_decode() - decode and check a record
 * @record: the record
 * @clock: a correlation that was taken after the record was written
 * @out: returns the switch, with times on the CPU's clock
 *
 * Which steps a record has, and in which slots, is up to the firmware. Only
 * the two orders that NVIDIA's own reader depends on are demanded.
 *
 * Return: false if the record is invalid.
 */
bool fecs_decode(const struct fecs_record *record, const struct fecs_clock *clock,
		 struct fecs_switch *out)
{
	/* With a copy, the compiler can keep these in registers across the stores to @out. */
	const struct fecs_clock known = { .now = clock->now, .rate = clock->rate };
	unsigned int steps = 0, ack = 0, unknown_tags = 0;
	u64 oldest = 0, newest = U64_MAX;

	if (le32_to_cpu(record->magic_hi) != FECS_MAGIC)
		return false;

	for (int i = 0; i < FECS_STAMPS; i++) {
		u64 age, stamp = le64_to_cpu(record->stamps[i]);
		unsigned int tag = FIELD_GET(FECS_STAMP_TAG, stamp);
		long step;

		if (stamp >= FIELD_PREP(FECS_STAMP_TAG, FECS_TAG_INVALID))
			continue;
		step = fecs_step_of(tag);
		if (step < 0) {
			unknown_tags += tag != FECS_TAG_EMPTY;
			continue;
		}
		/* A plain acknowledgment says less than one that gives the mode. */
		if (step == FECS_ACK && ack <= FECS_TAG_ACK)
			ack = tag;

		age = fecs_clock_age(&known, stamp << FECS_STAMP_SHIFT);
		steps |= BIT(step);
		out->at[step] = known.now.cpu - age;
		oldest = max(oldest, age);
		newest = min(newest, age);
	}
	if (oldest > known.now.cpu)
		return false;

	/* A side without a stamp took no part in the switch, whatever its pointer says. */
	out->prev = steps & FECS_PREV_STEPS ? le32_to_cpu(record->prev) & FECS_CONTEXT_MASK : 0;
	out->next = steps & FECS_NEXT_STEPS ? le32_to_cpu(record->next) & FECS_CONTEXT_MASK : 0;
	out->steps = steps;
	out->ack = ack;
	out->unknown_tags = unknown_tags;
	out->first = known.now.cpu - oldest;
	out->last = known.now.cpu - newest;

	return (out->prev || out->next) &&
	       fecs_in_order(out, FECS_REQUEST, FECS_SAVE_END) &&
	       fecs_in_order(out, FECS_RESTORE_START, FECS_CONTEXT_START);
}
