// SPDX-License-Identifier: GPL-2.0
/*
 * All accesses to the registers and the ring
 *
 * The firmware appends records and advances the write index. The driver copies
 * them, zeroes their magic numbers and advances the read index. The hardware does
 * not count overflows, and it is not known whether it then drops the newest record
 * or overwrites the oldest, so the driver detects both.
 */
#include <linux/bitmap.h>
#include <linux/iopoll.h>

#include "fecs.h"

#define PTIMER_TIME_0		0x009400
#define PTIMER_TIME_1		0x009410
#define FB_FLUSH		0x070000
#define   FB_FLUSH_PENDING	BIT(0)
#define   FB_FLUSH_OUTSTANDING	BIT(1)
#define FECS_MAILBOX(n)		(0x409040 + 4 * (n))
#define FECS_WRITE_INDEX	FECS_MAILBOX(0)
#define FECS_READ_INDEX		FECS_MAILBOX(1)
#define   FECS_TRACE_ENABLE	BIT(31)
#define FECS_METHOD_DATA	0x409500
#define FECS_METHOD_PUSH	0x409504
#define   FECS_METHOD_FLUSH	0x3d
#define FECS_REPLY		0x409800
#define FECS_ERROR		0x409818
#define FECS_REPLY_CLEAR	0x409840
#define FECS_CURRENT		0x409b00
#define   FECS_CURRENT_VALID	BIT(31)

/* A unit that cannot answer a read returns an error code with these top bits. */
#define NO_ANSWER_MASK		GENMASK(31, 20)
#define NO_ANSWER		0xbad00000

#define FB_FLUSH_TIMEOUT_US	2000
#define METHOD_TIMEOUT_US	(100 * USEC_PER_MSEC)
#define ACCESS_TRIES		4
/* For this long, indices outside the ring are taken to be failed reads. */
#define UNANSWERED_NS		(2 * NSEC_PER_MSEC)
#define INSTANT_TRIES		4
/* Clock readings that are further apart than this were interrupted. */
#define INSTANT_SPREAD_NS	(5 * NSEC_PER_USEC)
/* After the firmware has overwritten unread records, skip this fraction of the ring as well. */
#define LAP_MARGIN		8

static u32 fecs_read(struct gpu_fecs *fecs, u32 offset)
{
	return fecs->host.ops->read(fecs->host.data, offset);
}

static void fecs_write(struct gpu_fecs *fecs, u32 offset, u32 value)
{
	fecs->host.ops->write(fecs->host.data, offset, value);
}

/* FECS holds off accesses while it resets a context. Return false if that goes on. */
static bool fecs_ask(struct gpu_fecs *fecs, u32 offset, u32 *value)
{
	for (int i = 0; i < ACCESS_TRIES; i++) {
		*value = fecs_read(fecs, offset);
		if ((*value & NO_ANSWER_MASK) != NO_ANSWER && *value != U32_MAX)
			return true;
		udelay(1);
	}
	return false;
}

static bool fecs_ask_write_index(struct gpu_fecs *fecs, u32 *write)
{
	return fecs_ask(fecs, FECS_WRITE_INDEX, write) && *write < fecs->host.records;
}

static void fecs_ring_get(struct gpu_fecs *fecs)
{
	if (fecs_host_sleeps(fecs))
		fecs->host.ops->ring_get(fecs->host.data);
}

static void fecs_ring_put(struct gpu_fecs *fecs)
{
	if (fecs_host_sleeps(fecs))
		fecs->host.ops->ring_put(fecs->host.data);
}

static u32 fecs_slot_after(const struct gpu_fecs *fecs, u32 slot, u32 count)
{
	return (slot + count) % fecs->host.records;
}

static u32 fecs_slot_before(const struct gpu_fecs *fecs, u32 slot, u32 count)
{
	return fecs_slot_after(fecs, slot, fecs->host.records - count);
}

static u32 fecs_slots_between(const struct gpu_fecs *fecs, u32 from, u32 to)
{
	return fecs_slot_before(fecs, to, from);
}

static size_t fecs_magic_offset(u32 slot)
{
	return slot * sizeof(struct fecs_record) + offsetof(struct fecs_record, magic_hi);
}

static bool fecs_slot_is_filled(struct gpu_fecs *fecs, u32 slot)
{
	__le32 magic;

	fecs->host.ops->ring_read(fecs->host.data, fecs_magic_offset(slot), &magic, sizeof(magic));
	return le32_to_cpu(magic) == FECS_MAGIC;
}

static void fecs_zero_slots(struct gpu_fecs *fecs, u32 slot, u32 count)
{
	for (; count; count--) {
		fecs->host.ops->ring_zero(fecs->host.data, fecs_magic_offset(slot));
		if (++slot == fecs->host.records)
			slot = 0;
	}
}

