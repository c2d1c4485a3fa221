// SPDX-License-Identifier: GPL-2.0
/*
 * Turns branch records into the entries that one event may see.
 *
 * The hardware records for all events on a CPU at once. Each event gets what it
 * would have got alone, as far back as the shared buffer reaches.
 */
#include <linux/bitfield.h>
#include <linux/cache.h>
#include <linux/kprobes.h>
#include <linux/minmax.h>

#include "record.h"

/* Above this, a count needs more than the 16 bits that perf has for it. */
#define BRBE_MAX_EXPONENT	8

/* Bit 55 selects the half of the address space, whatever the tag. */
#define BRBE_KERNEL_ADDRESS	BIT_ULL(55)

/* An entry's bit fields as one word, in either byte order */
#define BRBE_FIELDS(...)	(((union brbe_record) { .entry = { __VA_ARGS__ } }).info)

/*
 * Nearly every record is plain: it is a branch instruction's, and has a count below 512, which
 * the hardware writes as an integer. Its other fields follow from nine bits, and are looked up.
 */
#define BRBE_PLAIN_KEY		GENMASK_ULL(13, 5)	/* TYPE, EL and MPRED */
/* These bits are copied as the cycles. The upper six are clear in a plain record. */
#define BRBE_RAW_CYCLES		(BRBINF_CCU | BRBINF_CC_EXPONENT | BRBINF_CC_MANTISSA)
#define BRBE_NOT_PLAIN_CYCLES	BRBE_FIELDS(.cycles = GENMASK(14, 9))

/* A plain record's level is that of its entry, where each has a bit of its own. */
static_assert(!(PERF_BR_PRIV_USER & PERF_BR_PRIV_KERNEL));

/* How many records are looked up for one test of whether they are all plain */
#define BRBE_BLOCK		8

static u64 brbe_plain_fields[BIT(9)] __read_mostly;

static const struct {
	u8 type;
	u8 new_type;
} brbe_perf_types[BRBE_TYPES] = {
	[BRBE_TYPE_DIRECT]	= { PERF_BR_UNCOND },
	[BRBE_TYPE_INDIRECT]	= { PERF_BR_IND },
	[BRBE_TYPE_DIRCALL]	= { PERF_BR_CALL },
	[BRBE_TYPE_INDCALL]	= { PERF_BR_IND_CALL },
	[BRBE_TYPE_RETURN]	= { PERF_BR_RET },
	[BRBE_TYPE_ERET]	= { PERF_BR_ERET },
	[BRBE_TYPE_CONDDIR]	= { PERF_BR_COND },
	[BRBE_TYPE_CALL]	= { PERF_BR_SYSCALL },
	[BRBE_TYPE_TRAP]	= { PERF_BR_IRQ },
	[BRBE_TYPE_IRQ]		= { PERF_BR_IRQ },
	[BRBE_TYPE_SERROR]	= { PERF_BR_SERROR },
	[BRBE_TYPE_ALIGNMENT]	= { PERF_BR_EXTEND_ABI, PERF_BR_NEW_FAULT_ALGN },
	[BRBE_TYPE_INSN_FAULT]	= { PERF_BR_EXTEND_ABI, PERF_BR_NEW_FAULT_INST },
	[BRBE_TYPE_DATA_FAULT]	= { PERF_BR_EXTEND_ABI, PERF_BR_NEW_FAULT_DATA },
	[BRBE_TYPE_FIQ]		= { PERF_BR_EXTEND_ABI, PERF_BR_ARM64_FIQ },
	[BRBE_TYPE_INSN_DEBUG]	= { PERF_BR_EXTEND_ABI, PERF_BR_ARM64_DEBUG_INST },
	[BRBE_TYPE_DATA_DEBUG]	= { PERF_BR_EXTEND_ABI, PERF_BR_ARM64_DEBUG_DATA },
	[BRBE_TYPE_DEBUG_HALT]	= { PERF_BR_EXTEND_ABI, PERF_BR_ARM64_DEBUG_HALT },
	[BRBE_TYPE_DEBUG_EXIT]	= { PERF_BR_EXTEND_ABI, PERF_BR_ARM64_DEBUG_EXIT },
};

