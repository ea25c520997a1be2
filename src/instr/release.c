#include "instr/release.h"

#include "instr/indexed/format.h"
#include "memprof/memprof.h"
#include "profile/loss.h"

#include <stdio.h>

/* clang-format off */
const pgo_release pgo_releases[] = {
    /* LLVM  raw  indexed  MemProf  hashes  rustc */
    {   5,    0,    4,      0,       1,      0 },
    {   9,    4,    5,      0,       2,     38 },
    {  10,    5,    5,      0,       2,     45 },
    {  11,    5,    6,      0,       3,     47 },
    {  12,    5,    7,      0,       4,     52 },
    {  13,    7,    7,      0,       4,     56 },
    {  14,    8,    7,      0,       4,     60 },
    {  15,    8,    8,      1,       4,     65 },
    {  16,    8,    9,      2,       4,     70 },
    {  17,    8,   10,      3,       4,     73 },
    {  18,    9,   11,      3,       4,     78 },
    {  19,   10,   12,      4,       4,     82 },
    {  20,   10,   12,      4,       4,     87 },
    {  21,   10,   12,      4,       4,     91 },
    {  22,   10,   13,      5,       5,     95 },
    {  23,   11,   14,      5,       5,     99 },
};
/* clang-format on */
const size_t pgo_release_count = PGO_COUNT(pgo_releases);

static const pgo_release *const newest = &pgo_releases[PGO_COUNT(pgo_releases) - 1];

_Static_assert((int)PGO_NEWEST_INDEXED_VERSION < PGO_VERSION_SET_BITS,
               "widen the sets of versions");

static bool number_after(pgo_str name, const char *prefix, uint64_t *number)
{
    pgo_str digits, minor;
    if (!pgo_str_starts(name, prefix))
        return false;
    pgo_str_split(pgo_str_after(name, strlen(prefix)), '.', &digits, &minor);
    return pgo_str_to_u64(digits, 10, number);
}

/* Several releases of Rust share one of LLVM: the last that came into use no later. */
static const pgo_release *release_of_rustc(uint64_t minor)
{
    for (const pgo_release *r = newest; r > pgo_releases; r--)
        if (r->first_rustc && r->first_rustc <= minor)
            return r;
    return NULL;
}

static const pgo_release *find_named(pgo_str name)
{
    static const char *const llvm_prefixes[] = {"llvm-", "clang-", ""};
    uint64_t number;
    if (number_after(name, "rustc-1.", &number))
        return release_of_rustc(number);
    for (size_t i = 0; i < PGO_COUNT(llvm_prefixes); i++) {
        if (!number_after(name, llvm_prefixes[i], &number))
            continue;
        for (const pgo_release *r = newest; r > pgo_releases; r--)
            if (r->number == number)
                return r;
    }
    return NULL;
}

const pgo_release *pgo_release_named(const char *name, pgo_failure *err)
{
    const pgo_release *oldest = &pgo_releases[1], *release = find_named(pgo_str_of(name));
    if (!release)
        pgo_failure_set(err, PGO_INVALID,
                        "'%s' is no compiler that pgokit knows: give llvm-N or clang-N with N from "
                        "%d to %d, or rustc-1.N with N from %d",
                        name, oldest->number, newest->number, oldest->first_rustc);
    return release;
}

/* The release that a line of the .comment section names, or NULL. */
static const pgo_release *release_in(pgo_str line)
{
    static const char *const compilers[][2] = {{"clang version ", "clang"},
                                               {"rustc version ", "rustc"}};
    for (size_t i = 0; i < PGO_COUNT(compilers); i++) {
        const char *words = compilers[i][0];
        const char *at = memmem(line.data, line.size, words, strlen(words));
        if (!at)
            continue;
        pgo_str number = pgo_str_after(line, (size_t)(at - line.data) + strlen(words));
        char name[32];
        snprintf(name, sizeof name, "%s-%.*s", compilers[i][1], (int)pgo_min(number.size, 16),
                 number.data);
        pgo_failure unknown = {0};
        const pgo_release *release = pgo_release_named(name, &unknown);
        return release ? release : &pgo_releases[pgo_release_count - 1];
    }
    return NULL;
}

