/* Choosing the indexed version of a merge's result.
 *
 * A release reads every version up to its own, so the choice starts from the oldest that any
 * producer of the inputs writes. It moves from there only as far as their meaning demands: Clang
 * computes front-end hashes, and llvm-cov reads bitmaps, by the version of the file, and some data
 * has room only in later versions. */
#include "instr/indexed/format.h"
#include "merge/instr/producers.h"
#include "profile/loss.h"

/* Indexed versions. */
enum {
    TEXT_VERSION = 7, /* LLVM 12, whose counters and value buckets are still today's */
    ENTRY_FIRST_VERSION = 7,
    DENSITY_VERSION = 9, /* the first whose MemProf section has all that Clang uses */
    COMPACT_MCDC_VERSION = 12,
    LOOP_ENTRIES_VERSION = 12,
    VERSIONED_MEMPROF_VERSION = 12,
};

typedef struct choice {
    const pgo_merge_request *request;
    pgo_instr_profile *profile;
    pgo_producers producers;
    pgo_generations hashes;
} choice;

/* Whether anyone will use the result under its version, and so cares what that is. */
static bool version_matters(const choice *c)
{
    return pgo_merge_writes_version(c->request) && !c->request->is_read_back;
}

static unsigned generation_of(unsigned version)
{
    return pgo_release_of_indexed(version)->hash_generation;
}

static unsigned raised_to_generation(unsigned version, unsigned generation)
{
    while (generation_of(version) < generation)
        version++;
    return version;
}

static unsigned lowered_to_generation(unsigned version, unsigned generation)
{
    while (generation_of(version) > generation)
        version--;
    return version;
}

static bool has_only_old_bitmaps(const pgo_producers *p)
{
    return p->old_bitmaps.path && !p->new_bitmaps.path;
}

/* No compiler has a use for these in a front-end profile. */
static bool has_coverage_data(const choice *c)
{
    return c->producers.all.features & PGO_HAS_BITMAPS ||
           c->profile->flags & PGO_FLAG_BYTE_COVERAGE;
}

static unsigned version_of_producers(const pgo_producers *p)
{
    if (pgo_producers_are_mixed(p))
        return p->earliest_start.first->indexed;
    unsigned version = p->latest_start.path ? p->latest_start.first->indexed : 0;
    if (!p->has_versions)
        version = pgo_max(version, p->all.has_memprof ? VERSIONED_MEMPROF_VERSION : TEXT_VERSION);
    return version;
}

static unsigned suit_hashes(const choice *c, unsigned version)
{
    const pgo_generations *g = &c->hashes;
    /* No version suits all. What an earlier merge holds keeps its meaning. */
    if (g->oldest > g->newest) {
        const pgo_producer *indexed = &c->producers.oldest_indexed;
        return indexed->path ? indexed->first->indexed : version;
    }
    /* llvm-cov takes the hashes as they are, under any version. For a compiler, the newest
     * generation is the likeliest, and one that is too old for it refuses aloud. */
    if (g->undecided && !c->request->instr.sparse && !has_coverage_data(c))
        return raised_to_generation(version, g->newest);
    return lowered_to_generation(raised_to_generation(version, g->oldest), g->newest);
}

static unsigned version_for_memprof(const pgo_producer *input)
{
    if (input->source == PGO_FROM_TEXT)
        return DENSITY_VERSION;
    return pgo_min(input->first->indexed, VERSIONED_MEMPROF_VERSION);
}

/* The oldest version with room for the data. Binary ids alone are no reason to write what a
 * producer cannot read, unless an earlier merge has kept them. */