/* Return the cycles since the record before, or 0 if they are unknown. */
static __always_inline unsigned int brbe_cycles(u64 info)
{
	unsigned int mantissa = FIELD_GET(BRBINF_CC_MANTISSA, info);
	unsigned int exponent = FIELD_GET(BRBINF_CC_EXPONENT, info);

	if (info & BRBINF_CCU)
		return 0;
	if (!exponent)
		return mantissa;
	if (exponent > BRBE_MAX_EXPONENT)
		return U16_MAX;
	return (256 + mantissa) << (exponent - 1);
}

/* EL2 is recorded only under VHE, where it is the kernel. */
static __always_inline u64 brbe_target_level(u64 info)
{
	return info & BRBINF_EL ? BRBCR_E1BRE : BRBCR_E0BRE;
}

/* Return the VALID bits of the ends that lie in levels which @filter wants. */
static __always_inline u64 brbe_wanted_ends(const union brbe_record *record,
					    struct brbe_filter filter)
{
	u64 type = FIELD_GET(BRBINF_TYPE, record->info);
	u64 target = brbe_target_level(record->info);
	u64 source, ends = 0;

	/* The hardware gives only the target's level. */
	if (BIT_ULL(type) & BRBE_BRANCHES)
		source = target;
	else if (type == BRBE_TYPE_ERET || (record->source & BRBE_KERNEL_ADDRESS))
		source = BRBCR_E1BRE;
	else
		source = BRBCR_E0BRE;

	if (filter.control & source)
		ends |= BRBINF_VALID_SOURCE;
	if (filter.control & target)
		ends |= BRBINF_VALID_TARGET;
	return ends & record->info;
}

/* User code can branch to a kernel address, but even that one is hidden from it. */
static __always_inline u64 brbe_hidden_addresses(struct brbe_filter filter)
{
	return filter.control & BRBCR_E1BRE ? 0 : BRBE_KERNEL_ADDRESS;
}

static __always_inline bool brbe_decode_one(union brbe_record *record, struct brbe_filter filter)
{
	u64 info = record->info, type = FIELD_GET(BRBINF_TYPE, info);
	u64 ends = brbe_wanted_ends(record, filter);
	struct perf_branch_entry entry = {
		.type = brbe_perf_types[type].type,
		.new_type = brbe_perf_types[type].new_type,
	};

	if (!ends || !(filter.types & BIT_ULL(type)))
		return false;

	if (ends & BRBINF_VALID_SOURCE) {
		entry.from = record->source;
		if (filter.control & BRBCR_CC)
			entry.cycles = brbe_cycles(info);
		if (filter.control & BRBCR_MPRED) {
			entry.mispred = !!(info & BRBINF_MPRED);
			entry.predicted = !entry.mispred;
		}
	}

	if ((ends & BRBINF_VALID_TARGET) && !(record->target & brbe_hidden_addresses(filter))) {
		entry.to = record->target;
		entry.priv = info & BRBINF_EL ? PERF_BR_PRIV_KERNEL : PERF_BR_PRIV_USER;
	}

	record->entry = entry;
	return true;
}

/**
 * brbe_record_decode() - Turn one record into an entry.
 * @record: The record. It is replaced by the entry if that is wanted.
 * @filter: What the reader may see.
 *
 * Return: true if @filter wants the record.
 */
bool brbe_record_decode(union brbe_record *record, struct brbe_filter filter)
{
	return brbe_decode_one(record, filter);
}

/**
 * brbe_record_init() - Prepare brbe_records_decode(). This may be repeated.
 */
