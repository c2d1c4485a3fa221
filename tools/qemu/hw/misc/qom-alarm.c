/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Change QOM properties at a time on the virtual clock
 *
 * A test that has to know for how long a fault lasted cannot use qom-set,
 * which takes effect at a time of the host's choosing. It can set this
 * device's "schedule" property instead, to an object with these members:
 *
 *   paths     the objects to change
 *   property  the name of their property
 *   value     its new value
 *   after     nanoseconds from now
 *   for       optional: nanoseconds until the old values come back
 *
 * The guest cannot see the device, and pending changes do not migrate.
 */

#include "qemu/osdep.h"
#include "hw/qdev-core.h"
#include "qapi/error.h"
#include "qapi/qapi-builtin-visit.h"
#include "qapi/visitor.h"
#include "qemu/timer.h"
#include "qobject/qobject.h"
#include "qom/qom-qobject.h"

/* Keeps every sum of times far from overflowing */
#define MAX_DELAY_NS (1ULL << 60)

typedef struct Alarm {
    QEMUTimer *timer;
    Object *object;
    char *property;
    QObject *value;
    /* When to put the old value back, or 0 */
    int64_t undo_at;
} Alarm;

static void alarm_ring(void *opaque)
{
    Alarm *a = opaque;
    QObject *old = NULL;

    if (a->undo_at) {
        old = object_property_get_qobject(a->object, a->property, &error_warn);
    }
    object_property_set_qobject(a->object, a->property, a->value, &error_warn);
    qobject_unref(a->value);

    if (old) {
        a->value = old;
        timer_mod(a->timer, a->undo_at);
        a->undo_at = 0;
        return;
    }
    timer_free(a->timer);
    object_unref(a->object);
    g_free(a->property);
    g_free(a);
}

static void alarm_add(strList *paths, const char *property, QObject *value,
                      uint64_t after, uint64_t duration, Error **errp)
{
    int64_t at = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + after;

    if (after > MAX_DELAY_NS || duration > MAX_DELAY_NS) {
        error_setg(errp, "a delay can be at most %llu ns", MAX_DELAY_NS);
        return;
    }
    for (strList *path = paths; path; path = path->next) {
        Object *object = object_resolve_path(path->value, NULL);

        if (!object || !object_property_find(object, property)) {
            error_setg(errp, "no property '%s' at '%s'", property, path->value);
            return;
        }
    }

    for (strList *path = paths; path; path = path->next) {
        Alarm *a = g_new0(Alarm, 1);

        a->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, alarm_ring, a);
        a->object = object_ref(object_resolve_path(path->value, NULL));
        a->property = g_strdup(property);
        a->value = qobject_ref(value);
        a->undo_at = duration ? at + duration : 0;
        timer_mod(a->timer, at);
    }
}

static void alarm_schedule(Object *obj, Visitor *v, const char *name,
                           void *opaque, Error **errp)
{
    g_autoptr(strList) paths = NULL;
    g_autofree char *property = NULL;
    QObject *value = NULL;
    uint64_t after, duration = 0;
    bool has_duration;

    if (!visit_start_struct(v, name, NULL, 0, errp)) {
        return;
    }
    if (visit_type_strList(v, "paths", &paths, errp) &&
        visit_type_str(v, "property", &property, errp) &&
        visit_type_any(v, "value", &value, errp) &&
        visit_type_uint64(v, "after", &after, errp) &&
        (!visit_optional(v, "for", &has_duration) ||
         visit_type_uint64(v, "for", &duration, errp)) &&
        visit_check_struct(v, errp)) {
        alarm_add(paths, property, value, after, duration, errp);
    }
    visit_end_struct(v, NULL);
    qobject_unref(value);
}

static void alarm_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->desc = "Changes QOM properties on the virtual clock";
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    object_class_property_add(oc, "schedule", "any", NULL, alarm_schedule,
                              NULL, NULL);
}

static const TypeInfo alarm_types[] = {
    {
        .name = "qom-alarm",
        .parent = TYPE_DEVICE,
        .class_init = alarm_class_init,
    },
};

DEFINE_TYPES(alarm_types)
