/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-ctxsw: the engine's clock and its properties, all of which are live
 */

#include "qemu/osdep.h"
#include "qemu/units.h"
#include "hw/qdev-core.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "gpu-ctxsw.h"

/* The timer only has to end waits, so it need not fire for every switch. */
#define TIMER_GRAIN_NS (250 * SCALE_US)

void ctxsw_enter(CtxswState *s)
{
    s->now = MAX(s->now, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
    ctxsw_sched_play(s, s->now);
    ctxsw_fecs_land(s, s->now);
}

void ctxsw_leave(CtxswState *s)
{
    int64_t next;

    s->ops->update(s);
    next = MIN(ctxsw_sched_next_event(s), ctxsw_fecs_land(s, s->now));
    if (next != INT64_MAX) {
        timer_mod_anticipate(s->timer, MAX(next, s->now + TIMER_GRAIN_NS));
    }
}

static void ctxsw_tick(void *opaque)
{
    ctxsw_enter(opaque);
    ctxsw_leave(opaque);
}

typedef struct CtxswProperty {
    const char *name;
    size_t offset;
    enum { FLAG, CHOICE, NUMBER, COUNT } kind;
    const char *choices[8];
    uint64_t least;
    uint64_t most;
} CtxswProperty;

#define AT(field) offsetof(CtxswState, field)

static const CtxswProperty ctxsw_properties[] = {
    { "enable-bit", AT(enable_bit), FLAG },
    { "coherent", AT(coherent), FLAG },
    { "autosleep", AT(autosleep), FLAG },
    { "silent", AT(silent), FLAG },
    { "vanish", AT(vanish), FLAG },
    { "stale", AT(stale), FLAG },
    { "full", AT(full), CHOICE, { "drop", "overwrite" } },
    { "bad-kind", AT(bad_kind), CHOICE,
      { "magic", "missing", "future", "past", "order", "tag" } },
    { "fault", AT(fault), CHOICE, { "none", "hang", "mailboxes" } },
    { "records", AT(records), NUMBER, .least = 64, .most = 16384 },
    { "bad-at", AT(bad_at), NUMBER, .most = UINT32_MAX },
    { "late", AT(late_ns), NUMBER, .most = NANOSECONDS_PER_SECOND },
    { "lose-writes", AT(lose_writes), NUMBER, .most = UINT32_MAX },
    { "lose-reads", AT(lose_reads), NUMBER, .most = UINT32_MAX },
    { "flush-ns", AT(flush_ns), NUMBER, .most = NANOSECONDS_PER_SECOND },
    { "timer", AT(timer_hz), NUMBER, .least = 10000000, .most = 100000000 },
    { "switches", AT(switches), COUNT },
    { "dropped", AT(dropped), COUNT },
    { "overflows", AT(overflows), COUNT },
    { "unfinished", AT(unfinished), COUNT },
    { "accesses", AT(accesses), COUNT },
    { "index-accesses", AT(index_accesses), COUNT },
    { "misuses", AT(misuses), COUNT },
};

static const CtxswProperty *ctxsw_property(const char *name)
{
    const CtxswProperty *property = ctxsw_properties;

    while (strcmp(property->name, name)) {
        property++;
    }
    return property;
}

static void ctxsw_get(Object *obj, Visitor *v, const char *name, void *opaque,
                      Error **errp)
{
    const CtxswProperty *property = ctxsw_property(name);
    void *field = opaque + property->offset;

    if (DEVICE(obj)->realized) {
        ctxsw_tick(opaque);
    }
    if (property->kind == FLAG) {
        visit_type_bool(v, name, field, errp);
    } else if (property->kind == CHOICE) {
        char *text = (char *)property->choices[*(uint64_t *)field];

        visit_type_str(v, name, &text, errp);
    } else {
        visit_type_uint64(v, name, field, errp);
    }
}

static bool ctxsw_parse(const CtxswProperty *property, Visitor *v,
                        uint64_t *value, Error **errp)
{
    g_autofree char *text = NULL;

    if (property->kind == NUMBER) {
        if (!visit_type_uint64(v, property->name, value, errp)) {
            return false;
        }
        if (*value < property->least || *value > property->most) {
            error_setg(errp, "%s must be from %" PRIu64 " to %" PRIu64,
                       property->name, property->least, property->most);
            return false;
        }
        return true;
    }

    if (!visit_type_str(v, property->name, &text, errp)) {
        return false;
    }
    for (*value = 0; property->choices[*value]; ++*value) {
        if (!strcmp(text, property->choices[*value])) {
            return true;
        }
    }
    error_setg(errp, "%s cannot be '%s'", property->name, text);
    return false;
}

static void ctxsw_set(Object *obj, Visitor *v, const char *name, void *opaque,
                      Error **errp)
{
    const CtxswProperty *property = ctxsw_property(name);
    void *field = opaque + property->offset;
    bool running = DEVICE(obj)->realized;
    CtxswState *s = opaque;
    uint64_t value;

    if (running) {
        ctxsw_enter(s);
    }
    if (property->kind == FLAG) {
        visit_type_bool(v, name, field, errp);
    } else if (ctxsw_parse(property, v, &value, errp)) {
        *(uint64_t *)field = value;
    }

    if (running) {
        if (s->fault == CTXSW_FAULT_HANG) {
            ctxsw_sched_hang(s);
        } else if (s->fault == CTXSW_FAULT_MAILBOXES) {
            ctxsw_fecs_reset(s);
        }
        ctxsw_fecs_retune(s);
        ctxsw_leave(s);
    }
    s->fault = CTXSW_FAULT_NONE;
}

static const char *const ctxsw_type_names[] = {
    [FLAG] = "bool", [CHOICE] = "str", [NUMBER] = "uint64", [COUNT] = "uint64",
};

void ctxsw_init(CtxswState *s, Object *device, const CtxswOps *ops)
{
    s->ops = ops;
    s->loaded = CTXSW_NONE;
    s->records = 8192;
    s->coherent = true;
    s->timer_hz = CTXSW_TIMER_HZ;
    memory_region_init_io(&s->sched_bar, device, &ctxsw_sched_ops, s,
                          "gpu-ctxsw-sched", 32 * KiB);

    for (int i = 0; i < ARRAY_SIZE(ctxsw_properties); i++) {
        const CtxswProperty *property = &ctxsw_properties[i];

        object_property_add(device, property->name,
                            ctxsw_type_names[property->kind], ctxsw_get,
                            property->kind == COUNT ? NULL : ctxsw_set, NULL,
                            s);
    }
}

void ctxsw_realize(CtxswState *s, AddressSpace *memory)
{
    s->memory = memory;
    s->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, ctxsw_tick, s);
}