static struct fecs_instant fecs_instant(struct gpu_fecs *fecs)
{
	struct fecs_instant best = { .cpu = gpu_pmu_now() };
	u64 best_spread = U64_MAX;

	for (int i = 0; i < INSTANT_TRIES && best_spread > INSTANT_SPREAD_NS; i++) {
		u32 high = fecs_read(fecs, PTIMER_TIME_1);
		u64 before = gpu_pmu_now();
		u32 low = fecs_read(fecs, PTIMER_TIME_0);
		u64 spread = gpu_pmu_now() - before;

		if (fecs_read(fecs, PTIMER_TIME_1) != high || spread >= best_spread)
			continue;
		best.gpu = ((u64)high << 32 | low) & FECS_PTIMER_MASK;
		best.cpu = before + spread / 2;
		best_spread = spread;
	}
	return best;
}

/* Make the GPU finish its writes to memory. The write index can get ahead of them. */
static bool fecs_flush_memory(struct gpu_fecs *fecs)
{
	u32 state;

	fecs_write(fecs, FB_FLUSH, FB_FLUSH_PENDING);
	if (!read_poll_timeout_atomic(fecs_read, state,
				      !(state & (FB_FLUSH_PENDING | FB_FLUSH_OUTSTANDING)),
				      1, FB_FLUSH_TIMEOUT_US, false, fecs, FB_FLUSH))
		return true;
	fecs->stats.timeouts++;
	return false;
}

/* A write that FECS holds off is lost. */
static void fecs_set_mailbox(struct gpu_fecs *fecs, u32 value)
{
	for (int i = 0; i < ACCESS_TRIES; i++) {
		u32 seen;

		fecs_write(fecs, FECS_READ_INDEX, value);
		if (!fecs_ask(fecs, FECS_READ_INDEX, &seen))
			return;
		fecs->ring.mailbox = seen;
		if (seen == value)
			return;
		fecs->stats.lost_writes++;
		udelay(1);
	}
}

static u32 fecs_wanted_mailbox(const struct gpu_fecs *fecs)
{
	return fecs->ring.read | (fecs->host.has_enable_bit ? FECS_TRACE_ENABLE : 0);
}

/* The firmware saw an old read index until now, so check whether it ran into it. */
static void fecs_ring_check_overflow(struct gpu_fecs *fecs, u32 old_mailbox, u32 write)
{
	u32 old = old_mailbox & ~FECS_TRACE_ENABLE, size = fecs->host.records;
	struct fecs_ring *ring = &fecs->ring;

	if (old < size && fecs_slots_between(fecs, old, ring->read) +
			  fecs_slots_between(fecs, ring->read, write) >= size - 1)
		__set_bit(fecs_slot_before(fecs, old, 1), ring->overflows);
}

/* Advance the read index. @write is the write index as it was last read. */
static void fecs_ring_release(struct gpu_fecs *fecs, u32 write)
{
	u32 later, old = fecs->ring.mailbox;

	fecs_set_mailbox(fecs, fecs_wanted_mailbox(fecs));
	if (fecs->ring.mailbox == fecs_wanted_mailbox(fecs))
		fecs_ring_check_overflow(fecs, old,
					 fecs_ask_write_index(fecs, &later) ? later : write);
}

static void fecs_ring_move_to(struct gpu_fecs *fecs, u32 slot)
{
	fecs->ring.read = slot;
	fecs->ring.flushed = 0;
	fecs->ring.awaited = 0;
	bitmap_zero(fecs->ring.overflows, fecs->host.records);
	fecs_set_mailbox(fecs, fecs_wanted_mailbox(fecs));
}

/* Discard what the ring holds, and have the firmware record from here on. */
static bool fecs_ring_empty(struct gpu_fecs *fecs)
{
	u32 before, write;
	bool answered;

	if (!fecs_ask_write_index(fecs, &before))
		return false;
	fecs_flush_memory(fecs);
	fecs_clock_start(&fecs->clock, fecs_instant(fecs));

	fecs_ring_get(fecs);
	fecs_zero_slots(fecs, 0, fecs->host.records);
	/* What was written meanwhile may or may not have been zeroed. */
	answered = fecs_ask_write_index(fecs, &write);
	if (answered)
		fecs_zero_slots(fecs, before, fecs_slots_between(fecs, before, write));
	fecs_ring_put(fecs);

	if (answered)
		fecs_ring_move_to(fecs, write);
	return answered;
}

