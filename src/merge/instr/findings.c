#include "merge/instr/findings.h"

enum { MAX_WARNINGS = 100 };

static int by_function(const void *a, const void *b)
{
    const pgo_merge_finding *x = a, *y = b;
    int order = pgo_str_compare(pgo_name_str(x->name), pgo_name_str(y->name));
    const uint64_t left[] = {x->hash, x->problem, x->input, x->size, x->kept_size};
    const uint64_t right[] = {y->hash, y->problem, y->input, y->size, y->kept_size};
    for (size_t i = 0; order == 0 && i < PGO_COUNT(left); i++)
        order = pgo_compare(left[i], right[i]);
    return order;
}

static void warn_of(const pgo_merge_finding *f, const pgo_input *inputs,
                    const pgo_observer *observer)
{
    static const char *const changes[][2] = {
        [PGO_COUNTERS_DIFFER] = {"basic block count change detected (counter mismatch)",
                                 "counters"},
        [PGO_PSEUDO_DIFFERS] = {"basic block count change detected (counter mismatch)",
                                "pseudo counts"},
        [PGO_BITMAPS_DIFFER] = {"bitmap size change detected (bitmap size mismatch)",
                                "bitmap bytes"},
        [PGO_SITES_DIFFER] = {"value site count change detected (counter mismatch)", "value sites"},
    };
    const char *path = inputs[f->input].path;
    pgo_str name = pgo_name_str(f->name);
    if (f->problem == PGO_SUM_OVERFLOWS)
        pgo_warn(observer, "%s: %.*s: counter overflow; the sum stays at the largest count", path,
                 PGO_STR_ARG(name));
    else if (f->problem == PGO_SIZE_REPEATS)
        pgo_warn(observer,
                 "invalid profile created: %.*s has one memop size twice at a site, so an input "
                 "that has this function is damaged; the first is %s",
                 PGO_STR_ARG(name), path);
    else
        pgo_warn(observer, "%s: %.*s: function %s: its %u %s are left out for the %u of %s", path,
                 PGO_STR_ARG(name), changes[f->problem][0], f->size, changes[f->problem][1],
                 f->kept_size, inputs[f->kept_input].path);
}

void pgo_warn_of_findings(pgo_merge_finding *findings, size_t count, const pgo_input *inputs,
                          const pgo_observer *observer)
{
    size_t counts[PGO_PROBLEMS] = {0}, untold = 0;
    pgo_sort(findings, count, sizeof *findings, by_function);
    for (size_t i = 0; i < count; i++) {
        if (counts[findings[i].problem]++ < MAX_WARNINGS)
            warn_of(&findings[i], inputs, observer);
        else
            untold++;
    }
    if (untold)
        pgo_warn(observer, "and %zu more like these", untold);
    if (count > counts[PGO_SUM_OVERFLOWS] + counts[PGO_SIZE_REPEATS])
        pgo_note(observer,
                 "Make sure that all profile data to be merged is generated from the same binary.");
}
