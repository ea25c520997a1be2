/* Which kinds of instrumented profile can be merged. */
#include "instr/merge/census.h"

enum { MOST_LISTED = 3 };

void pgo_traits_add_module(pgo_traits *traits, uint64_t flags, bool has_records)
{
    traits->flags |= flags;
    if (has_records) {
        traits->has_records = true;
        traits->flags_set |= flags;
        traits->flags_clear |= ~flags;
    }
}

void pgo_traits_merge(pgo_traits *traits, const pgo_traits *other)
{
    traits->raw_versions |= other->raw_versions;
    traits->indexed_versions |= other->indexed_versions;
    traits->memprof_versions |= other->memprof_versions;
    traits->features |= other->features;
    traits->has_memprof |= other->has_memprof;
    traits->is_correlated |= other->is_correlated;
    traits->has_records |= other->has_records;
    traits->flags_set |= other->flags_set;
    traits->flags_clear |= other->flags_clear;
    traits->flags |= other->flags;
}

/* A flag that changes what counters mean, so that inputs with and without it cannot be summed. */
typedef struct divide {
    uint64_t flag;
    const char *opening, *with, *without;
    bool may_be_waived;
} divide;

static const divide divides[] = {
    {PGO_FLAG_IR, "Merge IR generated profile with Clang generated profile.",
     "IR (-fprofile-generate)", "Front-end (-fprofile-instr-generate)"},
    {PGO_FLAG_BYTE_COVERAGE, "One-byte coverage cannot be merged with counters.",
     "One-byte coverage", "Counters"},
    {PGO_FLAG_ENTRY_ONLY, "Coverage of function entries does not add up with that of blocks.",
     "Entries only", "Blocks", true},
    {PGO_FLAG_ENTRY_FIRST, "Counters that are placed differently do not add up.", "Entry first",
     "Not entry first", true},
    {PGO_FLAG_LOOP_ENTRIES, "Counters that are placed differently do not add up.",
     "With loop entries", "Without", true},
};

static bool is_on_side(const pgo_traits *traits, uint64_t flag, bool with)
{
    if (flag == PGO_FLAG_MEMPROF)
        return traits->has_memprof;
    return (with ? traits->flags_set : traits->flags_clear) & flag;
}

static const char *first_on_side(const pgo_census *census, uint64_t flag)
{
    size_t i = 0;
    while (!is_on_side(&census->traits[i], flag, true))
        i++;
    return census->inputs[i].path;
}

static void list_side(const pgo_census *census, uint64_t flag, bool with, const char *title,
                      pgo_error *err)
{
    pgo_kind_line line = pgo_kind_line_start(title, MOST_LISTED, err);
    for (size_t i = 0; i < census->count; i++)
        if (is_on_side(&census->traits[i], flag, with))
            pgo_kind_line_add(&line, &census->inputs[i]);
    pgo_kind_line_end(&line);
}

static bool check_divide(const pgo_census *census, const divide *d, pgo_error *err)
{
    pgo_error clash = {0};
    pgo_error_set(&clash, PGO_INCOMPATIBLE, "%s: %s", first_on_side(census, d->flag), d->opening);
    list_side(census, d->flag, true, d->with, &clash);
    list_side(census, d->flag, false, d->without, &clash);
    pgo_error_append(&clash, "\n  Merge each kind by itself, or build all with the same flags.");
    if (!d->may_be_waived || !census->options->lenient)
        return pgo_fail(err, clash.status, "%s", clash.message);
    pgo_warn(census->options->observer, "%s", clash.message);
    return true;
}

bool pgo_census_flags(const pgo_census *census, uint64_t *flags, pgo_error *err)
{
    pgo_traits all = {0};
    for (size_t i = 0; i < census->count; i++)
        pgo_traits_merge(&all, &census->traits[i]);
    for (const divide *d = divides; d < divides + PGO_COUNT(divides); d++)
        if (all.flags_set & all.flags_clear & d->flag && !check_divide(census, d, err))
            return false;
    if (all.has_memprof && all.flags_clear & PGO_FLAG_IR) {
        pgo_error_set(err, PGO_INCOMPATIBLE,
                      "%s: Cannot merge MemProf profile with Clang generated profile.",
                      first_on_side(census, PGO_FLAG_MEMPROF));
        list_side(census, PGO_FLAG_IR, false, divides[0].without, err);
        return false;
    }
    *flags = all.has_records ? all.flags_set | (all.flags & PGO_FLAG_TEMPORAL) : all.flags;
    *flags &= ~(PGO_FLAG_DEBUG_CORRELATED | PGO_FLAG_MEMPROF);
    *flags |= all.has_memprof ? PGO_FLAG_MEMPROF : 0;
    return true;
}
