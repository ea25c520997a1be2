#include "carry/steps.h"

#include "profile/static_names.h"

/* With more of its counts in other graphs than the map's, a profile is of another build. */
static const double most_mismatch = 0.1;

static const uint64_t placing = PGO_FLAG_ENTRY_FIRST | PGO_FLAG_LOOP_ENTRIES;

typedef struct binder {
    pgo_carry_job *job;
    pgo_carry_binding *binding;
    pgo_failure *err;
    pgo_map old_names, new_names, old_graphs, new_graphs;
    bool keeps_placing; /* both builds place the counters of one graph alike */
    size_t found_records, cs_records;
    double found, mismatched, unmapped;
    pgo_stray_record worst; /* of the mismatched */
} binder;

static bool check_kind(const pgo_carry_request *request, const pgo_cfg_set *from, pgo_failure *err)
{
    uint64_t flags = request->profile->flags;
    if (!(flags & PGO_FLAG_IR) || flags & PGO_FLAG_BYTE_COVERAGE)
        return pgo_fail_in(err, request->label, PGO_UNSUPPORTED,
                           "it is a %s profile, and only the counts of -fprofile-generate can be "
                           "carried; train with that flag",
                           pgo_instr_kind_name(flags));
    if ((flags ^ from->flags) & placing)
        return pgo_fail_in(err, request->label, PGO_INCOMPATIBLE,
                           "its counters are placed in another way (entry first, loop entries) "
                           "than those of %s; --from needs the map of the build that was trained",
                           request->from);
    return true;
}

static void index_graphs(const pgo_cfg_set *set, pgo_map *names, pgo_map *graphs, pgo_failure *err)
{
    for (size_t i = 0; i < set->functions.count; i++) {
        const pgo_cfg *cfg = &set->functions.items[i];
        uint64_t key = pgo_agreeing_hash(set->names.items[cfg->name]);
        uint64_t *name = pgo_map_insert(names, key, err);
        uint64_t *id = pgo_map_insert(graphs, pgo_hash_pair(key, cfg->hash), err);
        if (name)
            *name = cfg->name;
        if (id)
            *id = i;
    }
}

/* A record without an old graph cannot be mended. It goes on unless it is known not to fit. */
static bool can_pass_on(binder *b, uint64_t key, const pgo_record *record)
{
    if (!b->keeps_placing)
        return false;
    const uint64_t *id = pgo_map_find(&b->new_graphs, pgo_hash_pair(key, record->hash));
    if (!id)
        return !pgo_map_find(&b->new_names, key);
    pgo_new_function *f = &b->job->new[*id];
    f->is_passed_on = f->cfg->shape.counters == record->shape.counters;
    return f->is_passed_on;
}

static void bind_record(binder *b, const pgo_name *name, uint64_t key, const pgo_record *record)
{
    pgo_stray_record stray = {name, record, pgo_record_total(record)};
    const uint64_t *id = pgo_map_find(&b->old_graphs, pgo_hash_pair(key, record->hash));
    pgo_old_function *old = id ? &b->job->old[*id] : NULL;
    if (old && old->cfg->shape.counters == record->shape.counters) {
        old->record = record;
        old->total = stray.total;
        b->found += stray.total;
        b->found_records++;
        return;
    }
    if (pgo_map_find(&b->old_names, key)) {
        b->mismatched += stray.total;
        if (stray.total > b->worst.total)
            b->worst = stray;
    } else {
        b->unmapped += stray.total;
        stray.is_passed_on = can_pass_on(b, key, record);
    }
    (void)PGO_PUSH(&b->binding->strays, b->err, stray);
}

static void bind_function(binder *b, const pgo_function *f)
{
    uint64_t key = pgo_agreeing_hash(pgo_name_str(f->name));
    const uint64_t *name = pgo_map_find(&b->old_names, key);
    uint64_t *known = name ? pgo_map_insert(&b->binding->old_names, f->name->md5, b->err) : NULL;
    if (known)
        *known = *name;
    for (const pgo_record *record = f->records; record; record = record->next) {
        if (pgo_is_cs_hash(record->hash))
            b->cs_records++;
        else
            bind_record(b, f->name, key, record);
    }
}

static bool judge(const binder *b, const pgo_carry_request *request)
{
    double total = b->found + b->mismatched + b->unmapped;
    if (b->found_records == 0 || (b->found == 0 && b->unmapped > b->mismatched))
        pgo_failure_set(b->err, PGO_INCOMPATIBLE, "it has none of the functions that ran in %s",
                        request->label);
    else if (b->mismatched > most_mismatch * (b->found + b->mismatched))
        pgo_failure_set(b->err, PGO_INCOMPATIBLE,
                        "%.0f%% of the counts in %s are of functions whose control flow is "
                        "another here, such as %.*s",
                        100 * b->mismatched / total, request->label,
                        PGO_STR_ARG(pgo_name_str(b->worst.name)));
    if (!pgo_ok(b->err)) {
        pgo_failure_in(b->err, request->from);
        pgo_failure_advise(b->err, "--from needs the map of the build that was trained");
        return false;
    }
    if (total - b->found > total / 100)
        pgo_warn(request->observer,
                 "%s does not describe %.0f%% of the counts in %s; compile all of the program "
                 "through 'pgokit map'",
                 request->from, 100 * (1 - b->found / total), request->label);
    if (b->cs_records || request->profile->memprof)
        pgo_warn(request->observer, "%s: its %s cannot be carried, and are left out",
                 request->label, b->cs_records ? "context-sensitive counts" : "MemProf data");
    return true;
}

/* A function that the new code still calls was not deleted. */
static void warn_of_missing_graphs(const binder *b, const pgo_carry_request *request)
{
    const pgo_carry_job *job = b->job;
    pgo_map called = {0};
    for (size_t i = 0; i < job->to->names.count; i++) {
        uint64_t key = pgo_agreeing_hash(job->to->names.items[i]);
        if (!pgo_map_find(&b->new_names, key))
            pgo_map_insert(&called, key, b->err);
    }
    double missing = 0;
    const pgo_old_function *worst = NULL;
    for (const pgo_old_function *f = job->old; f < job->old + job->from->functions.count; f++) {
        if (!pgo_map_find(&called, pgo_agreeing_hash(job->from->names.items[f->cfg->name])))
            continue;
        missing += f->total;
        if (!worst || f->total > worst->total)
            worst = f;
    }
    if (worst && missing > b->found / 100)
        pgo_warn(request->observer,
                 "%s lacks functions that are still called, such as %.*s, so their counts are "
                 "lost; make it from a clean build of all the program",
                 request->to, PGO_STR_ARG(job->from->names.items[worst->cfg->name]));
    pgo_map_free(&called);
}

bool pgo_bind_profile(const pgo_carry_request *request, pgo_carry_job *job,
                      pgo_carry_binding *binding, pgo_failure *err)
{
    if (!check_kind(request, job->from, err))
        return false;
    binder b = {job, binding, err,
                .keeps_placing = !((job->from->flags ^ job->to->flags) & placing)};
    index_graphs(job->from, &b.old_names, &b.old_graphs, err);
    index_graphs(job->to, &b.new_names, &b.new_graphs, err);
    for (size_t i = 0; i < request->profile->functions.count && pgo_ok(err); i++)
        bind_function(&b, &request->profile->functions.items[i]);
    if (pgo_ok(err) && judge(&b, request))
        warn_of_missing_graphs(&b, request);
    pgo_map_free(&b.old_names);
    pgo_map_free(&b.new_names);
    pgo_map_free(&b.old_graphs);
    pgo_map_free(&b.new_graphs);
    return pgo_ok(err);
}
