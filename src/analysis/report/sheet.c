#include "analysis/report/sheet.h"

#include "base/parts.h"
#include "base/radix_sort.h"
#include "binary/demangle.h"
#include "profile/static_names.h"

enum { NODES_PER_FUNCTION = 3, ROWS_PER_PART = 1024 };

/* Numbers that are not negative are in the order of their bits. */
static uint64_t key_of(const pgo_rollup *rollup, const uint64_t *counts)
{
    double weight = pgo_rollup_weight(rollup, counts);
    uint64_t key;
    memcpy(&key, &weight, sizeof key);
    return key;
}

/* Lists every function. */
static bool rank(pgo_sheet *sheet, pgo_failure *err)
{
    const pgo_rollup *rollup = &sheet->rollup;
    size_t count = rollup->functions.count;
    uint64_t *keys = PGO_NEW(uint64_t, count, err);
    for (size_t i = 0; keys && i < count; i++)
        keys[i] = key_of(rollup, rollup->functions.items[i].self);
    sheet->rows.items = keys ? pgo_rank_falling(keys, count, err) : NULL;
    sheet->rows.count = count;
    free(keys);
    return sheet->rows.items != NULL;
}

/* No node outweighs its parent, so those above any weight are still a tree. */
static bool fold_nodes(pgo_sheet *sheet, size_t limit, pgo_failure *err)
{
    const pgo_rollup *rollup = &sheet->rollup;
    if (limit == 0 || rollup->nodes.count <= limit)
        return true;
    uint64_t *keys = PGO_NEW(uint64_t, rollup->nodes.count, err);
    for (size_t i = 0; keys && i < rollup->nodes.count; i++)
        keys[i] = key_of(rollup, rollup->nodes.items[i].total);
    uint32_t *order = keys ? pgo_rank_falling(keys, rollup->nodes.count, err) : NULL;
    if (order)
        sheet->folded_weight = pgo_rollup_weight(rollup, rollup->nodes.items[order[limit]].total);
    free(order);
    free(keys);
    return pgo_ok(err);
}

/* Sets `row_of` to 1 for each function that the format shows. */
static bool mark_shown(pgo_sheet *sheet, pgo_failure *err)
{
    const pgo_rollup *rollup = &sheet->rollup;
    pgo_render_format format = sheet->options->format;
    size_t limit = sheet->options->max_functions;
    bool only_stacks = format == PGO_RENDER_PPROF || format == PGO_RENDER_FOLDED;
    bool has_graph = format == PGO_RENDER_HTML && rollup->views[PGO_CURRENT]->sample;
    for (size_t i = 0; !only_stacks && i < rollup->functions.count && (i < limit || !limit); i++)
        sheet->row_of[sheet->rows.items[i]] = 1;
    if (has_graph && !fold_nodes(sheet, pgo_mul_saturating(limit, NODES_PER_FUNCTION), err))
        return false;
    for (size_t i = 0; (only_stacks || has_graph) && i < rollup->nodes.count; i++)
        if (pgo_sheet_draws(sheet, &rollup->nodes.items[i]))
            sheet->row_of[rollup->nodes.items[i].function] = 1;
    return true;
}

static void drop_unmarked(pgo_sheet *sheet)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < sheet->rows.count; i++) {
        uint32_t function = sheet->rows.items[i];
        bool is_shown = sheet->row_of[function];
        sheet->row_of[function] = is_shown ? kept : PGO_ROLLUP_NONE;
        if (is_shown)
            sheet->rows.items[kept++] = function;
    }
    sheet->rows.count = kept;
}

static bool check_baseline(const pgo_sheet *sheet, pgo_failure *err)
{
    if (!sheet->baseline)
        return true;
    bool is_mixed = !sheet->baseline->sample != !sheet->subject->sample;
    if (is_mixed && sheet->options->format == PGO_RENDER_FOLDED)
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        "cannot compare the stacks of %s and %s, since an instrumented profile has "
                        "none; the page, CSV and JSON compare their functions",
                        sheet->baseline->label, sheet->subject->label);
    return pgo_subjects_are_comparable(sheet->baseline, sheet->subject, err);
}

bool pgo_sheet_build(pgo_sheet *sheet, const pgo_subject *subject, const pgo_subject *baseline,
                     const pgo_render_options *options, pgo_failure *err)
{
    *sheet = (pgo_sheet){options, subject, baseline};
    if (!check_baseline(sheet, err))
        return false;
    const pgo_view *before = baseline ? &baseline->view : NULL;
    if (!pgo_rollup_build(&sheet->rollup, &subject->view, before, options->threads, err))
        return false;
    if (options->binary && !pgo_origins_read(&sheet->origins, &sheet->rollup, options, err))
        return false;
    if (!rank(sheet, err))
        return false;
    sheet->row_of = PGO_NEW(uint32_t, sheet->rows.count, err);
    if (sheet->row_of && mark_shown(sheet, err))
        drop_unmarked(sheet);
    return pgo_ok(err);
}

void pgo_sheet_free(pgo_sheet *sheet)
{
    pgo_rollup_free(&sheet->rollup);
    pgo_origins_free(&sheet->origins);
    free(sheet->rows.items);
    free(sheet->row_of);
}

pgo_sheet_row pgo_sheet_row_at(const pgo_sheet *sheet, size_t number, pgo_buffer *room)
{
    const pgo_rollup_function *functions = sheet->rollup.functions.items;
    /* Names lie all over memory, so one is fetched for a later call. */
    pgo_prefetch_item(
        functions[sheet->rows.items[pgo_min(number + 4, sheet->rows.count - 1)]].name.data);
    uint32_t id = sheet->rows.items[number];
    pgo_static_name name = pgo_split_static_name(functions[id].name);
    pgo_origin origin = pgo_origin_of(&sheet->origins, id);
    room->size = 0;
    pgo_put_demangled(room, name.symbol);
    return (pgo_sheet_row){number,
                           id,
                           &functions[id],
                           pgo_buffer_text(room),
                           origin.file.size ? origin.file : name.path,
                           origin.line};
}

typedef struct row_writer {
    const pgo_sheet *sheet;
    pgo_put_row *put;
} row_writer;

static void put_some_rows(void *context, size_t part, pgo_buffer *out)
{
    const row_writer *w = context;
    pgo_buffer room = {.err = out->err};
    size_t end = pgo_min((part + 1) * ROWS_PER_PART, w->sheet->rows.count);
    for (size_t i = part * ROWS_PER_PART; i < end; i++) {
        pgo_sheet_row row = pgo_sheet_row_at(w->sheet, i, &room);
        w->put(out, w->sheet, &row);
    }
    pgo_buffer_free(&room);
}

bool pgo_put_rows(pgo_buffer *out, const pgo_sheet *sheet, pgo_put_row *put)
{
    return pgo_put_parts(out, sheet->options->threads,
                         (sheet->rows.count + ROWS_PER_PART - 1) / ROWS_PER_PART, put_some_rows,
                         &(row_writer){sheet, put});
}
