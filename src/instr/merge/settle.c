/* From tallies to records: rival shapes of one function are settled, sums are capped, values are
 * ranked, and what the options leave out is dropped. */
#include "instr/merge/engine.h"

enum { MOST_WARNINGS = 100 };

typedef enum problem { COUNTERS, PSEUDO, BITMAP, SITES, OVERFLOW, REPEATED_SIZE } problem;

/* Kept until all are known, since the order in which they are found depends on the threads. */
typedef struct finding {
    const pgo_name *name;
    uint64_t hash;
    problem problem;
    uint32_t input, size;           /* of the record that lost, or that has the problem */
    uint32_t kept_input, kept_size; /* of the one that won */
} finding;

typedef struct settler {
    pgo_instr_merge *merge;
    PGO_VEC(pgo_tally *) rivals; /* the tallies of one name */
    PGO_VEC(finding) findings;
    size_t names, filtered;
    pgo_error *err;
} settler;

static void note(settler *s, problem p, const pgo_tally *lost, uint32_t size, const pgo_tally *kept,
                 uint32_t kept_size)
{
    (void)PGO_PUSH(&s->findings, s->err,
                   (finding){lost->name, lost->record.hash, p, lost->first_input, size,
                             kept->first_input, kept_size});
}

/* Of one hash, real counts come before pseudo counts, and more counters before fewer. */
static int by_precedence(const void *a, const void *b)
{
    const pgo_tally *x = *(pgo_tally *const *)a, *y = *(pgo_tally *const *)b;
    if (x->record.hash != y->record.hash)
        return pgo_compare(x->record.hash, y->record.hash);
    if (x->is_pseudo != y->is_pseudo)
        return x->is_pseudo - y->is_pseudo;
    if (x->record.shape.counters != y->record.shape.counters)
        return pgo_compare(y->record.shape.counters, x->record.shape.counters);
    if (x->first_input != y->first_input)
        return pgo_compare(x->first_input, y->first_input);
    return memcmp(&x->record.shape, &y->record.shape, sizeof x->record.shape);
}

/* Of two bitmaps or sets of sites that differ in size, the larger stands. */
static void note_smaller(settler *s, problem p, const pgo_tally *a, uint32_t a_size,
                         const pgo_tally *b, uint32_t b_size)
{
    if (a_size < b_size)
        note(s, p, a, a_size, b, b_size);
    else if (b_size < a_size)
        note(s, p, b, b_size, a, a_size);
}

static void add_bitmap(settler *s, pgo_tally *into, const pgo_tally *from)
{
    uint32_t ours = into->record.shape.bitmap_bytes, theirs = from->record.shape.bitmap_bytes;
    note_smaller(s, BITMAP, into, ours, from, theirs);
    for (uint32_t i = 0; ours == theirs && i < ours; i++)
        into->record.bitmap[i] |= from->record.bitmap[i];
    if (theirs > ours) {
        into->record.bitmap = from->record.bitmap;
        into->record.shape.bitmap_bytes = theirs;
    }
}

static void add_sites(settler *s, pgo_tally *into, const pgo_tally *from)
{
    pgo_arena *arena = &s->merge->profile->arena;
    pgo_record sum = into->record;
    for (unsigned k = 0; k < PGO_VALUE_KINDS; k++)
        sum.shape.sites[k] = (uint32_t)pgo_max(sum.shape.sites[k], from->record.shape.sites[k]);
    sum.sites = PGO_ARENA_NEW(arena, pgo_site, pgo_site_count(&sum.shape), s->err);
    if (!sum.sites)
        return;
    for (unsigned k = 0; k < PGO_VALUE_KINDS; k++) {
        uint32_t ours = into->record.shape.sites[k], theirs = from->record.shape.sites[k];
        note_smaller(s, SITES, into, ours, from, theirs);
        for (uint32_t i = 0; i < sum.shape.sites[k]; i++) {
            pgo_site *site = pgo_record_site(&sum, k, i);
            if (ours >= theirs)
                *site = *pgo_record_site(&into->record, k, i);
            const pgo_site *added = theirs >= ours ? pgo_record_site(&from->record, k, i) : NULL;
            if (added)
                pgo_site_add(site, added->values, added->count, arena, s->err);
        }
    }
    into->record = sum;
}