static unsigned version_for_data(const choice *c)
{
    const pgo_producers *p = &c->producers;
    uint64_t flags = c->profile->flags;
    unsigned version = 0;
    if (flags & PGO_FLAG_ENTRY_FIRST)
        version = ENTRY_FIRST_VERSION;
    if (p->indexed_build_ids.path)
        version = PGO_INDEXED_BUILD_IDS;
    if (flags & PGO_FLAG_TEMPORAL)
        version = PGO_INDEXED_TRACES;
    if (p->all.features & PGO_HAS_BITMAPS)
        version = has_only_old_bitmaps(p) ? PGO_INDEXED_BITMAPS : COMPACT_MCDC_VERSION;
    if (flags & PGO_FLAG_LOOP_ENTRIES)
        version = LOOP_ENTRIES_VERSION;
    if (p->all.features & PGO_HAS_VTABLES || c->profile->extras.vtable_names.count)
        version = PGO_INDEXED_VTABLES;
    if (p->newest_memprof.path)
        version = pgo_max(version, version_for_memprof(&p->newest_memprof));
    return version;
}

static unsigned version_for_inputs(const choice *c)
{
    unsigned version = suit_hashes(c, version_of_producers(&c->producers));
    if (has_only_old_bitmaps(&c->producers))
        version = pgo_min(version, PGO_INDEXED_BITMAPS);
    return pgo_max(version, version_for_data(c));
}

/* A release uses older hashes and bitmaps correctly only under an older version. */
static unsigned version_for_reader(const choice *c)
{
    const pgo_release *reader = c->request->instr.reader;
    unsigned version =
        lowered_to_generation(reader->indexed, pgo_max(c->hashes.oldest, c->hashes.newest));
    if (has_only_old_bitmaps(&c->producers))
        version = pgo_min(version, PGO_INDEXED_BITMAPS);
    if (version != reader->indexed && pgo_merge_writes_version(c->request))
        pgo_note(c->request->observer,
                 "writing indexed version %u, which LLVM %u reads: under its own version %u it "
                 "would misread these older inputs",
                 version, reader->number, reader->indexed);
    return version;
}

/* Says where the inputs left a choice that a flag would settle. */
static void explain_choice(const choice *c)
{
    const pgo_observer *observer = c->request->observer;
    const pgo_producer *old = &c->producers.earliest_end;
    unsigned version = c->profile->version, release = pgo_release_of_indexed(version)->number;
    if (c->hashes.undecided && !has_coverage_data(c) && c->request->instr.sparse)
        pgo_note(observer,
                 "%s does not tell which Clang wrote it. Writing indexed version %u, which serves "
                 "llvm-cov; for -fprofile-instr-use, name the compiler with --for clang-N",
                 c->hashes.undecided, version);
    else if (c->hashes.undecided && !has_coverage_data(c))
        pgo_note(observer,
                 "%s does not tell which Clang wrote it. Writing indexed version %u, for LLVM %u "
                 "or later; name an older one with --for clang-N",
                 c->hashes.undecided, version, release);
    else if (old->path && old->last->indexed < version &&
             (old->source == PGO_FROM_RAW || old->traits->has_memprof))
        pgo_note(observer,
                 "the other inputs need indexed version %u, which the LLVM that wrote %s cannot "
                 "read; if that is to use the result, name it with --for llvm-N",
                 version, old->path);
}

/* The releases that write these versions leave binary ids out too, so that is no news. */
static void drop_build_ids(const choice *c, bool is_named)
{
    const pgo_producers *p = &c->producers;
    if (is_named && (p->raw_build_ids.path || p->indexed_build_ids.path))
        return; /* pgo_instr_fit_version warns */
    if (p->raw_build_ids.path && version_matters(c))
        pgo_note(c->request->observer,
                 "leaving out the binary ids, for which the LLVM that wrote %s may have no room; "
                 "--for llvm-%u or later keeps them",
                 p->earliest_start.path, pgo_release_of_indexed(PGO_INDEXED_BUILD_IDS)->number);
    c->profile->extras.build_ids.count = 0;
}

