/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-ctxsw: a round-robin scheduler of contexts, and its registers
 *
 * These registers are not NVIDIA's. They tell a test what really happened, and
 * start all work at one instant. On the test device they also stand in for
 * channels.
 */

#include "qemu/osdep.h"
#include "gpu-ctxsw.h"

/* All are 64 bits wide. */
#define REG_FEATURES        0x00
#define REG_RECORDS         0x08
#define REG_COMMAND         0x10
#define REG_EVENTS          0x18    /* reading clears them */
#define REG_CLOCK           0x20
#define REG_CONTEXTS        0x1000
#define CONTEXT_STRIDE      0x80

#define CTX_INSTANCE        0x00
#define CTX_SLICE_NS        0x08
#define CTX_SLICES          0x10
#define CTX_PREEMPT         0x18
#define CTX_STATE           0x20    /* write 1 to bind, and 0 to unbind */
#define CTX_LOADS           0x28
#define CTX_RESIDENT_NS     0x30
#define CTX_FIRST_START     0x38
#define CTX_LAST_START      0x40
#define CTX_CANCEL          0x48    /* writing ends its work */

enum { COMMAND_OFF = 1, COMMAND_ON, COMMAND_RESET, COMMAND_RUN };

#define MIN_SLICE_NS        100
#define MAX_SLICE_NS        (10 * NANOSECONDS_PER_SECOND)

/* The steps of a switch take this long, and less between shorter slices. */
#define FULL_SPEED_SLICE_NS 10000
#define SAVE_NS             1280
#define BETWEEN_NS          128
#define RESTORE_NS          960
static const int64_t preempt_ns[] = { 2048, 1536, 1024, 512 };

/* Return the place in the runlist of the next context with work. */
static int next_turn(CtxswState *s)
{
    for (int i = 1; i <= s->runlist_length && !s->blocked; i++) {
        int place = (s->last_turn + i) % s->runlist_length;
        const CtxswContext *context = &s->contexts[s->runlist[place]];

        if (context->runnable && context->slices && !context->leaving) {
            return place;
        }
    }
    return CTXSW_NONE;
}

static void finish_work(CtxswState *s, CtxswContext *context)
{
    context->runnable = false;
    context->done = true;
    s->events |= CTXSW_EVENT_DONE;
}

static void begin_switch(CtxswState *s, int to, int64_t time)
{
    CtxswSwitch *sw = &s->under_way;
    int64_t scale = FULL_SPEED_SLICE_NS;

    if (to != CTXSW_NONE) {
        scale = MIN(scale, s->contexts[to].slice_ns);
    }
#define STEP(ns) (time += (ns) * scale / FULL_SPEED_SLICE_NS)

    *sw = (CtxswSwitch) { .from = s->loaded, .to = to, .request = time };
    if (sw->from != CTXSW_NONE) {
        CtxswContext *from = &s->contexts[sw->from];

        from->resident_ns += time - from->last_start;
        sw->ack = STEP(preempt_ns[from->preempt]);
        sw->save_end = STEP(SAVE_NS);
    }
    if (to != CTXSW_NONE) {
        sw->restore_start = STEP(BETWEEN_NS);
        STEP(RESTORE_NS);
        s->contexts[to].slices--;
    }
    sw->end = time;
    s->switching = true;
}

static void end_switch(CtxswState *s)
{
    const CtxswSwitch *sw = &s->under_way;

    ctxsw_fecs_log(s, sw);
    s->switching = false;
    s->loaded = sw->to;
    s->slice_end = sw->end;

    if (sw->to != CTXSW_NONE) {
        CtxswContext *to = &s->contexts[sw->to];

        if (!to->loads++) {
            to->first_start = sw->end;
        }
        to->last_start = sw->end;
        if (to->runnable && !to->leaving) {
            s->slice_end = sw->request + to->slice_ns;
        }
        s->switches++;
    }
    if (sw->from != CTXSW_NONE && sw->from != sw->to) {
        s->contexts[sw->from].leaving = false;
    }
}

static CtxswContext *loaded_context(CtxswState *s)
{
    return s->loaded == CTXSW_NONE ? NULL : &s->contexts[s->loaded];
}

static bool is_on_last_slice(const CtxswContext *context)
{
    return context->runnable && !context->slices;
}