/* `from` has the same hash as `into`, and comes after it in precedence. */
static void absorb(settler *s, pgo_tally *into, const pgo_tally *from)
{
    uint32_t count = into->record.shape.counters;
    if (into->is_pseudo != from->is_pseudo || count != from->record.shape.counters) {
        note(s, into->is_pseudo != from->is_pseudo ? PSEUDO : COUNTERS, from,
             from->record.shape.counters, into, count);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        into->counters[i] = into->is_pseudo
                                ? pgo_max(into->counters[i], from->counters[i])
                                : pgo_add_saturating(into->counters[i], from->counters[i]);
    add_bitmap(s, into, from);
    add_sites(s, into, from);
    pgo_tally_meet(into, from->first_input);
}

static bool has_repeats(pgo_site site)
{
    for (uint32_t v = 1; v < site.count; v++)
        for (uint32_t u = 0; u < v; u++)
            if (site.values[u].value == site.values[v].value)
                return true;
    return false;
}

/* Returns whether a count reached the limit. */
static bool rank_values(settler *s, pgo_tally *tally)
{
    bool saturated = false, repeats = false;
    pgo_site *site = tally->record.sites;
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++) {
        for (uint32_t i = 0; i < tally->record.shape.sites[kind]; i++, site++) {
            pgo_site_sort_by_count(site, tally->times_met == 1);
            site->count = (uint32_t)pgo_min(site->count, PGO_MOST_SITE_VALUES);
            saturated |= site->count && site->values[0].count == UINT64_MAX;
            repeats |= kind == PGO_MEMOP_SIZES && has_repeats(*site);
        }
    }
    if (repeats)
        note(s, REPEATED_SIZE, tally, 0, tally, 0);
    return saturated;
}

/* A record that only one input had, at weight 1, passes as it is. Returns whether it ever ran. */
static bool polish(settler *s, pgo_tally *tally)
{
    const pgo_shape *shape = &tally->record.shape;
    bool is_sum = (tally->times_met > 1 || tally->is_scaled) && !tally->is_pseudo;
    bool saturated = pgo_site_count(shape) && rank_values(s, tally);
    uint64_t any = 0;
    for (uint32_t i = 0; i < shape->counters; i++)
        any |= tally->counters[i];
    for (uint32_t i = 0; is_sum && any > PGO_MAX_COUNT && i < shape->counters; i++) {
        saturated |= tally->counters[i] > PGO_MAX_COUNT;
        tally->counters[i] = pgo_min(tally->counters[i], PGO_MAX_COUNT);
    }
    if (saturated && is_sum)
        note(s, OVERFLOW, tally, 0, tally, 0);
    for (uint32_t i = 0; i < shape->bitmap_bytes; i++)
        any |= tally->record.bitmap[i];
    return any != 0;
}

/* Links the winning tallies of `name` by rising hash. NULL if the name has no place in the result.
 */
static pgo_record *settle_name(settler *s, pgo_name *name)
{
    const pgo_instr_merge_options *options = s->merge->options;
    s->rivals.count = 0;
    for (pgo_record *record = name->data; record; record = record->next)
        if (((pgo_tally *)record)->times_met && !PGO_PUSH(&s->rivals, s->err, (pgo_tally *)record))
            return NULL;
    if (s->rivals.count == 0)
        return NULL;
    s->names++;
    if (options->filter && !pgo_filter_keeps(options->filter, pgo_name_str(name), false)) {
        s->filtered++;
        return NULL;
    }
    pgo_tally **rivals = s->rivals.items;
    pgo_sort(rivals, s->rivals.count, sizeof *rivals, by_precedence);
    pgo_record *first = NULL, **link = &first;
    bool ran = false;
    for (size_t i = 0; i < s->rivals.count;) {
        pgo_tally *winner = rivals[i++];
        while (i < s->rivals.count && rivals[i]->record.hash == winner->record.hash)
            absorb(s, winner, rivals[i++]);
        ran |= polish(s, winner);
        *link = &winner->record;
        link = &winner->record.next;
    }
    *link = NULL;
    return ran || !options->sparse ? first : NULL;
}