static void warn_of_hashes(const choice *c)
{
    const pgo_generations *g = &c->hashes;
    unsigned version = c->profile->version;
    const char *path = NULL;
    if (generation_of(version) < g->oldest)
        path = g->sets_oldest;
    else if (generation_of(version) > g->newest)
        path = g->sets_newest;
    if (!path)
        return;
    if (version_matters(c))
        pgo_warn(c->request->observer,
                 "%s: it has front-end function hashes that Clang does not compute for indexed "
                 "version %u, so -fprofile-instr-use will find mismatches there; llvm-cov is not "
                 "affected. For PGO, merge each compiler's profiles by themselves",
                 path, version);
    else if (g->oldest > g->newest && g->sets_oldest != g->sets_newest)
        pgo_warn(c->request->observer,
                 "%s and %s come from releases whose front-end function hashes differ, so one "
                 "function may have a record from each",
                 g->sets_newest, g->sets_oldest);
}

/* The same bit stands for another test vector, so a sum would claim what was never tested. */
static bool check_bitmaps(const choice *c, pgo_failure *err)
{
    const pgo_producers *p = &c->producers;
    const pgo_producer *input = p->new_bitmaps.path ? &p->new_bitmaps : &p->old_bitmaps;
    if (p->old_bitmaps.path && p->new_bitmaps.path) {
        pgo_failure clash = {0};
        pgo_failure_set(&clash, PGO_INCOMPATIBLE,
                        "the MC/DC bitmaps of %s (LLVM 18) and of %s (LLVM 19 or later) mean "
                        "different things, and no profile can hold both; merge them apart",
                        p->old_bitmaps.path, p->new_bitmaps.path);
        if (!c->request->as_llvm || c->request->consume)
            return pgo_failure_take(err, &clash);
        pgo_warn_of(c->request->observer, &clash);
        return true;
    }
    unsigned version = c->profile->version;
    if (!version_matters(c) || !input->path || version < PGO_INDEXED_BITMAPS)
        return true;
    unsigned needed = p->new_bitmaps.path ? COMPACT_MCDC_VERSION : PGO_INDEXED_BITMAPS;
    if (pgo_min(version, COMPACT_MCDC_VERSION) != needed)
        pgo_warn_of_loss(
            c->request->observer,
            "%s: llvm-cov will misread its MC/DC bitmaps in indexed version %u; they need "
            "version %u (--for llvm-%u)",
            input->path, version, needed, pgo_release_of_indexed(needed)->number);
    return pgo_ok(err);
}

static void warn_of_memops(const choice *c)
{
    const pgo_producers *p = &c->producers;
    if (p->old_memops.path && p->new_memops.path && pgo_producers_are_mixed(p))
        pgo_warn(c->request->observer,
                 "%s may count all memop sizes from 9 on as 9, as LLVM did up to 11, while %s has "
                 "a bucket for each power of two; their memop sizes do not mean the same",
                 p->old_memops.path, p->new_memops.path);
}

/* Later compilers also look a function up under its old name, so that one serves all. */
static bool needs_colon_names(const choice *c)
{
    if (!(c->profile->flags & PGO_FLAG_IR))
        return false;
    if (c->producers.colon_names.path && c->producers.semicolon_names.path)
        return true;
    if (!pgo_merge_writes_version(c->request) && !c->request->instr.reader)
        return false;
    return pgo_release_of_indexed(c->profile->version)->number < PGO_FIRST_SEMICOLON_RELEASE;
}

bool pgo_choose_version(pgo_instr_merge *merge, bool *colon_names, pgo_failure *err)
{
    const pgo_merge_request *request = merge->request;
    choice c = {request, merge->profile, pgo_find_producers(merge)};
    if (!pgo_find_generations(merge, &c.producers, &c.hashes, err))
        return false;
    if (request->instr.version)
        c.profile->version = request->instr.version;
    else if (request->instr.reader)
        c.profile->version = version_for_reader(&c);
    else
        c.profile->version = version_for_inputs(&c);
    if (!check_bitmaps(&c, err))
        return false;

    bool is_named = request->instr.version || request->instr.reader;
    if (version_matters(&c) && !is_named)
        explain_choice(&c);
    if (pgo_merge_writes_version(request) && c.profile->version < PGO_INDEXED_BUILD_IDS)
        drop_build_ids(&c, is_named);
    warn_of_hashes(&c);
    warn_of_memops(&c);
    *colon_names = needs_colon_names(&c);
    return true;
}