const pgo_release *pgo_release_in_comments(pgo_str section)
{
    const pgo_release *found = NULL;
    for (pgo_str line; section.size;) {
        pgo_str_split(section, '\0', &line, &section);
        const pgo_release *release = release_in(line);
        if (release && (!found || release > found))
            found = release;
    }
    return found;
}

const pgo_release *pgo_release_numbered(unsigned number)
{
    const pgo_release *release = pgo_releases;
    while (release < newest && release->number < number)
        release++;
    return release;
}

const pgo_release *pgo_release_of_indexed(unsigned version)
{
    const pgo_release *release = pgo_releases;
    while (release < newest && release->indexed < version)
        release++;
    return release;
}

static void report_loss(const pgo_instr_profile *profile, size_t count, const char *what,
                        unsigned needed, const pgo_observer *observer)
{
    if (count)
        pgo_warn_of_loss(
            observer,
            "indexed version %u has no room for %s, so %zu %s left out; they need version %u "
            "(--for llvm-%u or later)",
            profile->version, what, count, count == 1 ? "is" : "are", needed,
            pgo_release_of_indexed(needed)->number);
}

static void fit_records(pgo_instr_profile *profile, const pgo_observer *observer)
{
    size_t bitmaps = 0, vtable_sites = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        for (pgo_record *record = profile->functions.items[i].records; record;
             record = record->next) {
            vtable_sites += record->shape.sites[PGO_VTABLES];
            record->shape.sites[PGO_VTABLES] = 0;
            if (profile->version < PGO_INDEXED_BITMAPS) {
                bitmaps += record->shape.bitmap_bytes != 0;
                record->shape.bitmap_bytes = 0;
            }
        }
    }
    report_loss(profile, bitmaps, "MC/DC bitmaps", PGO_INDEXED_BITMAPS, observer);
    report_loss(profile, vtable_sites, "vtable value sites", PGO_INDEXED_VTABLES, observer);
    report_loss(profile, profile->extras.vtable_names.count, "vtable names", PGO_INDEXED_VTABLES,
                observer);
}

/* These flags change what the counters mean, and a release before them ignores them. */
static void check_flags(uint64_t flags, const pgo_release *reader, const pgo_observer *observer)
{
    static const struct {
        uint64_t flag;
        unsigned since;
        const char *what;
    } features[] = {
        {PGO_FLAG_ENTRY_FIRST, 12, "entry-first counters"},
        {PGO_FLAG_BYTE_COVERAGE, 14, "one-byte coverage"},
        {PGO_FLAG_LOOP_ENTRIES, 20, "loop-entry counters"},
    };
    for (size_t i = 0; i < PGO_COUNT(features); i++)
        if (flags & features[i].flag && reader->number < features[i].since)
            pgo_warn(observer,
                     "LLVM %u does not know of %s and will misread this profile; it needs LLVM %u "
                     "or later",
                     reader->number, features[i].what, features[i].since);
}

void pgo_instr_fit_version(pgo_instr_profile *profile, const pgo_release *reader,
                           const pgo_observer *observer)
{
    if (reader)
        check_flags(profile->flags, reader, observer);
    if (profile->version < PGO_INDEXED_VTABLES)
        fit_records(profile, observer);
    if (profile->version < PGO_INDEXED_TRACES) {
        report_loss(profile, profile->extras.traces.count, "temporal traces", PGO_INDEXED_TRACES,
                    observer);
        profile->flags &= ~PGO_FLAG_TEMPORAL;
    }
    if (profile->version < PGO_INDEXED_BUILD_IDS)
        report_loss(profile, profile->extras.build_ids.count, "binary ids", PGO_INDEXED_BUILD_IDS,
                    observer);
    if (profile->version < PGO_INDEXED_MEMPROF && profile->memprof) {
        report_loss(profile, 1, "MemProf sections", PGO_INDEXED_MEMPROF, observer);
        pgo_memprof_free(profile->memprof);
        profile->memprof = NULL;
        profile->flags &= ~PGO_FLAG_MEMPROF;
    }
}