void brbe_record_init(void)
{
	const struct brbe_filter all = {
		.types = BRBE_BRANCHES,
		.control = BRBE_ALL_LEVELS | BRBCR_MPRED,
	};

	for (int key = 0; key < ARRAY_SIZE(brbe_plain_fields); key++) {
		u64 info = FIELD_PREP(BRBE_PLAIN_KEY, key) | BRBINF_VALID;
		union brbe_record record = { .info = info };
		bool is_plain = brbe_record_decode(&record, all);

		WRITE_ONCE(brbe_plain_fields[key], is_plain ? record.info : BRBE_NOT_PLAIN_CYCLES);
	}
}

/*
 * As brbe_record_decode(), but a record that is dropped leaves an entry of
 * unknown type with its cycles. Those are unknown too, as they would be in the
 * hardware, if it came from a level which is not recorded.
 */
static __always_inline bool brbe_decode_or_mark(union brbe_record *record,
						struct brbe_filter filter)
{
	bool counts;

	if (likely(brbe_decode_one(record, filter)))
		return true;

	counts = brbe_wanted_ends(record, filter) == BRBINF_VALID;
	record->info = BRBE_FIELDS(.cycles = counts ? brbe_cycles(record->info) : 0);
	return false;
}

/* Remove the dropped records, and add their cycles to the next newer entry. */
static noinline unsigned int brbe_compact(union brbe_record *records, unsigned int count)
{
	struct perf_branch_entry *newer = NULL;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < count; i++) {
		const struct perf_branch_entry *entry = &records[i].entry;

		if (entry->type != PERF_BR_UNKNOWN) {
			newer = &records[kept++].entry;
			*newer = *entry;
		} else if (newer && newer->cycles) {
			/* If the oldest record is dropped, the sum is incomplete and so unknown. */
			bool known = entry->cycles && i + 1 < count;
			unsigned int sum = newer->cycles + entry->cycles;

			newer->cycles = known ? min_t(unsigned int, sum, U16_MAX) : 0;
		}
	}
	return kept;
}

NOKPROBE_SYMBOL(brbe_compact);

/* Finish what brbe_decode() has begun. @left has a bit for each record that it did not decode. */
static __always_inline unsigned int brbe_decode_rest(union brbe_record *records, unsigned int count,
						     struct brbe_filter filter, u64 left)
{
	const u64 flags = BRBE_FIELDS(.mispred = 1, .predicted = 1);
	const u64 cycles = BRBE_FIELDS(.cycles = U16_MAX);
	const u64 unwanted = (filter.control & BRBCR_MPRED ? 0 : flags) |
			     (filter.control & BRBCR_CC ? 0 : cycles);
	bool dropped = false;

	for (; left; left &= left - 1) {
		if (!brbe_decode_or_mark(&records[__ffs(left)], filter))
			dropped = true;
	}
	if (unlikely(unwanted)) {
		for (unsigned int i = 0; i < count; i++)
			records[i].info &= ~unwanted;
	}

	return dropped ? brbe_compact(records, count) : count;
}

/**
 * struct brbe_refused - What keeps a record from being decoded by the table.
 * @fields: Bits of the entry that the table gives.
 * @targets: Bits of the record's target.
 * @types: A bit for each value of BRBINF_TYPE.
 */
struct brbe_refused {
	u64 fields;
	u64 targets;
	u64 types;
};

static __always_inline u64 brbe_type_bit(const union brbe_record *record)
{
	return BIT_ULL(FIELD_GET(BRBINF_TYPE, record->info));
}

/* Decode @count records by the table. Return a bit for each that is refused, and so unchanged. */
static __always_inline u64 brbe_decode_block(union brbe_record *records, const int count,
					     struct brbe_refused refused)
{
	u64 fields[BRBE_BLOCK] __uninitialized;
	u64 all_fields = 0, all_targets = 0, all_types = 0, left = 0;

#pragma GCC unroll 8
	for (int i = 0; i < count; i++) {
		u64 info = records[i].info;

		fields[i] = brbe_plain_fields[FIELD_GET(BRBE_PLAIN_KEY, info)] |
			    FIELD_GET(BRBE_RAW_CYCLES, info) * BRBE_FIELDS(.cycles = 1);
		all_fields |= fields[i];
		all_targets |= records[i].target;
		all_types |= brbe_type_bit(&records[i]);
	}

