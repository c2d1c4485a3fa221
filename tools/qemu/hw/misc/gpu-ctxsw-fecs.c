/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-ctxsw: the trace registers, context header and records of a GP10B
 */

#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "gpu-ctxsw.h"

#define TRACE_ENABLE        (1u << 31)
#define CURRENT_VALID       (1u << 31)
#define ERROR_RING_FULL     0x26
#define RECORD_MAGIC        0x600dbeef
#define STAMP_SLOTS         13

#define IMAGE_RECORDS       0xac
#define IMAGE_ADDRESS_HI    0xb0
#define IMAGE_ADDRESS_LO    0xb4

/* Beyond this many, late records are written at once, to bound memory. */
#define MAX_LATE_RECORDS    65536

typedef struct LateRecord {
    int64_t due;
    uint64_t address;
    uint8_t data[CTXSW_RECORD_SIZE];
} LateRecord;

/* PTIMER advances by 32 for each cycle of its input. */
static uint64_t ptimer_at(CtxswState *s, int64_t time)
{
    uint64_t cycles = muldiv64(llabs(time - s->ptimer_since), s->ptimer_hz,
                               NANOSECONDS_PER_SECOND);

    if (time < s->ptimer_since) {
        cycles = -cycles;
    }
    return extract64(s->ptimer_base + cycles * 32, 0, 61);
}

void ctxsw_fecs_set_timer(CtxswState *s, uint64_t value)
{
    s->ptimer_base = value & ~31ULL;
    s->ptimer_since = s->now;
    s->ptimer_hz = s->timer_hz;
}

void ctxsw_fecs_retune(CtxswState *s)
{
    if (s->ptimer_hz != s->timer_hz) {
        ctxsw_fecs_set_timer(s, ptimer_at(s, s->now));
    }
}

/* Read the header of a context's image, which is at a physical address. */
void ctxsw_fecs_bind(CtxswState *s, CtxswContext *context, hwaddr address)
{
    uint8_t image[CTXSW_IMAGE_HEADER] = {};
    uint32_t high;

    address_space_read(s->memory, address, MEMTXATTRS_UNSPECIFIED, image,
                       sizeof(image));
    high = ldl_le_p(image + IMAGE_ADDRESS_HI);
    context->ring_records = extract32(ldl_le_p(image + IMAGE_RECORDS), 0, 16);
    context->ring_address = deposit64(ldl_le_p(image + IMAGE_ADDRESS_LO),
                                      32, 28, high);

    /*
     * The GP10B has only system memory, but NVIDIA's driver gives its firmware
     * the aperture 0. What another does is not known.
     */
    if (ldl_le_p(image + IMAGE_MAGIC) != CTXSW_IMAGE_MAGIC ||
        extract32(high, 28, 2)) {
        s->misuses++;
        context->ring_records = 0;
    }

    context->id = ++s->next_id;
    address_space_stl_le(s->memory, address + IMAGE_CONTEXT_ID, context->id,
                         MEMTXATTRS_UNSPECIFIED, NULL);
}

static uint32_t context_pointer(const CtxswContext *context)
{
    return extract64(context->instance, 12, 28);
}

static void put_stamp(uint8_t *record, int slot, uint8_t tag, uint64_t ptimer)
{
    stq_le_p(record + 0x18 + 8 * slot, deposit64(ptimer >> 5, 56, 8, tag));
}

