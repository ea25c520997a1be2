/* Which kinds of instrumented profile can be merged. */
#include "merge/instr/state.h"

enum { MAX_LISTED = 3 };

uint8_t pgo_name_features(pgo_str name)
{
    if (memchr(name.data, ';', name.size))
        return PGO_HAS_SEMICOLON_NAMES;
    /* The colons of an Objective-C method come after a bracket. */
    const char *colon = memchr(name.data, ':', name.size);
    if (!colon || memchr(name.data, '[', (size_t)(colon - name.data)))
        return 0;
    return PGO_HAS_COLON_NAMES;
}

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
    traits->has_build_ids |= other->has_build_ids;
    traits->is_correlated |= other->is_correlated;
    traits->has_records |= other->has_records;
    traits->flags_set |= other->flags_set;
    traits->flags_clear |= other->flags_clear;
    traits->flags |= other->flags;
}

/* A flag that changes what counters mean, so that inputs with and without it cannot be summed. */
typedef struct layout_flag {
    uint64_t flag;
    const char *opening, *with, *without;
    bool may_be_waived;
} layout_flag;

static const layout_flag layout_flags[] = {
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

static const char *first_on_side(const pgo_instr_merge *merge, uint64_t flag)
{
    size_t i = 0;
    while (!is_on_side(&merge->traits[i], flag, true))
        i++;
    return merge->inputs[i].path;
}

static void list_side(const pgo_instr_merge *merge, uint64_t flag, bool with, const char *title,
                      pgo_failure *err)
{
    pgo_kind_line line = pgo_kind_line_start(title, MAX_LISTED, err);
    for (size_t i = 0; i < merge->input_count; i++)
        if (is_on_side(&merge->traits[i], flag, with))
            pgo_kind_line_add(&line, &merge->inputs[i]);
    pgo_kind_line_end(&line);
}

static bool check_layout_flag(const pgo_instr_merge *merge, const layout_flag *d, pgo_failure *err)
{
    pgo_failure clash = {0};
    pgo_failure_set_in(&clash, first_on_side(merge, d->flag), PGO_INCOMPATIBLE, "%s", d->opening);
    list_side(merge, d->flag, true, d->with, &clash);
    list_side(merge, d->flag, false, d->without, &clash);
    pgo_failure_append(&clash, "\n  Merge each kind by itself, or build all with the same flags.");
    if (!d->may_be_waived || !merge->request->as_llvm)
        return pgo_failure_take(err, &clash);
    pgo_warn_of(merge->request->observer, &clash);
    return true;
}

bool pgo_choose_flags(const pgo_instr_merge *merge, uint64_t *flags, pgo_failure *err)
{
    pgo_traits all = {0};
    for (size_t i = 0; i < merge->input_count; i++)
        pgo_traits_merge(&all, &merge->traits[i]);
    for (const layout_flag *d = layout_flags; d < layout_flags + PGO_COUNT(layout_flags); d++)
        if (all.flags_set & all.flags_clear & d->flag && !check_layout_flag(merge, d, err))
            return false;
    if (all.has_memprof && all.flags_clear & PGO_FLAG_IR) {
        pgo_failure_set_in(err, first_on_side(merge, PGO_FLAG_MEMPROF), PGO_INCOMPATIBLE,
                           "Cannot merge MemProf profile with Clang generated profile.");
        list_side(merge, PGO_FLAG_IR, false, layout_flags[0].without, err);
        return false;
    }
    *flags = all.has_records ? all.flags_set | (all.flags & PGO_FLAG_TEMPORAL) : all.flags;
    *flags &= ~(PGO_FLAG_DEBUG_CORRELATED | PGO_FLAG_MEMPROF);
    *flags |= all.has_memprof ? PGO_FLAG_MEMPROF : 0;
    return true;
}
