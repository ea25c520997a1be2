#include "coverage/result/markers.h"

#define MIDDLE "_EXCL_"

/* One of the two sets, while it is being read. */
typedef struct marked_lines {
    pgo_line_ranges *ranges;
    uint32_t start; /* of the stretch that is open; or 0 */
} marked_lines;

static bool has_tool_before(const char *text, const char *middle)
{
    static const char *const tools[] = {"LCOV", "GCOV", "GCOVR"};
    for (size_t i = 0; i < PGO_COUNT(tools); i++) {
        size_t size = strlen(tools[i]);
        if ((size_t)(middle - text) >= size && memcmp(middle - size, tools[i], size) == 0)
            return true;
    }
    return false;
}

static void apply_marker(marked_lines *set, pgo_str action, uint32_t line, pgo_failure *err)
{
    if (pgo_str_starts(action, "LINE")) {
        (void)PGO_PUSH(set->ranges, err, (pgo_line_range){line, line});
    } else if (pgo_str_starts(action, "START") && !set->start) {
        set->start = line;
    } else if (pgo_str_starts(action, "STOP") && set->start) {
        if (set->start < line)
            (void)PGO_PUSH(set->ranges, err, (pgo_line_range){set->start, line - 1});
        set->start = 0;
    }
}

bool pgo_cov_find_markers(pgo_cov_markers *markers, const pgo_cov_source *source, pgo_failure *err)
{
    const size_t *starts = source->starts.items;
    const char *text = source->text, *end = text + starts[pgo_cov_line_count(source)];
    marked_lines all = {&markers->all}, branches = {&markers->branches};
    uint32_t line = 1;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), MIDDLE, strlen(MIDDLE)));
         at++) {
        if (!has_tool_before(text, at))
            continue;
        while (text + starts[line] <= at)
            line++;
        pgo_str action = pgo_str_after((pgo_str){at, (size_t)(end - at)}, strlen(MIDDLE));
        if (pgo_str_starts(action, "BR_"))
            apply_marker(&branches, pgo_str_after(action, strlen("BR_")), line, err);
        else
            apply_marker(&all, action, line, err);
    }
    markers->unclosed = all.start ? all.start : branches.start;
    pgo_line_ranges_settle(&markers->all);
    pgo_line_ranges_settle(&markers->branches);
    return pgo_ok(err);
}

void pgo_cov_markers_free(pgo_cov_markers *markers)
{
    free(markers->all.items);
    free(markers->branches.items);
    *markers = (pgo_cov_markers){0};
}