void fecs_ring_start(struct gpu_fecs *fecs)
{
	fecs->ring.unanswered = 0;
	fecs->ring.broken = false;
	fecs->ring.restart = !fecs_ring_empty(fecs);
}

/* Firmware that has no enable bit cannot be stopped, and goes on until the ring is full. */
void fecs_ring_stop(struct gpu_fecs *fecs)
{
	if (fecs->host.has_enable_bit)
		fecs_set_mailbox(fecs, fecs->ring.read);
}

/* Have the firmware write any record that it is holding back. This sleeps. */
void fecs_ring_flush_firmware(struct gpu_fecs *fecs)
{
	const struct gpu_fecs_ops *ops = fecs->host.ops;
	u32 reply;

	if (!fecs->host.has_flush_method)
		return;

	if (ops->lock_methods)
		ops->lock_methods(fecs->host.data);
	fecs_write(fecs, FECS_REPLY_CLEAR, ~0U);
	fecs_write(fecs, FECS_METHOD_DATA, 0);
	fecs_write(fecs, FECS_METHOD_PUSH, FECS_METHOD_FLUSH);
	if (read_poll_timeout(fecs_read, reply, reply, 20, METHOD_TIMEOUT_US, false,
			      fecs, FECS_REPLY))
		fecs->stats.timeouts++;
	if (ops->lock_methods)
		ops->unlock_methods(fecs->host.data);
}

/*
 * The slots just behind the read index were zeroed, so they are filled only if the
 * firmware has gone round the whole ring. Check two, since one alone may be a very
 * late record.
 */
static bool fecs_ring_is_lapped(struct gpu_fecs *fecs)
{
	return fecs_slot_is_filled(fecs, fecs_slot_before(fecs, fecs->ring.read, 1)) &&
	       fecs_slot_is_filled(fecs, fecs_slot_before(fecs, fecs->ring.read, 2));
}

/* Return how many of the batch's records have landed, or have been waited for long enough. */
static u32 fecs_ring_landed(struct gpu_fecs *fecs, u32 count, u32 announced)
{
	struct fecs_batch *batch = &fecs->batch;
	struct fecs_ring *ring = &fecs->ring;
	u32 i, overdue = batch->time - ring->announced >= FECS_LATE_NS ? ring->awaited : 0;

	for (i = 0; i < count && (batch->records[i].magic_hi || i < overdue); i++)
		;

	ring->awaited -= min(i, ring->awaited);
	if (i < count && !ring->awaited) {
		ring->awaited = announced - i;
		ring->announced = batch->time;
	}
	return i;
}

/* One flush and one reading of the clocks serve all records that the write index has passed. */
static bool fecs_ring_prepare(struct gpu_fecs *fecs, u32 announced)
{
	if (fecs->ring.flushed)
		return true;
	if (!fecs_flush_memory(fecs))
		return false;

	fecs_clock_update(&fecs->clock, fecs_instant(fecs));
	fecs->ring.flushed = announced;
	return true;
}

/* Move records from the ring to the batch. Return false if the writer has overtaken them. */
static bool fecs_ring_take(struct gpu_fecs *fecs, u32 announced)
{
	struct fecs_batch *batch = &fecs->batch;
	struct fecs_ring *ring = &fecs->ring;
	u32 end = min(ring->read + min3(announced, ring->flushed, FECS_BATCH), fecs->host.records);
	u32 count = find_next_bit(ring->overflows, end, ring->read) - ring->read;

	fecs->host.ops->ring_read(fecs->host.data, ring->read * sizeof(struct fecs_record),
				  batch->records, count * sizeof(struct fecs_record));
	if (fecs_ring_is_lapped(fecs))
		return false;

	batch->count = fecs_ring_landed(fecs, count, announced);
	batch->more = batch->count == count && count < announced;
	batch->complete = batch->count == announced;
	/* A record that has not landed calls for another flush. */
	ring->flushed = batch->count == count ? ring->flushed - count : 0;
	fecs_zero_slots(fecs, ring->read, batch->count);
	ring->read = fecs_slot_after(fecs, ring->read, batch->count);
	return true;
}

