#include "coverage/show/table.h"

#include "coverage/path.h"
#include "coverage/show/color.h"

enum { NARROWEST_NAME = 25 };

/* Three columns: how many there are, how many were missed, and the share that was not. */
typedef struct column_group {
    pgo_cov_unit unit, colored_by;
    int widths[3];
    const char *titles[3];
    bool is_missed_plain;
} column_group;

static const column_group file_columns[] = {
    {PGO_COV_REGIONS, PGO_COV_REGIONS, {12, 18, 10}, {"Regions", "Missed Regions", "Cover"}},
    {PGO_COV_FUNCTIONS,
     PGO_COV_FUNCTIONS,
     {12, 18, 10},
     {"Functions", "Missed Functions", "Executed"},
     true},
    {PGO_COV_INSTANCES,
     PGO_COV_INSTANCES,
     {16, 16, 10},
     {"Instantiations", "Missed Insts.", "Executed"},
     true},
    {PGO_COV_LINES, PGO_COV_LINES, {12, 18, 10}, {"Lines", "Missed Lines", "Cover"}},
    {PGO_COV_BRANCHES, PGO_COV_LINES, {12, 18, 10}, {"Branches", "Missed Branches", "Cover"}},
    {PGO_COV_CONDITIONS,
     PGO_COV_LINES,
     {20, 21, 10},
     {"MC/DC Conditions", "Missed Conditions", "Cover"}},
};

static const column_group function_columns[] = {
    {PGO_COV_REGIONS, PGO_COV_REGIONS, {10, 8, 8}, {"Regions", "Miss", "Cover"}},
    {PGO_COV_LINES, PGO_COV_LINES, {10, 8, 8}, {"Lines", "Miss", "Cover"}},
    {PGO_COV_BRANCHES, PGO_COV_LINES, {10, 8, 8}, {"Branches", "Miss", "Cover"}},
    {PGO_COV_CONDITIONS, PGO_COV_LINES, {20, 8, 8}, {"MC/DC Conditions", "Miss", "Cover"}},
};

typedef struct writer {
    pgo_buffer *out;
    const pgo_cov_table *table;
    bool is_by_file;
    const column_group *groups[PGO_COV_UNITS];
    size_t group_count, width;
} writer;

static writer start_table(pgo_buffer *out, pgo_cov_table *table, bool is_by_file,
                          const pgo_cov_row *rows, size_t count)
{
    table->name_width = pgo_max(table->name_width, NARROWEST_NAME);
    for (size_t i = 0; i < count; i++)
        table->name_width = pgo_max(table->name_width, rows[i].name.size);
    writer w = {out, table, is_by_file, .width = table->name_width};
    const column_group *groups = is_by_file ? file_columns : function_columns;
    for (size_t i = 0; i < (is_by_file ? PGO_COUNT(file_columns) : PGO_COUNT(function_columns));
         i++) {
        bool is_always_shown = !is_by_file && groups[i].unit == PGO_COV_REGIONS;
        if (!table->shows[groups[i].unit] && !is_always_shown)
            continue;
        w.groups[w.group_count++] = &groups[i];
        w.width += (size_t)(groups[i].widths[0] + groups[i].widths[1] + groups[i].widths[2]);
    }
    return w;
}

static void put_rule(const writer *w)
{
    pgo_put_repeated(w->out, '-', w->width);
    pgo_put_char(w->out, '\n');
}

static void put_name(const writer *w, pgo_str name)
{
    pgo_put_str(w->out, name);
    pgo_put_repeated(w->out, ' ', w->table->name_width - pgo_min(name.size, w->table->name_width));
}

static void put_titles(const writer *w, const char *first)
{
    put_name(w, pgo_str_of(first));
    for (size_t i = 0; i < 3 * w->group_count; i++)
        pgo_putf(w->out, "%*s", w->groups[i / 3]->widths[i % 3], w->groups[i / 3]->titles[i % 3]);
    pgo_put_char(w->out, '\n');
    put_rule(w);
}

