/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PowerVM hypervisor's performance counters (H_GET_PERF_COUNTER_INFO)
 *
 * Every property can be changed while the guest runs. The device's state does
 * not migrate; what it calls a migration only changes the numbers.
 */

#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "hw/ppc/spapr.h"
#include "hw/ppc/spapr_gpci.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/cutils.h"
#include "qemu/timer.h"
#include "spapr_gpci_catalogue.h"

#define TYPE_SPAPR_GPCI "spapr-gpci"
OBJECT_DECLARE_SIMPLE_TYPE(SpaprGPCI, SPAPR_GPCI)

#define H_GET_PERF_COUNTER_INFO 0xf080
#define MAX_BUFFER 4096
#define DETAIL_TOO_SMALL 0x1b
#define OWN_UNIT UINT32_MAX
#define OWN_PARTITION 1
#define ENTRY_SIZE 28
#define MAX_ENTRIES 144

/* The header */
enum {
    REQUEST = 0, INDEX = 4, SECONDARY = 8, COUNT = 10, DETAIL = 12,
    ELEMENT_SIZE = 16, VERSION_OUT = 19, DATA = 32,
};

enum { FAIL_NONE, FAIL_AUTHORITY };
static const char *const failure_names[] = {
    "none", "authority", "hardware", "function", "unavailable", "privilege",
    "parameter", NULL
};
static const int failure_codes[] = {
    H_SUCCESS, H_AUTHORITY, H_HARDWARE, H_FUNCTION, H_NOT_AVAILABLE,
    H_PRIVILEGE, H_PARAMETER,
};

enum { GOOD, EMPTY, STUCK, SINGLE, OVERCOUNT, SIZELESS, RANDOM, SPARSE };
static const char *const reply_names[] = {
    "good", "empty", "stuck", "single", "overcount", "sizeless", "random",
    "sparse", NULL
};

enum { CAPS_GOOD, CAPS_BARE, CAPS_PARTIAL };
static const char *const caps_names[] = { "good", "bare", "partial", NULL };

enum { DRAFT_SAME, DRAFT_ABSENT, DRAFT_MOVED };
static const char *const draft_names[] = { "same", "absent", "moved", NULL };

enum { VERSION_8, VERSION_6 };
static const char *const version_names[] = { "8", "6", NULL };

typedef struct Override {
    uint64_t request, unit, offset;
    /* Added to the field, so that a counter goes on from the value given */
    uint64_t difference;
} Override;

struct SpaprGPCI {
    DeviceState parent_obj;

    uint64_t fail, reply, caps, draft, version, next_version;
    uint64_t ga, expanded, lab, privileged;
    uint64_t processors, chips, domains, partitions, vcpus, spread;
    uint64_t absent, processor, uptime, next_uptime;
    uint64_t calls, writes;
    GArray *overrides;
    GRand *random;
};

/* One call, as it is being answered */
typedef struct Call {
    const GPCIRequest *request;
    uint64_t us;
    uint8_t buffer[MAX_BUFFER];
    size_t size, used;
} Call;

static SpaprGPCI *the_device;

static unsigned version(SpaprGPCI *s)
{
    return s->version == VERSION_8 ? 8 : 6;
}

static uint64_t uptime_us(SpaprGPCI *s)
{
    return s->uptime * G_USEC_PER_SEC + qemu_clock_get_us(QEMU_CLOCK_VIRTUAL);
}

/* Only a draft header describes these, so real firmware may differ. */
static bool is_draft(const GPCIRequest *request)
{
    return request->id == 0x91 || request->id == 0x95 || request->id == 0xc0;
}

static bool is_available(SpaprGPCI *s, const GPCIRequest *request)
{
    if (!request || version(s) < request->first_version ||
        version(s) > request->last_version ||
        (is_draft(request) && s->draft == DRAFT_ABSENT)) {
        return false;
    }
    return request->id == GPCI_CAPABILITIES ||
           (request->id <= 0x60 ? s->ga :
            request->id <= 0x100 ? s->expanded : s->lab);
}

static uint32_t own_unit(SpaprGPCI *s, GPCIKind kind)
{
    return kind == GPCI_PROCESSOR ? s->processor :
           kind >= GPCI_PARTITION ? OWN_PARTITION : 0;
}

/* Move to the first unit at or after this one, if there is any. */
static bool find_unit(SpaprGPCI *s, GPCIKind kind, uint32_t *unit,
                      uint32_t *secondary)
{
    uint32_t end = kind == GPCI_SYSTEM ? 1 :
                   kind == GPCI_PROCESSOR ? s->processors :
                   kind == GPCI_CHIP ? s->chips :
                   kind == GPCI_DOMAIN ? s->domains : s->partitions + 1;

    for (; *unit < end; ++*unit, *secondary = 0) {
        if (kind == GPCI_SYSTEM ||
            (*unit != s->absent && (*unit || kind < GPCI_PARTITION) &&
             (kind != GPCI_VCPU || *secondary < s->vcpus))) {
            return true;
        }
    }
    return false;
}

