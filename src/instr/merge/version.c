/* Choosing the indexed version of a merge's result.
 *
 * A version number in an input stands for the run of releases that write it. If one release could
 * have made all inputs, the result is for that release; otherwise the inputs are a mix. */
#include "instr/merge/census.h"

#include "instr/indexed/format.h"

enum {
    TEXT_VERSION = 13,
    FIRST_BUCKETED_MEMOPS = 12, /* releases */
    FIRST_SEMICOLON_NAMES = 18,
    FIRST_MCDC = 18,
    FIRST_COMPACT_MCDC = 19,
    ENTRY_FIRST_VERSION = 7, /* indexed versions */
    COMPACT_MCDC_VERSION = 12,
};

/* The releases that may have made an input. */
typedef struct origin {
    const pgo_release *first, *last;
    bool is_indexed;
    const char *path;
    const pgo_traits *traits;
} origin;

/* Witnesses: an origin's `path` is NULL where no input is of that sort. */
typedef struct survey {
    pgo_traits all;
    origin earliest_end, latest_start; /* if these overlap, all do */
    origin indexed;
    unsigned oldest_version; /* of those that each input would get alone */
    origin oldest_hashes, newest_hashes;
    origin old_memops, new_memops, old_bitmaps, new_bitmaps, colon_names, semicolon_names;
} survey;

static origin origin_of(size_t field, unsigned version)
{
    origin o = {0};
    for (const pgo_release *r = pgo_releases; r < pgo_releases + pgo_release_count; r++) {
        if (((const uint8_t *)r)[field] == version) {
            o.first = o.first ? o.first : r;
            o.last = r;
        }
    }
    return o;
}

static void witness(origin *slot, const origin *o, bool applies)
{
    if (applies && !slot->path)
        *slot = *o;
}

/* Where raw files leave the hashes open, take the newest: an older compiler then refuses aloud,
 * while a newer one that is given an old version would silently match nothing. */
static unsigned version_alone(const origin *o, bool is_front_end)
{
    bool is_open = is_front_end && o->first->hash_generation != o->last->hash_generation;
    return (is_open ? o->last : o->first)->indexed;
}

static void add_origin(survey *s, const origin *o, bool is_front_end)
{
    if (!s->earliest_end.path || o->last < s->earliest_end.last)
        s->earliest_end = *o;
    if (!s->latest_start.path || o->first > s->latest_start.first)
        s->latest_start = *o;
    if (!s->oldest_hashes.path || o->first < s->oldest_hashes.first)
        s->oldest_hashes = *o;
    if (!s->newest_hashes.path || o->last > s->newest_hashes.last)
        s->newest_hashes = *o;
    s->oldest_version = (unsigned)pgo_min(s->oldest_version, version_alone(o, is_front_end));
    witness(&s->indexed, o, o->is_indexed);

    const pgo_traits *t = o->traits;
    witness(&s->old_memops, o,
            t->features & PGO_HAS_MEMOP_SIZES && o->first->number < FIRST_BUCKETED_MEMOPS);
    witness(&s->new_memops, o,
            t->features & PGO_HAS_MEMOP_SIZES && o->first->number >= FIRST_BUCKETED_MEMOPS);
    witness(&s->old_bitmaps, o, t->features & PGO_HAS_BITMAPS && o->first->number == FIRST_MCDC);
    witness(&s->new_bitmaps, o,
            t->features & PGO_HAS_BITMAPS && o->first->number >= FIRST_COMPACT_MCDC);
    witness(&s->colon_names, o, t->has_records && o->first->number < FIRST_SEMICOLON_NAMES);
    witness(&s->semicolon_names, o, t->has_records && o->first->number >= FIRST_SEMICOLON_NAMES);
}

static void add_input(survey *s, const pgo_traits *t, const char *path, bool is_front_end)
{
    const struct {
        unsigned versions;
        size_t field;
    } formats[] = {
        /* Raw 6 was in no release, and indexed 1 to 3 mean what 4 does. */
        {t->raw_versions | (t->raw_versions & 1U << 6) << 1, offsetof(pgo_release, raw)},
        {t->indexed_versions | (t->indexed_versions & 0xe ? 1U << 4 : 0),
         offsetof(pgo_release, indexed)},
        {t->memprof_versions, offsetof(pgo_release, memprof_raw)},
    };
    for (size_t f = 0; f < PGO_COUNT(formats); f++) {
        for (unsigned left = formats[f].versions; left; left &= left - 1) {
            origin o = origin_of(formats[f].field, (unsigned)__builtin_ctz(left));
            o.is_indexed = formats[f].field == offsetof(pgo_release, indexed);
            o.path = path;
            o.traits = t;
            if (o.first)
                add_origin(s, &o, is_front_end);
        }
    }
}

static survey take_survey(const pgo_census *census, bool is_front_end)
{
    survey s = {.oldest_version = PGO_NEWEST_INDEXED_VERSION};
    for (size_t i = 0; i < census->count; i++)
        pgo_traits_merge(&s.all, &census->traits[i]);
    for (size_t i = 0; i < census->count; i++) {
        const pgo_traits *t = &census->traits[i];
        if (t->has_records || t->has_memprof || !(s.all.has_records || s.all.has_memprof))
            add_input(&s, t, census->inputs[i].path, is_front_end);
    }
    return s;
}

static bool is_mix(const survey *s)
{
    return s->earliest_end.path && s->earliest_end.last < s->latest_start.first;
}