static const char *color_of(const writer *w, pgo_cov_ratio ratio)
{
    if (!w->table->has_colors)
        return NULL;
    if (ratio.covered == ratio.total)
        return PGO_GREEN;
    return pgo_cov_percent(ratio) >= 80 ? PGO_YELLOW : PGO_RED;
}

static void put_group(const writer *w, const column_group *group, const pgo_cov_totals *totals)
{
    pgo_buffer *out = w->out;
    pgo_cov_ratio ratio = totals->of[group->unit];
    const char *color = color_of(w, totals->of[group->colored_by]);
    pgo_putf(out, "%*" PRIu64, group->widths[0], ratio.total);
    pgo_start_color(out, group->is_missed_plain ? NULL : color);
    pgo_putf(out, "%*" PRIu64, group->widths[1], ratio.total - ratio.covered);
    pgo_end_color(out, group->is_missed_plain ? NULL : color);
    if (w->is_by_file && ratio.total == 0) {
        pgo_putf(out, "%*s", group->widths[2], "-");
        return;
    }
    if (!w->is_by_file)
        color = color_of(w, ratio);
    pgo_start_color(out, color);
    pgo_putf(out, "%*.2f%%", group->widths[2] - 1, pgo_cov_percent(ratio));
    pgo_end_color(out, color);
}

static void put_row(const writer *w, pgo_str name, const pgo_cov_totals *totals)
{
    pgo_buffer path = {.err = w->out->err};
    if (w->is_by_file) {
        pgo_put_portable_path(&path, name);
        if (pgo_ends_in_separator(name))
            pgo_put_char(&path, '/');
        name = pgo_buffer_text(&path);
    }
    put_name(w, name);
    for (size_t i = 0; i < w->group_count; i++)
        put_group(w, w->groups[i], totals);
    pgo_put_char(w->out, '\n');
    pgo_buffer_free(&path);
}

void pgo_cov_put_file_table(pgo_buffer *out, pgo_cov_table *table, const pgo_cov_row *rows,
                            size_t count, pgo_str total_label, bool lists_empty)
{
    writer w = start_table(out, table, true, rows, count);
    put_titles(&w, "Filename");
    pgo_cov_totals sum = {0};
    bool has_empty = false;
    for (size_t i = 0; i < count; i++) {
        pgo_cov_add_totals(&sum, &rows[i].totals);
        if (pgo_cov_row_is_empty(&rows[i]))
            has_empty = true;
        else
            put_row(&w, rows[i].name, &rows[i].totals);
    }
    if (has_empty && lists_empty) {
        pgo_put(out, "\nFiles which contain no functions:\n");
        for (size_t i = 0; i < count; i++)
            if (pgo_cov_row_is_empty(&rows[i]))
                put_row(&w, rows[i].name, &rows[i].totals);
    }
    put_rule(&w);
    put_row(&w, total_label, &sum);
}

void pgo_cov_put_function_table(pgo_buffer *out, pgo_cov_table *table, pgo_str path,
                                const pgo_cov_row *rows, size_t count)
{
    writer w = start_table(out, table, false, rows, count);
    pgo_putf(out, "File '%.*s':\n", (int)path.size, path.data);
    put_titles(&w, "Name");
    pgo_cov_totals sum = {0};
    for (size_t i = 0; i < count; i++) {
        pgo_cov_add_totals(&sum, &rows[i].totals);
        put_row(&w, rows[i].name, &rows[i].totals);
    }
    if (count == 0)
        return;
    put_rule(&w);
    put_row(&w, pgo_str_of("TOTAL"), &sum);
}

pgo_cov_row *pgo_cov_file_rows(const pgo_cov_files *files, pgo_failure *err)
{
    size_t shared = files->count > 1 ? SIZE_MAX : 0;
    for (size_t i = 1; i < files->count; i++)
        shared =
            pgo_min(shared, pgo_shared_components(files->items[0]->path, files->items[i]->path));
    pgo_cov_row *rows = PGO_NEW(pgo_cov_row, files->count, err);
    for (size_t i = 0; rows && i < files->count; i++) {
        const pgo_cov_file *file = files->items[i];
        rows[i] = (pgo_cov_row){pgo_str_after(file->path, shared), file->totals};
    }
    return rows;
}