static int by_function(const void *a, const void *b)
{
    const finding *x = a, *y = b;
    int order = pgo_str_compare(pgo_name_str(x->name), pgo_name_str(y->name));
    const uint64_t left[] = {x->hash, x->problem, x->input, x->size, x->kept_size};
    const uint64_t right[] = {y->hash, y->problem, y->input, y->size, y->kept_size};
    for (size_t i = 0; order == 0 && i < PGO_COUNT(left); i++)
        order = pgo_compare(left[i], right[i]);
    return order;
}

static void report(const pgo_instr_merge *merge, const finding *f)
{
    static const char *const changes[][2] = {
        [COUNTERS] = {"basic block count change detected (counter mismatch)", "counters"},
        [PSEUDO] = {"basic block count change detected (counter mismatch)", "pseudo counts"},
        [BITMAP] = {"bitmap size change detected (bitmap size mismatch)", "bitmap bytes"},
        [SITES] = {"value site count change detected (counter mismatch)", "value sites"},
    };
    const pgo_observer *observer = merge->options->observer;
    const char *path = merge->inputs[f->input].path;
    pgo_str name = pgo_name_str(f->name);
    if (f->problem == OVERFLOW)
        pgo_warn(observer, "%s: %.*s: counter overflow; the sum stays at the largest count", path,
                 PGO_STR_ARG(name));
    else if (f->problem == REPEATED_SIZE)
        pgo_warn(observer,
                 "invalid profile created: %.*s has one memop size twice at a site, so an input "
                 "that has this function is damaged; the first is %s",
                 PGO_STR_ARG(name), path);
    else
        pgo_warn(observer, "%s: %.*s: function %s: its %u %s are left out for the %u of %s", path,
                 PGO_STR_ARG(name), changes[f->problem][0], f->size, changes[f->problem][1],
                 f->kept_size, merge->inputs[f->kept_input].path);
}

static void report_findings(settler *s)
{
    const pgo_observer *observer = s->merge->options->observer;
    size_t counts[REPEATED_SIZE + 1] = {0}, untold = 0;
    pgo_sort(s->findings.items, s->findings.count, sizeof(finding), by_function);
    for (size_t i = 0; i < s->findings.count; i++) {
        if (counts[s->findings.items[i].problem]++ < MOST_WARNINGS)
            report(s->merge, &s->findings.items[i]);
        else
            untold++;
    }
    if (untold)
        pgo_warn(observer, "and %zu more like these", untold);
    if (s->findings.count > counts[OVERFLOW] + counts[REPEATED_SIZE])
        pgo_note(observer,
                 "Make sure that all profile data to be merged is generated from the same binary.");
    if (s->merge->options->filter)
        pgo_filter_report(observer, s->filtered, s->names);
}

bool pgo_settle_tallies(pgo_instr_merge *merge, pgo_error *err)
{
    pgo_instr_profile *profile = merge->profile;
    settler s = {.merge = merge, .err = err};
    size_t tallies = 0;
    for (unsigned w = 0; w < merge->worker_count; w++)
        tallies += merge->workers[w].maker.made.count;
    (void)PGO_RESERVE(&profile->functions, tallies, err);

    /* In the order that they were made, which is the order of their memory. */
    for (unsigned w = 0; w < merge->worker_count && pgo_ok(err); w++) {
        pgo_tally *const *made = merge->workers[w].maker.made.items;
        for (size_t t = 0, end = merge->workers[w].maker.made.count; t < end; t++) {
            __builtin_prefetch(&made[pgo_min(t + 16, end - 1)]->name);
            __builtin_prefetch(made[pgo_min(t + 8, end - 1)]->name);
            pgo_name *name = made[t]->name;
            if (made[t]->is_final || name->data != made[t])
                continue;
            pgo_record *records = settle_name(&s, name);
            atomic_store_explicit(&name->data, records, memory_order_relaxed);
            if (records) {
                ((pgo_tally *)records)->is_final = true;
                profile->functions.items[profile->functions.count++] =
                    (pgo_function){name, records};
            }
        }
    }
    if (pgo_ok(err))
        report_findings(&s);
    free(s.rivals.items);
    free(s.findings.items);
    return pgo_ok(err);
}
