/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record that FECS writes for each context switch
 */
#ifndef FECS_RECORD_H
#define FECS_RECORD_H

#include <linux/bits.h>
#include <linux/types.h>

#define FECS_MAGIC		0x600dbeef
#define FECS_STAMPS		13
#define FECS_STAMP_TAG		GENMASK_ULL(63, 56)
#define FECS_STAMP_TIME		GENMASK_ULL(55, 0)
/* PTIMER counts in steps of 32, and a stamp leaves out the five zeroes. */
#define FECS_STAMP_SHIFT	5

/* An instance block's address, as a context pointer */
#define FECS_CONTEXT_SHIFT	12
#define FECS_CONTEXT_MASK	GENMASK(27, 0)

enum fecs_tag {
	FECS_TAG_EMPTY		= 0x00,
	FECS_TAG_REQUEST	= 0x01,
	FECS_TAG_ACK		= 0x02,
	FECS_TAG_SAVE_END	= 0x03,
	FECS_TAG_RESTORE_START	= 0x04,
	FECS_TAG_CONTEXT_START	= 0x05,
	FECS_TAG_ACK_WFI	= 0x0a,
	FECS_TAG_ACK_GFXP	= 0x0b,
	FECS_TAG_ACK_CTAP	= 0x0c,
	FECS_TAG_ACK_CILP	= 0x0d,
	/* Never in a record: the driver reports a reset under this. */
	FECS_TAG_ENGINE_RESET	= 0xfe,
	FECS_TAG_INVALID	= 0xff,
};

/* The first three belong to the context that leaves, and the rest to the one that comes. */
enum fecs_step {
	FECS_REQUEST,
	FECS_ACK,
	FECS_SAVE_END,
	FECS_RESTORE_START,
	FECS_CONTEXT_START,
	FECS_STEPS
};

#define FECS_PREV_STEPS		GENMASK(FECS_SAVE_END, FECS_REQUEST)
#define FECS_NEXT_STEPS		GENMASK(FECS_CONTEXT_START, FECS_RESTORE_START)

struct fecs_record {
	__le32 magic_lo;
	__le32 magic_hi;
	__le32 prev_id;
	__le32 prev;
	__le32 next_id;
	__le32 next;
	__le64 stamps[FECS_STAMPS];
};

/**
 * struct fecs_switch - a decoded record
 * @prev: the pointer of the context that left, or 0
 * @next: that of the context that came, or 0
 * @steps: a bit for each step that the record has a stamp of
 * @ack: the tag of its FECS_ACK step, or 0
 * @unknown_tags: how many of its stamps had a tag that is not known
 * @at: the time of each step that it has
 * @first: the earliest of those
 * @last: the latest
 */
struct fecs_switch {
	u32 prev;
	u32 next;
	u8 steps;
	u8 ack;
	u8 unknown_tags;
	u64 at[FECS_STEPS];
	u64 first;
	u64 last;
};

struct fecs_clock;

int fecs_step_of(u8 tag);
bool fecs_decode(const struct fecs_record *record, const struct fecs_clock *clock,
		 struct fecs_switch *out);

static inline bool fecs_has_tag(const struct fecs_switch *s, u8 tag, enum fecs_step step)
{
	return (s->steps & BIT(step)) && (step != FECS_ACK || s->ack == tag);
}

/* The flush method writes such a record if it comes in the middle of a switch. */
static inline bool fecs_is_unfinished(const struct fecs_switch *s)
{
	return !(s->steps & BIT(s->steps & FECS_NEXT_STEPS ? FECS_CONTEXT_START : FECS_SAVE_END));
}

/* Return the time from one step to another, or 0 if the record does not tell. */
static inline u64 fecs_span(const struct fecs_switch *s, enum fecs_step from, enum fecs_step to)
{
	u8 both = BIT(from) | BIT(to);

	return (s->steps & both) == both && s->at[to] > s->at[from] ? s->at[to] - s->at[from] : 0;
}

#endif