/* Read the write index. Return false if the indices are invalid, and the batch stays empty. */
static bool fecs_ring_check_indices(struct gpu_fecs *fecs, u32 *write)
{
	struct fecs_batch *batch = &fecs->batch;
	struct fecs_ring *ring = &fecs->ring;
	u32 mailbox;

	/* The records stay in the ring, for a fetch at which FECS answers again. */
	if (!fecs_ask_write_index(fecs, write) || !fecs_ask(fecs, FECS_READ_INDEX, &mailbox)) {
		ring->unanswered = ring->unanswered ?: batch->time;
		if (!ring->broken && batch->time - ring->unanswered >= UNANSWERED_NS) {
			batch->gap = FECS_GAP_SILENT;
			ring->broken = true;
			ring->restart = true;
		}
		return false;
	}
	ring->unanswered = 0;

	/* If the read index has changed by itself, the engine was reset and nobody said. */
	if (ring->restart || (mailbox != ring->mailbox && mailbox != fecs_wanted_mailbox(fecs))) {
		if (!ring->broken)
			batch->gap = ring->restart ? FECS_GAP_SILENT : FECS_GAP_RESET;
		fecs_ring_start(fecs);
		return false;
	}

	/* The last write of the read index took effect, though it could not be read back. */
	if (mailbox != ring->mailbox) {
		fecs_ring_check_overflow(fecs, ring->mailbox, *write);
		ring->mailbox = mailbox;
	}
	return true;
}

/* Fill in fecs->batch and fecs->clock. */
void fecs_ring_fetch(struct gpu_fecs *fecs)
{
	struct fecs_batch *batch = &fecs->batch;
	struct fecs_ring *ring = &fecs->ring;
	u32 write, announced;
	bool lapped = false;

	batch->time = gpu_pmu_now();
	batch->gap = FECS_GAP_NONE;
	batch->count = 0;
	batch->complete = false;
	batch->more = false;
	if (!fecs_ring_check_indices(fecs, &write))
		return;
	if (__test_and_clear_bit(ring->read, ring->overflows))
		batch->gap = FECS_GAP_OVERFLOW;

	announced = fecs_slots_between(fecs, ring->read, write);
	if (announced) {
		if (!fecs_ring_prepare(fecs, announced))
			return;
		fecs_ring_get(fecs);
		lapped = !fecs_ring_take(fecs, announced);
		fecs_ring_put(fecs);
	} else {
		u32 loaded;

		batch->complete = fecs_ask(fecs, FECS_CURRENT, &loaded);
		batch->loaded = loaded & FECS_CURRENT_VALID ? loaded & FECS_CONTEXT_MASK : 0;
		/*
		 * Equal indices can also mean that the ring was overwritten. Check if that is
		 * cheap.
		 */
		lapped = !fecs_host_sleeps(fecs) && fecs_ring_is_lapped(fecs);
	}

	if (lapped) {
		u32 oldest = fecs_slot_after(fecs, write, fecs->host.records / LAP_MARGIN);

		fecs_ring_get(fecs);
		fecs_zero_slots(fecs, fecs_slot_before(fecs, oldest, 2), 2);
		fecs_ring_put(fecs);
		fecs_ring_move_to(fecs, oldest);
		batch->gap = FECS_GAP_OVERFLOW;
	} else if (ring->mailbox != fecs_wanted_mailbox(fecs)) {
		fecs_ring_release(fecs, write);
	}

	/* While the firmware has a stale index, or had one, it may be dropping records. */
	if (lapped || test_bit(ring->read, ring->overflows)) {
		batch->complete = false;
		batch->more = true;
	} else if (ring->mailbox != fecs_wanted_mailbox(fecs)) {
		batch->complete = false;
	}
}

u32 fecs_ring_mailbox(struct gpu_fecs *fecs, unsigned int number)
{
	u32 value;

	fecs_ask(fecs, FECS_MAILBOX(number), &value);
	return value;
}

/* Copy a slot without consuming it. If it is being written, the copy has no magic number. */
void fecs_ring_peek(struct gpu_fecs *fecs, u32 slot, struct fecs_record *record)
{
	struct fecs_record again;
	bool busy = fecs_read(fecs, FECS_WRITE_INDEX) == slot;

	fecs_ring_get(fecs);
	fecs->host.ops->ring_read(fecs->host.data, slot * sizeof(again), record, sizeof(again));
	fecs->host.ops->ring_read(fecs->host.data, slot * sizeof(again), &again, sizeof(again));
	fecs_ring_put(fecs);

	if (busy || memcmp(record, &again, sizeof(again)) ||
	    fecs_read(fecs, FECS_WRITE_INDEX) == slot)
		record->magic_hi = 0;
}

/**
 * gpu_fecs_is_ring_full() - tell whether a firmware interrupt is about the ring
 * @fecs: the GPU's PMU
 *
 * That is no error, and the GPU driver has only to acknowledge it.
 *
 * Context: any; it only calls the GPU driver's @read.
 * Return: true if the firmware's error code is the host's @full_code.
 */
bool gpu_fecs_is_ring_full(struct gpu_fecs *fecs)
{
	return fecs->host.full_code && fecs_read(fecs, FECS_ERROR) == fecs->host.full_code;
}
EXPORT_SYMBOL_GPL(gpu_fecs_is_ring_full);
