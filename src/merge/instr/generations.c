/* Which front-end hashes the inputs have.
 *
 * Up to LLVM 11 only the versions tell. From 12 on, the one difference is whether digests are wide
 * or narrow (see front_end_hash.h), and Clang 19 to 22 write one raw version for both. There the
 * hashes themselves are the evidence: each different digest is a fair draw, which a compiler before
 * 22 leaves narrow one time in 16. */
#include "merge/instr/producers.h"

/* The different digests in all inputs. */
typedef struct digests {
    size_t narrow, wide;
    bool has_both_forms; /* of one digest */
    bool has_rust;
} digests;

/* `forms` leads from the low 60 bits of a digest to the forms that it was seen in, as bits. */
static void count_digest(digests *d, pgo_map *forms, const pgo_tally *tally, pgo_failure *err)
{
    if (!(tally->features & (PGO_HAS_NARROW_DIGESTS | PGO_HAS_WIDE_DIGESTS)) || !tally->times_met)
        return;
    pgo_hash_form form = pgo_hash_form_of(tally->record.hash);
    d->has_rust |= pgo_is_rust_name(pgo_name_str(tally->name));
    uint64_t *seen = pgo_map_insert(forms, pgo_narrow_hash(tally->record.hash), err);
    if (!seen || *seen & form)
        return;
    d->has_both_forms |= *seen != 0;
    *seen |= form;
    if (form == PGO_WIDE_DIGEST)
        d->wide++;
    else
        d->narrow++;
}

static digests count_digests(const pgo_instr_merge *merge, pgo_failure *err)
{
    digests d = {0};
    pgo_map forms = {0};
    for (unsigned w = 0; w < merge->worker_count; w++) {
        const pgo_tally_maker *maker = &merge->workers[w].maker;
        for (size_t t = 0; t < maker->made.count && !d.has_rust && pgo_ok(err); t++)
            count_digest(&d, &forms, maker->made.items[t], err);
    }
    pgo_map_free(&forms);
    return d;
}

static void need_at_least(pgo_generations *g, unsigned generation, const char *path)
{
    if (path && generation > g->oldest) {
        g->oldest = generation;
        g->sets_oldest = path;
    }
}

static void need_at_most(pgo_generations *g, unsigned generation, const char *path)
{
    if (path && generation < g->newest) {
        g->newest = generation;
        g->sets_newest = path;
    }
}

static void apply_versions(pgo_generations *g, const pgo_producers *p)
{
    const pgo_producer *old = &p->earliest_end, *recent = &p->latest_start;
    need_at_least(g, (unsigned)pgo_min(recent->first->hash_generation, PGO_WIDE_GENERATION),
                  recent->path);
    if (old->last->hash_generation < PGO_WIDE_GENERATION)
        need_at_most(g, old->last->hash_generation, old->path);

    /* Raw 5 is of three generations, and only an indexed input can tell of which. */
    const pgo_producer *first = &p->earliest_start;
    if (first->path && first->first->hash_generation != first->last->hash_generation &&
        first->first->hash_generation < PGO_WIDE_GENERATION) {
        need_at_most(g, first->last->hash_generation, first->path);
        if (!p->oldest_indexed.path)
            g->undecided = first->path;
    }
}

/* Wide digests come with a fifteenth as many narrow ones. Far more of those, or one digest in both
 * forms, mean that Clang 22 or later had a part too. */
static void apply_wide(pgo_generations *g, const pgo_producers *p, const digests *d)
{
    need_at_most(g, PGO_WIDE_GENERATION, p->wide.path);
    need_at_least(g, PGO_NARROW_GENERATION, p->narrow_by_version.path);
    if (d->has_both_forms || d->narrow >= PGO_SURELY_NARROW + d->wide / 4) {
        need_at_least(g, PGO_NARROW_GENERATION, p->narrow_open.path);
        need_at_least(g, PGO_NARROW_GENERATION, p->narrow_stored.path);
        need_at_least(g, PGO_NARROW_GENERATION, p->wide.path);
    }
}

/* Likely is enough where nothing speaks against it. An indexed input or a named compiler does, and
 * yields only to what is sure: an earlier merge may have had too few digests to go by. */
static void apply_narrow(pgo_generations *g, const pgo_producers *p, const digests *d,
                         bool is_named)
{
    bool is_sure = d->narrow >= PGO_SURELY_NARROW;
    need_at_least(g, PGO_NARROW_GENERATION, p->narrow_by_version.path);
    need_at_most(g, PGO_WIDE_GENERATION, p->narrow_by_accident.path);
    if (!is_sure || !(p->narrow_open.path || p->narrow_by_version.path))
        need_at_most(g, PGO_WIDE_GENERATION, p->narrow_stored.path);
    if (g->oldest == PGO_NARROW_GENERATION || g->newest < PGO_NARROW_GENERATION)
        return;
    if (is_sure || (d->narrow >= PGO_LIKELY_NARROW && !is_named))
        need_at_least(g, PGO_NARROW_GENERATION, p->narrow_open.path);
    else
        g->undecided = p->narrow_open.path;
}

/* As the llvm-profdata of a named release, we write what it writes for files that may be its own.
 */
static bool keeps_own_version(const pgo_merge_request *request, const pgo_producer *input)
{
    return request->as_llvm && request->instr.reader &&
           input->last->number >= PGO_FIRST_NARROW_RELEASE;
}

bool pgo_find_generations(const pgo_instr_merge *merge, const pgo_producers *producers,
                          pgo_generations *generations, pgo_failure *err)
{
    *generations = (pgo_generations){.newest = pgo_releases[pgo_release_count - 1].hash_generation};
    if (!producers->all.has_records || merge->profile->flags & PGO_FLAG_IR)
        return true;
    digests d = count_digests(merge, err);
    generations->has_rust = d.has_rust;
    if (d.has_rust || !pgo_ok(err))
        return pgo_ok(err);
    apply_versions(generations, producers);
    const pgo_merge_request *request = merge->request;
    if (d.wide && !keeps_own_version(request, &producers->wide))
        apply_wide(generations, producers, &d);
    else if (!d.wide && d.narrow)
        apply_narrow(generations, producers, &d, request->instr.reader || request->instr.version);
    return true;
}