	if (likely(!(all_fields & refused.fields) && !(all_targets & refused.targets) &&
		   !(all_types & refused.types))) {
#pragma GCC unroll 8
		for (int i = 0; i < count; i++)
			records[i].info = fields[i];
		return 0;
	}

#pragma GCC unroll 8
	for (int i = 0; i < count; i++) {
		if (unlikely(fields[i] & refused.fields || records[i].target & refused.targets ||
			     brbe_type_bit(&records[i]) & refused.types))
			left |= BIT_ULL(i);
		else
			records[i].info = fields[i];
	}
	return left;
}

static __always_inline u64 brbe_decode_blocks(union brbe_record *records, unsigned int count,
					      struct brbe_refused refused)
{
	u64 left = 0;

	for (unsigned int i = 0; i != count; i += BRBE_BLOCK, records += BRBE_BLOCK)
		left |= brbe_decode_block(records, BRBE_BLOCK, refused) << i;
	return left;
}

static __always_inline unsigned int brbe_decode(union brbe_record *records, unsigned int count,
						struct brbe_filter filter)
{
	const u64 user = BRBE_FIELDS(.priv = PERF_BR_PRIV_USER);
	const u64 kernel = BRBE_FIELDS(.priv = PERF_BR_PRIV_KERNEL);
	const u64 fields = BRBE_NOT_PLAIN_CYCLES | (filter.control & BRBCR_E0BRE ? 0 : user) |
			   (filter.control & BRBCR_E1BRE ? 0 : kernel);
	const struct brbe_refused refused = {
		fields, brbe_hidden_addresses(filter), BRBE_BRANCHES & ~filter.types
	};
	unsigned int done = round_down(count, BRBE_BLOCK);
	u64 left;

	/* The architecture has the valid records first, and gives a branch's both its ends. */
	while (done && !(records[done - 1].info & BRBINF_VALID))
		done -= BRBE_BLOCK;

	/* The compiler makes a copy for each usual filter, without the tests that are 0 in it. */
	if (refused.types)
		left = brbe_decode_blocks(records, done, refused);
	else if (refused.targets)
		left = brbe_decode_blocks(records, done,
					  (struct brbe_refused) { fields, refused.targets });
	else
		left = brbe_decode_blocks(records, done, (struct brbe_refused) { fields });

	for (; done != count && records[done].info & BRBINF_VALID; done++) {
		bool is_whole = (records[done].info & BRBINF_VALID) == BRBINF_VALID;

		left |= (is_whole ? brbe_decode_block(&records[done], 1, refused) : 1) << done;
	}

	return brbe_decode_rest(records, done, filter, left);
}

/**
 * brbe_records_decode() - Replace records by the entries that a filter wants.
 * @records: The records, newest first. The first invalid one ends them.
 * @count: How many there are at most, up to BRBE_MAX_RECORDS.
 * @filter: What the reader may see.
 *
 * Return: The number of entries.
 */
unsigned int brbe_records_decode(union brbe_record *records, unsigned int count,
				 struct brbe_filter filter)
{
	return brbe_decode(records, count, filter);
}

/**
 * brbe_records_decode_all() - As brbe_records_decode(), for a privileged reader.
 * @records: The records, newest first. The first invalid one ends them.
 * @count: How many there are at most, up to BRBE_MAX_RECORDS.
 * @brbcr: The control register, which tells whether MPRED means anything.
 *
 * Context: Any. brbe_snapshot() ends by jumping here.
 * Return: The number of entries.
 */
asmlinkage unsigned int brbe_records_decode_all(union brbe_record *records, unsigned int count,
						u64 brbcr)
{
	return brbe_decode(records, count, (struct brbe_filter) {
		.types = BRBE_ALL_TYPES,
		.control = BRBE_ALL_LEVELS | BRBCR_CC | (brbcr & BRBCR_MPRED),
	});
}

NOKPROBE_SYMBOL(brbe_records_decode_all);