static Override *find_override(SpaprGPCI *s, uint64_t request, uint64_t unit,
                               uint64_t offset)
{
    for (unsigned i = 0; i < s->overrides->len; i++) {
        Override *o = &g_array_index(s->overrides, Override, i);

        if (o->request == request && o->unit == unit && o->offset == offset) {
            return o;
        }
    }
    return NULL;
}

/* Return false if the element does not fit. */
static bool add_element(SpaprGPCI *s, Call *call, uint32_t unit,
                        uint32_t secondary)
{
    const GPCIRequest *request = call->request;
    unsigned entries = request->id == GPCI_PARTITION_AFFINITY ? s->spread : 0;
    size_t size = request->size + entries * ENTRY_SIZE;
    uint8_t *element = call->buffer + call->used;

    if (size > call->size - call->used) {
        return false;
    }
    call->used += size;
    if (s->reply != SPARSE) {
        memset(element, 0, size);
    }

    for (unsigned offset = 0; offset < request->size; offset++) {
        const GPCIField *field = gpci_find_field(request, offset);

        if (field) {
            Override *o = find_override(s, request->id, unit, offset);

            stn_be_p(element + offset, field->size, (o ? o->difference : 0) +
                     gpci_field_value(request, offset, unit, secondary,
                                      call->us));
        }
    }

    if (request->id == GPCI_CAPABILITIES) {
        element[0] = s->privileged && s->fail != FAIL_AUTHORITY;
        element[1] = s->ga << 7 | s->expanded << 6 | s->lab << 5;
    } else if (request->id == GPCI_PARTITION_AFFINITY) {
        stw_be_p(element + 12, entries);
        stw_be_p(element + 14, ENTRY_SIZE);
        for (unsigned i = 0; i < entries; i++) {
            /* The domain, counting down from the last */
            stw_be_p(element + request->size + i * ENTRY_SIZE,
                     s->domains - 1 - i % s->domains);
        }
    } else if (is_draft(request) && s->draft == DRAFT_MOVED) {
        memmove(element + 4, element, size - 4);
        memset(element, 0, 4);
    }
    return true;
}

static target_long too_small(Call *call)
{
    stl_be_p(call->buffer + DETAIL, DETAIL_TOO_SMALL);
    return H_PARAMETER;
}

static target_long list_units(SpaprGPCI *s, Call *call, unsigned most)
{
    GPCIKind kind = call->request->kind;
    uint32_t unit = ldl_be_p(call->buffer + INDEX);
    uint32_t secondary = kind == GPCI_VCPU ? lduw_be_p(call->buffer + SECONDARY)
                                           : 0;
    bool only_own = unit == OWN_UNIT || kind == GPCI_SYSTEM;
    unsigned count = 0;

    if (only_own) {
        unit = own_unit(s, kind);
    }
    for (; find_unit(s, kind, &unit, &secondary);
         kind == GPCI_VCPU ? secondary++ : unit++) {
        if (count == most || !add_element(s, call, unit, secondary)) {
            return too_small(call);
        }
        if (!count && kind != GPCI_SYSTEM) {
            stl_be_p(call->buffer + INDEX, unit);
            stw_be_p(call->buffer + SECONDARY, secondary);
        }
        stw_be_p(call->buffer + COUNT, ++count);
        if (only_own) {
            break;
        }
    }
    return H_SUCCESS;
}

static target_long misreply(SpaprGPCI *s, Call *call)
{
    target_long result;

    switch (s->reply) {
    case EMPTY:
        return too_small(call);
    case STUCK:
        stl_be_p(call->buffer + INDEX, 0);
        stw_be_p(call->buffer + SECONDARY, 0);
        list_units(s, call, 2);
        return too_small(call);
    case SINGLE:
        return list_units(s, call, 1);
    case SPARSE:
        return list_units(s, call, UINT_MAX);
    case RANDOM:
        for (size_t i = DATA; i < call->size; i++) {
            call->buffer[i] = g_rand_int(s->random);
        }
        call->used = call->size;
        stw_be_p(call->buffer + COUNT, g_rand_int_range(s->random, 0, 70));
        stw_be_p(call->buffer + ELEMENT_SIZE,
                 g_rand_int_range(s->random, 0, 100));
        return g_rand_boolean(s->random) ? too_small(call) : H_SUCCESS;
    default:
        result = list_units(s, call, UINT_MAX);
        if (s->reply == OVERCOUNT) {
            stw_be_p(call->buffer + COUNT, UINT16_MAX);
        } else {
            stw_be_p(call->buffer + ELEMENT_SIZE, 0);
        }
        return result;
    }
}