static unsigned version_for_inputs(const survey *s, const pgo_instr_profile *profile)
{
    if (!s->earliest_end.path)
        return TEXT_VERSION;
    uint64_t version =
        is_mix(s) || !s->indexed.path ? s->oldest_version : s->indexed.first->indexed;
    /* Build ids alone are no reason to write what the inputs' one compiler could not read. */
    if (is_mix(s) && profile->extras.build_ids.count)
        version = pgo_max(version, PGO_INDEXED_BUILD_IDS);
    if (profile->flags & PGO_FLAG_ENTRY_FIRST)
        version = pgo_max(version, ENTRY_FIRST_VERSION);
    if (profile->flags & PGO_FLAG_MEMPROF)
        version = pgo_max(version, PGO_INDEXED_MEMPROF);
    if (profile->flags & PGO_FLAG_TEMPORAL)
        version = pgo_max(version, PGO_INDEXED_TRACES);
    if (s->all.features & PGO_HAS_BITMAPS)
        version =
            pgo_max(version, s->old_bitmaps.path && !s->new_bitmaps.path ? PGO_INDEXED_BITMAPS
                                                                         : COMPACT_MCDC_VERSION);
    if (s->all.features & PGO_HAS_VTABLES || profile->extras.vtable_names.count)
        version = pgo_max(version, PGO_INDEXED_VTABLES);
    return (unsigned)version;
}

/* A release reads older versions too, and only under one of those does it use older hashes and
 * bitmaps correctly. */
static unsigned version_for_reader(const survey *s, const pgo_release *reader, bool is_front_end)
{
    const pgo_release *r = reader;
    if (is_front_end && s->newest_hashes.path) {
        const origin *newest = is_mix(s) ? &s->newest_hashes : &s->earliest_end;
        while (r->hash_generation > newest->last->hash_generation)
            r--;
    }
    if (s->old_bitmaps.path && !s->new_bitmaps.path && r->indexed > PGO_INDEXED_BITMAPS)
        return PGO_INDEXED_BITMAPS;
    return r->indexed;
}

static void warn_of_hashes(const survey *s, unsigned version, const pgo_observer *observer)
{
    unsigned written = pgo_release_of_indexed(version)->hash_generation;
    const origin *o = NULL;
    if (s->earliest_end.last->hash_generation < written)
        o = &s->earliest_end;
    else if (s->latest_start.first->hash_generation > written)
        o = &s->latest_start;
    if (o)
        pgo_warn(observer,
                 "%s: its front-end function hashes are not those that Clang computes for indexed "
                 "version %u, so -fprofile-instr-use will find mismatches there; llvm-cov is not "
                 "affected. For PGO, merge each compiler's profiles by themselves",
                 o->path, version);
    else if (is_mix(s) &&
             s->oldest_hashes.first->hash_generation != s->newest_hashes.last->hash_generation)
        pgo_warn(observer,
                 "%s and %s come from releases whose front-end function hashes may differ, and "
                 "-fprofile-instr-use would then find mismatches in one; llvm-cov is not affected",
                 s->oldest_hashes.path, s->newest_hashes.path);
}

static void warn_of_meanings(const survey *s, unsigned version, bool as_text,
                             const pgo_observer *observer)
{
    if (s->old_memops.path && s->new_memops.path)
        pgo_warn(observer,
                 "%s may count all memop sizes from 9 on as 9, as LLVM did up to 11, while %s has "
                 "a bucket for each power of two; their memop sizes do not mean the same",
                 s->old_memops.path, s->new_memops.path);
    if (s->old_bitmaps.path && s->new_bitmaps.path)
        pgo_warn(observer,
                 "the MC/DC bitmaps of %s (LLVM 18) and of %s (LLVM 19 or later) mean different "
                 "things, and llvm-cov can read only the later ones here; merge them apart",
                 s->old_bitmaps.path, s->new_bitmaps.path);
    else if (!as_text && s->new_bitmaps.path && version == PGO_INDEXED_BITMAPS)
        pgo_warn(observer,
                 "%s: llvm-cov will misread its MC/DC bitmaps in indexed version %u; they need "
                 "version %d (--for llvm-%d or later)",
                 s->new_bitmaps.path, version, COMPACT_MCDC_VERSION, FIRST_COMPACT_MCDC);
    else if (!as_text && s->old_bitmaps.path && version > PGO_INDEXED_BITMAPS)
        pgo_warn(observer,
                 "%s: llvm-cov will misread its MC/DC bitmaps in indexed version %u; they need "
                 "version %d (--for llvm-%d)",
                 s->old_bitmaps.path, version, PGO_INDEXED_BITMAPS, FIRST_MCDC);
}

bool pgo_census_version(const pgo_census *census, pgo_instr_profile *profile)
{
    const pgo_instr_merge_options *options = census->options;
    bool is_front_end = !(profile->flags & (PGO_FLAG_IR | PGO_FLAG_MEMPROF));
    survey s = take_survey(census, is_front_end);
    profile->version = options->version  ? options->version
                       : options->reader ? version_for_reader(&s, options->reader, is_front_end)
                                         : version_for_inputs(&s, profile);
    if (options->reader && !options->version && profile->version != options->reader->indexed)
        pgo_note(options->observer,
                 "writing indexed version %u, which LLVM %u reads: under its own version %u it "
                 "would misread these older inputs",
                 profile->version, options->reader->number, options->reader->indexed);
    if (is_front_end && s.all.has_records && s.earliest_end.path &&
        (!options->as_text || is_mix(&s)))
        warn_of_hashes(&s, profile->version, options->observer);
    warn_of_meanings(&s, profile->version, options->as_text, options->observer);

    /* Later compilers also look a function up under its old name, so that one serves all. */
    bool for_old_compiler =
        (options->reader || !options->as_text) &&
        pgo_release_of_indexed(profile->version)->number < FIRST_SEMICOLON_NAMES;
    return profile->flags & PGO_FLAG_IR &&
           (for_old_compiler || (s.colon_names.path && s.semicolon_names.path));
}
