#include "carry/steps.h"

#include "instr/release.h"

#include <stdatomic.h>

typedef struct assembly {
    const pgo_carry_job *job;
    const pgo_carry_binding *binding;
    pgo_instr_profile *profile;
    pgo_failure *err;
} assembly;

/* A function that is not known by another name now keeps its old one: it may be in a library. */
static uint64_t new_md5(const assembly *a, uint64_t md5)
{
    const uint64_t *old = pgo_map_find(&a->binding->old_names, md5);
    uint32_t name = old ? a->job->new_names[*old] : PGO_CFG_NONE;
    return name == PGO_CFG_NONE ? md5 : pgo_md5(a->job->to->names.items[name]);
}

static void *copy(assembly *a, const void *items, size_t count, size_t item_size)
{
    void *kept = pgo_arena_alloc(&a->profile->arena, count, item_size, a->err);
    return kept && count ? memcpy(kept, items, count * item_size) : kept;
}

/* The sites become the record's own, so that their targets can be renamed. */
static void add_record(assembly *a, pgo_str text, const pgo_record *model)
{
    pgo_name *name =
        pgo_names_add(a->profile->names, pgo_md5(text), text, &a->profile->arena, a->err);
    pgo_record *record = copy(a, model, 1, sizeof *model);
    if (!name || !record)
        return;
    record->sites = copy(a, model->sites, pgo_site_count(&model->shape), sizeof(pgo_site));
    for (uint32_t i = 0; record->sites && i < model->shape.sites[PGO_CALL_TARGETS]; i++) {
        pgo_site *site = &record->sites[i];
        site->values = copy(a, site->values, site->count, sizeof(pgo_value));
        site->is_by_value = false;
        for (uint32_t v = 0; site->values && v < site->count; v++)
            site->values[v].value = new_md5(a, site->values[v].value);
    }
    pgo_record *first = atomic_load(&name->data), **link = &first;
    if (!first)
        (void)PGO_PUSH(&a->profile->functions, a->err, (pgo_function){name});
    while (*link && (*link)->hash < record->hash)
        link = &(*link)->next;
    record->next = *link;
    *link = record;
    atomic_store(&name->data, first);
}

static void add_extras(assembly *a, const pgo_extras *old)
{
    pgo_extras *extras = &a->profile->extras;
    for (size_t i = 0; i < old->vtable_names.count; i++)
        (void)PGO_PUSH(&extras->vtable_names, a->err, old->vtable_names.items[i]);
    extras->traces_seen = old->traces_seen;
    for (size_t i = 0; i < old->traces.count; i++) {
        pgo_temporal_trace trace = old->traces.items[i];
        trace.md5s = copy(a, trace.md5s, trace.count, sizeof *trace.md5s);
        for (size_t at = 0; trace.md5s && at < trace.count; at++)
            trace.md5s[at] = new_md5(a, trace.md5s[at]);
        (void)PGO_PUSH(&extras->traces, a->err, trace);
    }
}

static void fill(assembly *a, const pgo_carry_request *request)
{
    const pgo_carry_job *job = a->job;
    pgo_instr_profile *profile = a->profile;
    for (const pgo_new_function *f = job->new; f < job->new + job->to->functions.count; f++)
        if (f->outcome > PGO_CARRY_TOO_POOR)
            add_record(a, job->to->names.items[f->cfg->name], &f->record);
    for (size_t i = 0; i < a->binding->strays.count; i++) {
        const pgo_stray_record *stray = &a->binding->strays.items[i];
        if (stray->is_passed_on)
            add_record(a, pgo_name_str(stray->name), stray->record);
    }
    for (size_t i = 0; i < profile->functions.count; i++)
        profile->functions.items[i].records = atomic_load(&profile->functions.items[i].name->data);
    add_extras(a, &request->profile->extras);

    const pgo_release *reader = job->to->release ? pgo_release_numbered(job->to->release) : NULL;
    profile->flags = PGO_FLAG_IR | job->to->flags | (request->profile->flags & PGO_FLAG_TEMPORAL);
    profile->version = reader ? reader->indexed : request->profile->version;
    pgo_instr_fit_version(profile, NULL, request->observer);
}

pgo_instr_profile *pgo_assemble_profile(const pgo_carry_request *request, pgo_carry_job *job,
                                        const pgo_carry_binding *binding, pgo_failure *err)
{
    pgo_instr_profile *profile = PGO_NEW(pgo_instr_profile, 1, err);
    if (!profile)
        return NULL;
    pgo_arena_adopt(&profile->arena, &job->arena);
    profile->names = pgo_names_new(job->to->functions.count, err);
    profile->vtable_names = pgo_names_new(0, err);
    if (pgo_ok(err))
        fill(&(assembly){job, binding, profile, err}, request);
    return profile;
}