static target_long misreply_capabilities(SpaprGPCI *s, Call *call)
{
    list_units(s, call, 1);
    if (s->caps == CAPS_PARTIAL) {
        return too_small(call);
    }
    stw_be_p(call->buffer + COUNT, 0);
    stw_be_p(call->buffer + ELEMENT_SIZE, 0);
    return H_SUCCESS;
}

/* The checks are in LoPAR's order. */
static target_long answer(SpaprGPCI *s, Call *call)
{
    uint32_t id = ldl_be_p(call->buffer + REQUEST);
    uint32_t index = ldl_be_p(call->buffer + INDEX);
    const GPCIRequest *request = gpci_find_request(id);

    stw_be_p(call->buffer + COUNT, 0);
    stl_be_p(call->buffer + DETAIL, 0);
    if (!request || call->buffer[VERSION_OUT]) {
        return H_PARAMETER;
    }
    if (!is_available(s, request) ||
        (id == GPCI_CAPABILITIES && index != OWN_UNIT)) {
        return H_NOT_AVAILABLE;
    }
    if (s->fail && (s->fail != FAIL_AUTHORITY || id != GPCI_CAPABILITIES)) {
        return failure_codes[s->fail];
    }
    if (!s->privileged && index != OWN_UNIT) {
        return H_AUTHORITY;
    }

    s->writes += id == GPCI_SET_MMCRH;
    call->request = request;
    call->us = uptime_us(s);
    call->buffer[VERSION_OUT] = version(s);
    stw_be_p(call->buffer + ELEMENT_SIZE, request->size);
    if (s->reply != GOOD && id != GPCI_CAPABILITIES) {
        return misreply(s, call);
    }
    if (s->caps != CAPS_GOOD && id == GPCI_CAPABILITIES) {
        return misreply_capabilities(s, call);
    }
    return list_units(s, call, UINT_MAX);
}

static target_ulong h_get_perf_counter_info(PowerPCCPU *cpu,
                                            SpaprMachineState *spapr,
                                            target_ulong opcode,
                                            target_ulong *args)
{
    uint64_t ram_size = MACHINE(spapr)->ram_size;
    Call call = { .size = args[1], .used = DATA };
    target_long result;

    the_device->calls++;
    if (args[0] > ram_size || args[1] > ram_size - args[0]) {
        return H_PRIVILEGE;
    }
    if (args[1] < DATA || args[1] > MAX_BUFFER) {
        return H_PARAMETER;
    }
    address_space_read(&address_space_memory, args[0], MEMTXATTRS_UNSPECIFIED,
                       call.buffer, call.size);
    result = answer(the_device, &call);
    /* What is past the reply stays as the guest left it. */
    address_space_write(&address_space_memory, args[0], MEMTXATTRS_UNSPECIFIED,
                        call.buffer, call.used);
    return result;
}

bool spapr_gpci_migrate(void)
{
    SpaprGPCI *s = the_device;
    uint64_t uptime, firmware;

    if (!s) {
        return false;
    }
    /* Swap the machines, so that a second migration returns to the first. */
    uptime = s->uptime;
    firmware = s->version;
    s->uptime = s->next_uptime;
    s->version = s->next_version;
    s->next_uptime = uptime;
    s->next_version = firmware;
    g_array_set_size(s->overrides, 0);
    return true;
}

static void set_value(Object *obj, const char *text, Error **errp)
{
    SpaprGPCI *s = SPAPR_GPCI(obj);
    g_auto(GStrv) words = g_strsplit(text, ":", 0);
    const GPCIRequest *request;
    Override new, *old;
    uint64_t value;

    if (!strcmp(text, "none")) {
        g_array_set_size(s->overrides, 0);
        return;
    }
    if (g_strv_length(words) != 4 ||
        qemu_strtou64(words[0], NULL, 0, &new.request) ||
        qemu_strtou64(words[1], NULL, 0, &new.unit) ||
        qemu_strtou64(words[2], NULL, 0, &new.offset) ||
        qemu_strtou64(words[3], NULL, 0, &value)) {
        error_setg(errp, "expected REQUEST:UNIT:OFFSET:VALUE, or none");
        return;
    }
    request = new.request > UINT32_MAX ? NULL : gpci_find_request(new.request);
    if (!request || new.offset >= request->size ||
        !gpci_find_field(request, new.offset)) {
        error_setg(errp, "request %s has no field at offset %s",
                   words[0], words[2]);
        return;
    }

    new.difference = value - gpci_field_value(request, new.offset, new.unit, 0,
                                              uptime_us(s));
    old = find_override(s, new.request, new.unit, new.offset);
    if (old) {
        *old = new;
    } else {
        g_array_append_val(s->overrides, new);
    }
}