int64_t ctxsw_sched_next_event(CtxswState *s)
{
    CtxswContext *loaded = loaded_context(s);

    if (!s->powered || s->hung) {
        return INT64_MAX;
    }
    if (s->switching) {
        return s->under_way.end;
    }
    if ((loaded && (loaded->leaving || is_on_last_slice(loaded))) ||
        next_turn(s) != CTXSW_NONE) {
        return s->slice_end;
    }
    return INT64_MAX;
}

void ctxsw_sched_play(CtxswState *s, int64_t until)
{
    int64_t time;

    while ((time = ctxsw_sched_next_event(s)) <= until) {
        CtxswContext *loaded = loaded_context(s);
        int next;

        if (s->switching) {
            end_switch(s);
            continue;
        }
        if (loaded && is_on_last_slice(loaded)) {
            finish_work(s, loaded);
        }
        next = next_turn(s);
        if (next != CTXSW_NONE) {
            s->last_turn = next;
            begin_switch(s, s->runlist[next], time);
        } else if (loaded && loaded->leaving) {
            begin_switch(s, CTXSW_NONE, time);
        }
    }

    /* An idle engine is ready from whenever it is given something to do. */
    if (time == INT64_MAX) {
        s->slice_end = MAX(s->slice_end, until);
    }
}

/* Have the turn after the present one go to whatever follows a slot. */
static void go_on_from(CtxswState *s, int slot)
{
    const uint8_t *place = memchr(s->runlist, slot, s->runlist_length);

    s->last_turn = place ? place - s->runlist : 0;
}

void ctxsw_sched_set_runlist(CtxswState *s, const uint8_t *slots, int length)
{
    int last = s->runlist[s->last_turn];

    memcpy(s->runlist, slots, length);
    s->runlist_length = length;
    go_on_from(s, last);
}

/* Take the work that a context's fields describe. It waits for COMMAND_RUN. */
void ctxsw_sched_give_work(CtxswContext *context)
{
    context->slice_ns = MIN(MAX(context->slice_ns, MIN_SLICE_NS), MAX_SLICE_NS);
    context->preempt %= ARRAY_SIZE(preempt_ns);
    context->bound = true;
    context->done = false;
}

static void end_slice(CtxswState *s, int slot)
{
    if (s->loaded == slot) {
        s->slice_end = MIN(s->slice_end, s->now);
    }
}

/* A context that is loaded, or about to be, is "leaving" until it is out. */
void ctxsw_sched_preempt(CtxswState *s, int slot)
{
    s->contexts[slot].leaving = s->loaded == slot ||
                                (s->switching && s->under_way.to == slot);
    end_slice(s, slot);
}

void ctxsw_sched_hang(CtxswState *s)
{
    if (s->powered) {
        s->hung = true;
        s->events |= CTXSW_EVENT_HUNG;
    }
}

/* Stop the engine without a switch. The loaded context loses its work. */
void ctxsw_sched_stop(CtxswState *s)
{
    CtxswContext *loaded = loaded_context(s);

    if (loaded) {
        if (!s->switching) {
            loaded->resident_ns += s->now - loaded->last_start;
        }
        loaded->failed = loaded->runnable;
        finish_work(s, loaded);
    }
    if (s->switching && s->under_way.to != CTXSW_NONE) {
        s->contexts[s->under_way.to].slices++;
    }
    for (int slot = 0; slot < CTXSW_SLOTS; slot++) {
        s->contexts[slot].leaving = false;
    }
    s->loaded = CTXSW_NONE;
    s->switching = false;
    s->hung = false;
    s->slice_end = s->now;
    ctxsw_fecs_reset(s);
}

void ctxsw_sched_reset(CtxswState *s)
{
    memset(s->contexts, 0, sizeof(s->contexts));
    s->loaded = CTXSW_NONE;
    s->switching = false;
    s->powered = false;
    ctxsw_sched_stop(s);
    s->events = 0;
}

/* On an idle engine, the lowest slot with work has the first turn. */
static void run_contexts(CtxswState *s)
{
    bool idle = ctxsw_sched_next_event(s) == INT64_MAX;

    for (int slot = CTXSW_SLOTS - 1; slot >= 0; slot--) {
        CtxswContext *context = &s->contexts[slot];

        context->runnable = context->bound && !context->done;
        if (idle && context->runnable && s->runlist_length) {
            go_on_from(s, slot);
            s->last_turn += s->runlist_length - 1;
            s->last_turn %= s->runlist_length;
        }
    }
}

