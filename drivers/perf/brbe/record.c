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

/*
 * The table also says what a filter must allow for the record to pass: one bit for
 * its type and one for its level. They are kept in the entry's reserved field.
 */
#define BRBE_NEEDS(types, levels)	BRBE_FIELDS(.reserved = (types) << 2 | (levels))
#define BRBE_ALL_NEEDS			BRBE_NEEDS(U16_MAX, BRBE_ALL_LEVELS)

/* How many records are decoded for one test of whether they are valid */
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

/**
 * brbe_record_decode() - Turn one record into an entry.
 * @record: The record. It is replaced by the entry if that is wanted.
 * @filter: What the reader may see.
 *
 * Return: true if @filter wants the record.
 */
bool brbe_record_decode(union brbe_record *record, struct brbe_filter filter)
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

NOKPROBE_SYMBOL(brbe_record_decode);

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
		u64 type = BIT_ULL(FIELD_GET(BRBINF_TYPE, info));
		union brbe_record record = { .info = info };
		u64 fields = BRBE_NOT_PLAIN_CYCLES;

		if (brbe_record_decode(&record, all))
			fields = record.info | BRBE_NEEDS(type, brbe_target_level(info));
		WRITE_ONCE(brbe_plain_fields[key], fields);
	}
}

/*
 * As brbe_record_decode(), but a record that is dropped leaves an entry of
 * unknown type with its cycles. Those are unknown too, as they would be in the
 * hardware, if it came from a level which is not recorded.
 */
static noinline bool brbe_decode_or_mark(union brbe_record *record, struct brbe_filter filter)
{
	bool counts;

	if (brbe_record_decode(record, filter))
		return true;

	counts = brbe_wanted_ends(record, filter) == BRBINF_VALID;
	record->info = BRBE_FIELDS(.cycles = counts ? brbe_cycles(record->info) : 0);
	return false;
}

NOKPROBE_SYMBOL(brbe_decode_or_mark);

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

/* As brbe_decode_or_mark(), for a record with both ends unless it is an exception's or an ERET's */
static __always_inline bool brbe_decode_quickly(union brbe_record *record,
						struct brbe_filter filter, u64 refused, u64 shown)
{
	const u64 info = record->info;
	const u64 fields = brbe_plain_fields[FIELD_GET(BRBE_PLAIN_KEY, info)] |
			   FIELD_GET(BRBE_RAW_CYCLES, info) * BRBE_FIELDS(.cycles = 1);

	if (unlikely(fields & refused || record->target & brbe_hidden_addresses(filter)))
		return brbe_decode_or_mark(record, filter);
	record->info = fields & shown;
	return true;
}

static __always_inline unsigned int brbe_decode(union brbe_record *records, unsigned int count,
						struct brbe_filter filter)
{
	const u64 flags = BRBE_FIELDS(.mispred = 1, .predicted = 1);
	const u64 cycles = BRBE_FIELDS(.cycles = U16_MAX);
	const u64 shown = ~(BRBE_ALL_NEEDS | (filter.control & BRBCR_MPRED ? 0 : flags) |
			    (filter.control & BRBCR_CC ? 0 : cycles));
	const u64 refused = BRBE_NOT_PLAIN_CYCLES |
			    (BRBE_ALL_NEEDS ^ BRBE_NEEDS(filter.types & BRBE_BRANCHES,
							 filter.control & BRBE_ALL_LEVELS));
	union brbe_record *record = records;
	unsigned int blocks = count / BRBE_BLOCK;
	bool dropped = false;

	/* The architecture has the valid records first, and gives a branch's both its ends. */
	for (; blocks && record[BRBE_BLOCK - 1].info & BRBINF_VALID; blocks--) {
#pragma GCC unroll 8
		for (int i = 0; i < BRBE_BLOCK; i++, record++) {
			if (!brbe_decode_quickly(record, filter, refused, shown))
				dropped = true;
		}
	}
	for (; record != records + count && record->info & BRBINF_VALID; record++) {
		bool is_whole = (record->info & BRBINF_VALID) == BRBINF_VALID;

		if (!brbe_decode_quickly(record, filter, is_whole ? refused : U64_MAX, shown))
			dropped = true;
	}

	return dropped ? brbe_compact(records, record - records) : record - records;
}

/**
 * brbe_records_decode() - Replace records by the entries that a filter wants.
 * @records: The records, newest first. The first invalid one ends them.
 * @count: How many there are at most.
 * @filter: What the reader may see.
 *
 * Return: The number of entries.
 */
unsigned int brbe_records_decode(union brbe_record *records, unsigned int count,
				 struct brbe_filter filter)
{
	/* The compiler makes a copy for this case, in which no target has to be looked at. */
	if (!brbe_hidden_addresses(filter))
		return brbe_decode(records, count, filter);
	return brbe_decode(records, count, filter);
}

/**
 * brbe_records_decode_all() - As brbe_records_decode(), for a privileged reader.
 * @records: The records, newest first. The first invalid one ends them.
 * @count: How many there are at most.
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