static char *get_value(Object *obj, Error **errp)
{
    return g_strdup(SPAPR_GPCI(obj)->overrides->len ? "set" : "none");
}

/* A property that is a name from a list, a switch, or a number up to most */
typedef struct Setting {
    const char *name;
    size_t offset;
    uint64_t initial;
    uint64_t most;
    const char *const *names;
} Setting;

#define AT(member) offsetof(SpaprGPCI, member)
#define SWITCH 1

static const Setting settings[] = {
    { "fail", AT(fail), .names = failure_names },
    { "reply", AT(reply), .names = reply_names },
    { "caps", AT(caps), .names = caps_names },
    { "draft", AT(draft), .names = draft_names },
    { "version", AT(version), .names = version_names },
    { "next-version", AT(next_version), .names = version_names },
    { "ga", AT(ga), true, SWITCH },
    { "expanded", AT(expanded), true, SWITCH },
    { "lab", AT(lab), false, SWITCH },
    { "privileged", AT(privileged), true, SWITCH },
    { "processors", AT(processors), 16, 4096 },
    { "chips", AT(chips), 16, 4096 },
    { "domains", AT(domains), 4, 4096 },
    { "partitions", AT(partitions), 4, 4096 },
    { "vcpus", AT(vcpus), 2, 4096 },
    { "spread", AT(spread), 2, MAX_ENTRIES },
    { "absent", AT(absent), UINT16_MAX, UINT16_MAX },
    { "processor", AT(processor), 0, 4095 },
    { "uptime", AT(uptime), 1000000, 1000000000 },
    { "next-uptime", AT(next_uptime), 5000, 1000000000 },
};

static uint64_t *member(Object *obj, const Setting *setting)
{
    return (void *)obj + setting->offset;
}

/* This serves to get as well as to set: the visitor decides. */
static void visit_setting(Object *obj, Visitor *v, const char *name,
                          void *opaque, Error **errp)
{
    const Setting *setting = opaque;
    uint64_t value = *member(obj, setting);
    bool on = value;
    int choice = value;

    if (setting->names) {
        QEnumLookup lookup = {
            .array = setting->names,
            .size = g_strv_length((char **)setting->names),
        };

        if (!visit_type_enum(v, name, &choice, &lookup, errp)) {
            return;
        }
        value = choice;
    } else if (setting->most == SWITCH) {
        if (!visit_type_bool(v, name, &on, errp)) {
            return;
        }
        value = on;
    } else if (!visit_type_uint64(v, name, &value, errp)) {
        return;
    } else if (value > setting->most || (!value && !strcmp(name, "domains"))) {
        error_setg(errp, "%s cannot be %" PRIu64, name, value);
        return;
    }
    *member(obj, setting) = value;
}

static void gpci_init(Object *obj)
{
    SpaprGPCI *s = SPAPR_GPCI(obj);

    s->overrides = g_array_new(false, false, sizeof(Override));
    s->random = g_rand_new_with_seed(1);
    for (int i = 0; i < ARRAY_SIZE(settings); i++) {
        const Setting *setting = &settings[i];

        *member(obj, setting) = setting->initial;
        object_property_add(obj, setting->name,
                            setting->names ? "str" :
                            setting->most == SWITCH ? "bool" : "uint64",
                            visit_setting, visit_setting, NULL,
                            (void *)setting);
    }
    object_property_add_str(obj, "value", get_value, set_value);
    object_property_add_uint64_ptr(obj, "calls", &s->calls, OBJ_PROP_FLAG_READ);
    object_property_add_uint64_ptr(obj, "writes", &s->writes,
                                   OBJ_PROP_FLAG_READ);
}

static void gpci_finalize(Object *obj)
{
    g_array_unref(SPAPR_GPCI(obj)->overrides);
    g_rand_free(SPAPR_GPCI(obj)->random);
}

static void gpci_realize(DeviceState *dev, Error **errp)
{
    if (the_device) {
        error_setg(errp, "there can be only one " TYPE_SPAPR_GPCI);
        return;
    }
    the_device = SPAPR_GPCI(dev);
    spapr_register_hypercall(H_GET_PERF_COUNTER_INFO, h_get_perf_counter_info);
}

static void gpci_class_init(ObjectClass *oc, void *data)
{
    static const VMStateDescription vmstate = {
        .name = TYPE_SPAPR_GPCI,
        .unmigratable = true,
    };
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->desc = "The hypervisor's performance counters";
    dc->realize = gpci_realize;
    dc->hotpluggable = false;
    dc->vmsd = &vmstate;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
}

static const TypeInfo gpci_types[] = {
    {
        .name = TYPE_SPAPR_GPCI,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(SpaprGPCI),
        .instance_init = gpci_init,
        .instance_finalize = gpci_finalize,
        .class_init = gpci_class_init,
    },
};

DEFINE_TYPES(gpci_types)
