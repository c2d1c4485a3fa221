/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-ctxsw: the trace registers, context header and records of a GP10B
 */

#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "gpu-ctxsw.h"

#define PTIMER_TIME_0       0x009400
#define PTIMER_TIME_1       0x009410
#define FB_FLUSH            0x070000
#define FECS_MAILBOX0       0x409040
#define FECS_MAILBOX1       0x409044
#define FECS_METHOD_DATA    0x409500
#define FECS_METHOD_PUSH    0x409504
#define FECS_REPLY          0x409800
#define FECS_ERROR          0x409818
#define FECS_REPLY_CLEAR    0x409840
#define FECS_CURRENT        0x409b00
#define FECS_INT_STATUS     0x409c18
#define FECS_INT_CLEAR      0x409c20

#define TRACE_ENABLE        (1u << 31)
#define CURRENT_VALID       (1u << 31)
#define APERTURE_COHERENT   (2u << 28)
#define METHOD_FLUSH        0x3d
#define ERROR_RING_FULL     0x26
#define RECORD_MAGIC        0x600dbeef
#define STAMP_SLOTS         13

#define IMAGE_RECORDS       0xac
#define IMAGE_ADDRESS_HI    0xb0
#define IMAGE_ADDRESS_LO    0xb4
#define IMAGE_CONTEXT_ID    0xf0
#define IMAGE_MAGIC         0xfc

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

void ctxsw_fecs_bind(CtxswState *s, CtxswContext *context)
{
    uint8_t image[0x100] = {};
    uint8_t id[4];
    uint32_t high;

    pci_dma_read(&s->parent_obj, context->instance, image, sizeof(image));
    high = ldl_le_p(image + IMAGE_ADDRESS_HI);
    context->ring_records = extract32(ldl_le_p(image + IMAGE_RECORDS), 0, 16);
    context->ring_address = deposit64(ldl_le_p(image + IMAGE_ADDRESS_LO),
                                      32, 28, high);

    /* This GPU has no memory of its own for a ring to be in. */
    if (ldl_le_p(image + IMAGE_MAGIC) != 0x600dc0de ||
        (context->ring_records && extract32(high, 28, 2) < 2)) {
        s->misuses++;
        context->ring_records = 0;
    }

    context->id = ++s->next_id;
    stl_le_p(id, context->id);
    pci_dma_write(&s->parent_obj, context->instance + IMAGE_CONTEXT_ID, id, 4);
}

static uint32_t context_pointer(const CtxswContext *context)
{
    return extract64(context->instance, 12, 28);
}

static void put_stamp(uint8_t *record, int slot, uint8_t tag, uint64_t ptimer)
{
    stq_le_p(record + 0x18 + 8 * slot, deposit64(ptimer >> 5, 56, 8, tag));
}

static void fill_record(CtxswState *s, const CtxswSwitch *sw, uint8_t *record)
{
    stl_le_p(record + 0x04, RECORD_MAGIC);
    for (int slot = 0; slot < STAMP_SLOTS; slot++) {
        put_stamp(record, slot, 0xff, 0);
    }

    if (sw->from != CTXSW_NONE) {
        const CtxswContext *from = &s->contexts[sw->from];

        stl_le_p(record + 0x08, from->id);
        stl_le_p(record + 0x0c, context_pointer(from));
        put_stamp(record, 0, 0x01, ptimer_at(s, sw->request));
        put_stamp(record, 1, 0x0a + from->preempt, ptimer_at(s, sw->ack));
        put_stamp(record, 2, 0x03, ptimer_at(s, sw->save_end));
    }
    if (sw->to != CTXSW_NONE) {
        const CtxswContext *to = &s->contexts[sw->to];

        stl_le_p(record + 0x10, to->id);
        stl_le_p(record + 0x14, context_pointer(to));
        put_stamp(record, 3, 0x04, ptimer_at(s, sw->restore_start));
        put_stamp(record, 4, 0x05, ptimer_at(s, sw->end));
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
        pci_dma_write(&s->parent_obj, late->address, late->data,
                      sizeof(late->data));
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

void ctxsw_fecs_log(CtxswState *s, const CtxswSwitch *sw)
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
    late->due = sw->end + s->late_ns;
    late->address = context->ring_address + s->write_index * CTXSW_RECORD_SIZE;
    s->write_index = (s->write_index + 1) % s->ring_records;

    fill_record(s, sw, late->data);
    if (!s->bad_at || --s->bad_at || spoil_record(s, sw, late->data)) {
        g_queue_push_tail(&s->late_records, g_steal_pointer(&late));
    }
    ctxsw_fecs_land(s, sw->end);
}

void ctxsw_fecs_reset(CtxswState *s)
{
    g_queue_clear_full(&s->late_records, g_free);
    s->write_index = 0;
    s->mailbox1 = 0;
    s->reply = 0;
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

static uint32_t read_register(CtxswState *s, hwaddr offset)
{
    bool flushing = s->flushing;

    switch (offset) {
    case PTIMER_TIME_0:
        return ptimer_at(s, s->now);
    case PTIMER_TIME_1:
        return ptimer_at(s, s->now) >> 32;
    case FB_FLUSH:
        s->flushing = false;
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
        return s->loaded == CTXSW_NONE ? 0 : CURRENT_VALID | APERTURE_COHERENT |
               context_pointer(&s->contexts[s->loaded]);
    case FECS_INT_STATUS:
        return s->interrupts;
    }
    s->misuses++;
    return 0;
}

static void write_register(CtxswState *s, hwaddr offset, uint32_t value)
{
    switch (offset) {
    case FB_FLUSH:
        s->flushing = value & 1;
        break;
    case FECS_MAILBOX1:
        set_mailbox1(s, value);
        break;
    case FECS_METHOD_DATA:
        break;
    case FECS_METHOD_PUSH:
        s->misuses += value != METHOD_FLUSH;
        s->reply |= 1;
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

static bool access_begins(CtxswState *s)
{
    ctxsw_enter(s);
    s->accesses++;
    s->misuses += !s->powered;
    return s->powered && !s->vanish;
}

static uint64_t fecs_read(void *opaque, hwaddr offset, unsigned size)
{
    CtxswState *s = opaque;
    uint32_t value = access_begins(s) ? read_register(s, offset) : ~0u;

    ctxsw_leave(s);
    return value;
}

static void fecs_write(void *opaque, hwaddr offset, uint64_t value,
                       unsigned size)
{
    CtxswState *s = opaque;

    if (access_begins(s)) {
        write_register(s, offset, value);
    }
    ctxsw_leave(s);
}

const MemoryRegionOps ctxsw_fecs_ops = {
    .read = fecs_read,
    .write = fecs_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid.min_access_size = 4,
    .valid.max_access_size = 4,
};
