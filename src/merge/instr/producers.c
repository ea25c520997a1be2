#include "merge/instr/producers.h"

#include "instr/indexed/format.h"

/* Releases. */
enum { FIRST_BUCKETED_MEMOPS = 12, FIRST_MCDC = 18 };

/* Keeps the first input to which it applies. */
static void keep_if(pgo_producer *slot, const pgo_producer *input, bool applies)
{
    if (applies && !slot->path)
        *slot = *input;
}

static void add_releases(pgo_producers *p, const pgo_producer *input)
{
    if (!p->earliest_end.path || input->last < p->earliest_end.last)
        p->earliest_end = *input;
    if (!p->latest_start.path || input->first > p->latest_start.first)
        p->latest_start = *input;
    if (input->source == PGO_FROM_TEXT)
        return;
    p->has_versions = true;
    if (!p->earliest_start.path || input->first < p->earliest_start.first)
        p->earliest_start = *input;
    if (input->source == PGO_FROM_INDEXED &&
        (!p->oldest_indexed.path || input->first < p->oldest_indexed.first))
        p->oldest_indexed = *input;
}

static void add_digests(pgo_producers *p, const pgo_producer *input)
{
    uint8_t features = input->traits->features;
    if (features & PGO_HAS_WIDE_DIGESTS) {
        if (!p->wide.path || input->last < p->wide.last)
            p->wide = *input;
        return;
    }
    pgo_producer *slot = &p->narrow_open;
    if (input->first->number >= PGO_FIRST_NARROW_RELEASE)
        slot = &p->narrow_by_version;
    else if (input->last->number < PGO_FIRST_NARROW_RELEASE)
        slot = input->source == PGO_FROM_RAW ? &p->narrow_by_accident : &p->narrow_stored;
    keep_if(slot, input, features & PGO_HAS_NARROW_DIGESTS);
}

static void add_contents(pgo_producers *p, const pgo_producer *input)
{
    const pgo_traits *t = input->traits;
    unsigned release = input->first->number;
    if (t->has_memprof && (!p->newest_memprof.path || input->first > p->newest_memprof.first))
        p->newest_memprof = *input;
    if (input->source == PGO_FROM_TEXT) {
        keep_if(t->features & PGO_HAS_SEMICOLON_NAMES ? &p->semicolon_names : &p->colon_names,
                input, t->features & (PGO_HAS_COLON_NAMES | PGO_HAS_SEMICOLON_NAMES));
        return;
    }
    keep_if(release < PGO_FIRST_SEMICOLON_RELEASE ? &p->colon_names : &p->semicolon_names, input,
            t->has_records);
    keep_if(release < FIRST_BUCKETED_MEMOPS ? &p->old_memops : &p->new_memops, input,
            t->features & PGO_HAS_MEMOP_SIZES);
    keep_if(release == FIRST_MCDC ? &p->old_bitmaps : &p->new_bitmaps, input,
            t->features & PGO_HAS_BITMAPS);
    keep_if(input->source == PGO_FROM_RAW ? &p->raw_build_ids : &p->indexed_build_ids, input,
            t->has_build_ids && input->first->indexed >= PGO_INDEXED_BUILD_IDS);
}

static void add_producer(pgo_producers *p, const pgo_producer *input)
{
    add_releases(p, input);
    add_digests(p, input);
    add_contents(p, input);
}

/* Adds a producer for each of the `versions`, which are those in a column of the releases. */
static void add_versions(pgo_producers *p, pgo_producer input, uint32_t versions, size_t column)
{
    for (; versions; versions &= versions - 1) {
        input.first = NULL;
        for (const pgo_release *r = pgo_releases; r < pgo_releases + pgo_release_count; r++) {
            if (((const uint8_t *)r)[column] != __builtin_ctz(versions))
                continue;
            input.first = input.first ? input.first : r;
            input.last = r;
        }
        if (!input.first)
            continue;
        /* MemProf data means the same to all releases whose section has a version of its own. */
        if (column == offsetof(pgo_release, memprof_raw) &&
            input.first->number > PGO_FIRST_VERSIONED_MEMPROF)
            input.first = pgo_release_numbered(PGO_FIRST_VERSIONED_MEMPROF);
        add_producer(p, &input);
    }
}

static void add_text(pgo_producers *p, pgo_producer input)
{
    input.source = PGO_FROM_TEXT;
    input.first = pgo_releases;
    input.last = pgo_releases + pgo_release_count - 1;
    if (input.traits->flags & PGO_FLAG_IR && input.traits->features & PGO_HAS_SEMICOLON_NAMES)
        input.first = pgo_release_numbered(PGO_FIRST_SEMICOLON_RELEASE);
    add_producer(p, &input);
}

static void add_input(pgo_producers *p, const pgo_traits *t, const char *path)
{
    /* Raw 6 was in no release, and indexed 1 to 3 mean what 4 does. */
    uint32_t raw = t->raw_versions | (t->raw_versions & 1U << 6) << 1;
    uint32_t indexed = t->indexed_versions | (t->indexed_versions & 0xe ? 1U << 4 : 0);
    pgo_producer input = {.path = path, .source = PGO_FROM_RAW, .traits = t};
    add_versions(p, input, raw, offsetof(pgo_release, raw));
    add_versions(p, input, t->memprof_versions, offsetof(pgo_release, memprof_raw));
    input.source = PGO_FROM_INDEXED;
    add_versions(p, input, indexed, offsetof(pgo_release, indexed));
    if (!(raw | indexed | t->memprof_versions) && (t->has_records || t->has_memprof))
        add_text(p, input);
}

static bool is_empty(const pgo_traits *t)
{
    return !t->has_records && !t->has_memprof;
}

pgo_producers pgo_find_producers(const pgo_instr_merge *merge)
{
    pgo_producers p = {0};
    for (size_t i = 0; i < merge->input_count; i++)
        pgo_traits_merge(&p.all, &merge->traits[i]);
    /* An empty input has a say only if all are. */
    for (size_t i = 0; i < merge->input_count; i++)
        if (!is_empty(&merge->traits[i]) || is_empty(&p.all))
            add_input(&p, &merge->traits[i], merge->inputs[i].path);
    return p;
}