static void run_command(CtxswState *s, uint64_t command)
{
    switch (command) {
    case COMMAND_OFF:
    case COMMAND_ON:
        s->ops->power(s, command == COMMAND_ON);
        break;
    case COMMAND_RESET:
        ctxsw_sched_stop(s);
        break;
    case COMMAND_RUN:
        run_contexts(s);
        break;
    }
}

/* On the test device, a context's instance block is its image too. */
static void set_bound(CtxswState *s, int slot, bool bound)
{
    CtxswContext *context = &s->contexts[slot];

    if (bound && !context->bound && !context->leaving && context->slices) {
        *context = (CtxswContext) {
            .instance = context->instance,
            .slice_ns = context->slice_ns,
            .slices = context->slices,
            .preempt = context->preempt,
        };
        ctxsw_sched_give_work(context);
        ctxsw_fecs_bind(s, context, context->instance);
    } else if (!bound && context->bound) {
        context->bound = false;
        context->runnable = false;
        ctxsw_sched_preempt(s, slot);
    }
}

static uint64_t read_context(CtxswState *s, int slot, hwaddr offset)
{
    CtxswContext *context = &s->contexts[slot];
    bool running = s->loaded == slot && !s->switching;

    switch (offset) {
    case CTX_STATE:
        return (context->bound || context->leaving) | context->done << 1 |
               context->failed << 2;
    case CTX_LOADS:
        return context->loads;
    case CTX_RESIDENT_NS:
        return context->resident_ns +
               (running ? s->now - context->last_start : 0);
    case CTX_FIRST_START:
        return context->first_start;
    case CTX_LAST_START:
        return context->last_start;
    }
    return 0;
}

static void write_context(CtxswState *s, int slot, hwaddr offset,
                          uint64_t value)
{
    CtxswContext *context = &s->contexts[slot];

    if (offset == CTX_STATE) {
        set_bound(s, slot, value & 1);
    } else if (offset == CTX_CANCEL) {
        if (context->bound && !context->done) {
            finish_work(s, context);
            end_slice(s, slot);
        }
    } else if (context->bound || context->leaving) {
        s->misuses++;
    } else if (offset == CTX_INSTANCE) {
        context->instance = value;
    } else if (offset == CTX_SLICE_NS) {
        context->slice_ns = value;
    } else if (offset == CTX_SLICES) {
        context->slices = value;
    } else if (offset == CTX_PREEMPT) {
        context->preempt = value;
    }
}

static int slot_at(hwaddr offset)
{
    hwaddr slot = (offset - REG_CONTEXTS) / CONTEXT_STRIDE;

    return slot < CTXSW_SLOTS ? slot : CTXSW_NONE;
}

static uint64_t read_register(CtxswState *s, hwaddr offset)
{
    uint64_t events = s->events;

    if (slot_at(offset) != CTXSW_NONE) {
        return read_context(s, slot_at(offset), offset % CONTEXT_STRIDE);
    }
    switch (offset) {
    case REG_FEATURES:
        return s->enable_bit | s->coherent << 1 | s->autosleep << 2;
    case REG_RECORDS:
        return s->records;
    case REG_EVENTS:
        s->events = 0;
        return events;
    case REG_CLOCK:
        return s->now;
    }
    return 0;
}

static uint64_t sched_read(void *opaque, hwaddr offset, unsigned size)
{
    CtxswState *s = opaque;
    uint64_t value;

    ctxsw_enter(s);
    value = s->vanish ? ~0ULL : read_register(s, offset);
    ctxsw_leave(s);
    return value;
}

static void sched_write(void *opaque, hwaddr offset, uint64_t value,
                        unsigned size)
{
    CtxswState *s = opaque;

    if (s->vanish) {
        return;
    }
    ctxsw_enter(s);
    if (slot_at(offset) != CTXSW_NONE) {
        write_context(s, slot_at(offset), offset % CONTEXT_STRIDE, value);
    } else if (offset == REG_COMMAND) {
        run_command(s, value);
    }
    ctxsw_leave(s);
}

const MemoryRegionOps ctxsw_sched_ops = {
    .read = sched_read,
    .write = sched_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid.min_access_size = 8,
    .valid.max_access_size = 8,
    .impl.min_access_size = 8,
    .impl.max_access_size = 8,
};