static void fill_record(CtxswState *s, const CtxswSwitch *sw, int64_t until,
                        uint8_t *record)
{
    int64_t times[] = { sw->request, sw->ack, sw->save_end, sw->restore_start,
                        sw->end };
    uint8_t tags[STAMP_SLOTS];

    memset(tags, 0xff, sizeof(tags));
    stl_le_p(record + 0x04, RECORD_MAGIC);
    if (s->stale) {
        stl_le_p(record + 0x0c, s->last_pointer);
        stl_le_p(record + 0x14, s->last_pointer);
    }

    if (sw->from != CTXSW_NONE) {
        const CtxswContext *from = &s->contexts[sw->from];

        stl_le_p(record + 0x08, from->id);
        stl_le_p(record + 0x0c, context_pointer(from));
        tags[0] = 0x01;
        tags[1] = 0x0a + from->preempt;
        tags[2] = 0x03;
    }
    if (sw->to != CTXSW_NONE) {
        const CtxswContext *to = &s->contexts[sw->to];

        stl_le_p(record + 0x10, to->id);
        stl_le_p(record + 0x14, context_pointer(to));
        tags[3] = 0x04;
        tags[4] = 0x05;
    }

    for (int slot = 0; slot < STAMP_SLOTS; slot++) {
        if (tags[slot] != 0xff && times[slot] <= until) {
            put_stamp(record, slot, tags[slot], ptimer_at(s, times[slot]));
        } else {
            put_stamp(record, slot, 0xff, 0);
        }
    }
}

/* Return false if the record is never to reach memory. */
static bool spoil_record(CtxswState *s, const CtxswSwitch *sw, uint8_t *record)
{
    uint64_t time = ptimer_at(s, sw->end);

    switch (s->bad_kind) {
    case CTXSW_BAD_MAGIC:
        stl_le_p(record + 0x04, ~RECORD_MAGIC);
        break;
    case CTXSW_BAD_MISSING:
        return false;
    case CTXSW_BAD_FUTURE:
        put_stamp(record, 4, 0x05, time + 60 * NANOSECONDS_PER_SECOND);
        break;
    case CTXSW_BAD_PAST:
        for (int slot = 0; slot < 5; slot++) {
            put_stamp(record, slot, slot + 1, time - 50 * SCALE_MS);
        }
        break;
    case CTXSW_BAD_ORDER:
        put_stamp(record, 3, 0x04, time);
        put_stamp(record, 4, 0x05, time - 1024);
        break;
    case CTXSW_BAD_TAG:
        put_stamp(record, 5, 0x42, time);
        break;
    }
    return true;
}

static void land_one(CtxswState *s)
{
    g_autofree LateRecord *late = g_queue_pop_head(&s->late_records);

    if (!s->vanish) {
        address_space_write(s->memory, late->address, MEMTXATTRS_UNSPECIFIED,
                            late->data, sizeof(late->data));
    }
}

/* Write the records that are due, and return when the next one is. */
int64_t ctxsw_fecs_land(CtxswState *s, int64_t until)
{
    LateRecord *late;

    while ((late = g_queue_peek_head(&s->late_records))) {
        if (late->due > until && s->late_records.length <= MAX_LATE_RECORDS) {
            return late->due;
        }
        land_one(s);
    }
    return INT64_MAX;
}

/* Return whether there is a slot for another record. */
static bool claim_slot(CtxswState *s)
{
    if (s->unread < s->ring_records - 1) {
        s->unread++;
        return true;
    }

    s->dropped++;
    s->overflows += !s->overflowing;
    s->overflowing = true;
    s->interrupts |= 1;
    s->error = ERROR_RING_FULL;
    return s->full == CTXSW_FULL_OVERWRITE;
}

/* Write a record of the steps that a switch has made by some time. */
static void log_until(CtxswState *s, const CtxswSwitch *sw, int64_t time)
{
    const CtxswContext *context =
        &s->contexts[sw->to != CTXSW_NONE ? sw->to : sw->from];
    g_autofree LateRecord *late = NULL;

    if (s->silent || s->vanish || !context->ring_records ||
        (s->enable_bit && !(s->mailbox1 & TRACE_ENABLE))) {
        return;
    }
    s->ring_records = context->ring_records;
    s->write_index %= s->ring_records;
    if (!claim_slot(s)) {
        return;
    }

    late = g_new0(LateRecord, 1);
    late->due = time + s->late_ns;
    late->address = context->ring_address + s->write_index * CTXSW_RECORD_SIZE;
    s->write_index = (s->write_index + 1) % s->ring_records;

    fill_record(s, sw, time, late->data);
    s->unfinished += time < sw->end;
    if (time < sw->end || !s->bad_at || --s->bad_at ||
        spoil_record(s, sw, late->data)) {
        g_queue_push_tail(&s->late_records, g_steal_pointer(&late));
    }
    ctxsw_fecs_land(s, time);
}

void ctxsw_fecs_log(CtxswState *s, const CtxswSwitch *sw)
{
    log_until(s, sw, sw->end);
    if (sw->from != CTXSW_NONE) {
        s->last_pointer = context_pointer(&s->contexts[sw->from]);
    }
}

/*
 * The flush writes what there is of a switch under way. Firmware that waits
 * for a hung engine to go idle serves no method.
 */
static void flush_records(CtxswState *s)
{
    const CtxswSwitch *sw = &s->under_way;

    if (s->hung) {
        return;
    }
    if (s->switching &&
        (sw->from != CTXSW_NONE || sw->restore_start <= s->now)) {
        log_until(s, sw, s->now);
    }
    s->reply |= 1;
}

void ctxsw_fecs_reset(CtxswState *s)
{
    g_queue_clear_full(&s->late_records, g_free);
    s->write_index = 0;
    s->mailbox1 = 0;
    s->reply = 0;
    s->idle_current = 0;
    s->error = 0;
    s->interrupts = 0;
    s->unread = 0;
    s->overflowing = false;
}

static void set_mailbox1(CtxswState *s, uint32_t value)
{
    uint32_t index = value & ~TRACE_ENABLE;

    if (s->lose_writes) {
        s->lose_writes--;
        return;
    }
    /* How firmware without the enable bit treats that bit is not known. */
    if ((!s->enable_bit && index != value) || index >= s->records) {
        s->misuses++;
    }
    if (s->ring_records && index != (s->mailbox1 & ~TRACE_ENABLE)) {
        s->unread = (s->write_index + s->ring_records -
                     index % s->ring_records) % s->ring_records;
        s->overflowing = false;
    }
    s->mailbox1 = value;
}

static bool is_index(hwaddr offset)
{
    return offset == FECS_MAILBOX0 || offset == FECS_MAILBOX1;
}

uint32_t ctxsw_fecs_read(CtxswState *s, hwaddr offset)
{
    bool flushing = s->flushing;

    /* FECS holds off accesses while it resets a context. */
    s->index_accesses += is_index(offset);
    if (s->lose_reads && (is_index(offset) || offset == FECS_CURRENT) &&
        ++s->reads % s->lose_reads == 0) {
        return CTXSW_NO_ANSWER;
    }

    switch (offset) {
    case PTIMER_TIME_0:
        return ptimer_at(s, s->now);
    case PTIMER_TIME_1:
        return ptimer_at(s, s->now) >> 32;
    case FB_FLUSH:
        s->flushing &= s->now < s->flush_end;
        return flushing ? 3 : 0;
    case FECS_MAILBOX0:
        return s->write_index;
    case FECS_MAILBOX1:
        return s->mailbox1;
    case FECS_REPLY:
        return s->reply;
    case FECS_ERROR:
        return s->error;
    case FECS_CURRENT:
        return s->loaded == CTXSW_NONE ? s->idle_current :
               CURRENT_VALID | context_pointer(&s->contexts[s->loaded]);
    case FECS_INT_STATUS:
        return s->interrupts;
    }
    s->misuses++;
    return 0;
}

void ctxsw_fecs_write(CtxswState *s, hwaddr offset, uint32_t value)
{
    s->index_accesses += is_index(offset);
    switch (offset) {
    case FB_FLUSH:
        s->flushing = value & 1;
        s->flush_end = s->now + s->flush_ns;
        break;
    case FECS_MAILBOX1:
        set_mailbox1(s, value);
        break;
    case FECS_METHOD_DATA:
        break;
    case FECS_METHOD_PUSH:
        s->misuses += value != METHOD_FLUSH;
        flush_records(s);
        break;
    case FECS_REPLY_CLEAR:
        s->reply &= ~value;
        break;
    case FECS_INT_CLEAR:
        s->interrupts &= ~value;
        break;
    default:
        s->misuses++;
    }
}
