#include "report/render/sheet.h"

#include "base/paths.h"
#include "base/workers.h"
#include "report/wording.h"

enum { NODES_PER_FUNCTION = 3, ROWS_PER_TASK = 512 };

static int falling(const void *left, const void *right)
{
    const double *a = left, *b = right;
    return (*b > *a) - (*b < *a);
}

/* No node outweighs its parent, so those above any weight are still a tree. */
static bool fold_nodes(pgo_sheet *sheet, size_t most, pgo_error *err)
{
    const pgo_digest *digest = &sheet->digest;
    if (most == 0 || digest->nodes.count <= most)
        return true;
    double *weights = PGO_NEW(double, digest->nodes.count, err);
    if (!weights)
        return false;
    for (size_t i = 0; i < digest->nodes.count; i++)
        weights[i] = pgo_digest_weight(digest, digest->nodes.items[i].total);
    pgo_sort(weights, digest->nodes.count, sizeof *weights, falling);
    sheet->folded_weight = weights[most];
    free(weights);
    return true;
}

/* Sets `row_of` to 1 for each function that the format shows. */
static bool mark_shown(pgo_sheet *sheet, pgo_error *err)
{
    const pgo_digest *digest = &sheet->digest;
    pgo_render_format format = sheet->options->format;
    size_t most = sheet->options->most_functions;
    bool only_stacks = format == PGO_RENDER_PPROF || format == PGO_RENDER_FOLDED;
    bool has_graph = format == PGO_RENDER_HTML && digest->views[PGO_CURRENT]->sample;
    for (size_t i = 0; !only_stacks && i < digest->functions.count && (i < most || !most); i++)
        sheet->row_of[sheet->ranking[i]] = 1;
    if (has_graph && !fold_nodes(sheet, pgo_mul_saturating(most, NODES_PER_FUNCTION), err))
        return false;
    for (size_t i = 0; (only_stacks || has_graph) && i < digest->nodes.count; i++)
        if (pgo_sheet_draws(sheet, &digest->nodes.items[i]))
            sheet->row_of[digest->nodes.items[i].function] = 1;
    return true;
}

static bool list_rows(pgo_sheet *sheet, pgo_error *err)
{
    for (size_t i = 0; i < sheet->digest.functions.count; i++) {
        uint32_t function = sheet->ranking[i];
        bool is_shown = sheet->row_of[function];
        sheet->row_of[function] = is_shown ? (uint32_t)sheet->rows.count : PGO_DIGEST_NONE;
        if (is_shown && !PGO_PUSH(&sheet->rows, err, (pgo_sheet_row){function}))
            return false;
    }
    return true;
}

typedef struct labelling {
    pgo_sheet *sheet;
    pgo_arena arenas[PGO_MOST_WORKERS];
} labelling;

static bool label_some(void *context, unsigned worker, size_t task, pgo_error *err)
{
    labelling *work = context;
    pgo_sheet *sheet = work->sheet;
    pgo_arena arena = work->arenas[worker];
    pgo_buffer text = {.err = err};
    size_t end = pgo_min((task + 1) * ROWS_PER_TASK, sheet->rows.count);
    for (size_t i = task * ROWS_PER_TASK; i < end && pgo_ok(err); i++) {
        pgo_sheet_look_ahead(sheet, i);
        pgo_sheet_row *row = &sheet->rows.items[i];
        pgo_str name = pgo_sheet_function(sheet, row)->name;
        text.size = 0;
        pgo_put_label(&text, name);
        pgo_str label = pgo_buffer_text(&text);
        row->label = pgo_str_equal(label, name) ? name : pgo_arena_copy(&arena, label, err);
        pgo_origin origin = pgo_origin_of(&sheet->origins, row->function);
        row->file = origin.file.size ? origin.file : pgo_split_static_name(name).path;
        row->line = origin.line;
    }
    work->arenas[worker] = arena;
    pgo_buffer_free(&text);
    return pgo_ok(err);
}

/* Demangling takes most of the time of a format that names every function. */
static bool label_rows(pgo_sheet *sheet, pgo_error *err)
{
    labelling work = {sheet};
    pgo_parallel(sheet->options->threads, (sheet->rows.count + ROWS_PER_TASK - 1) / ROWS_PER_TASK,
                 label_some, &work, err);
    for (size_t i = 0; i < PGO_MOST_WORKERS; i++)
        pgo_arena_adopt(&sheet->arena, &work.arenas[i]);
    return pgo_ok(err);
}

bool pgo_sheet_build(pgo_sheet *sheet, const pgo_subject *subject, const pgo_subject *baseline,
                     const pgo_render_options *options, pgo_error *err)
{
    *sheet = (pgo_sheet){options, subject, baseline};
    return (!baseline || pgo_subjects_are_comparable(baseline, subject, err)) &&
           pgo_digest_build(&sheet->digest, &subject->view, baseline ? &baseline->view : NULL,
                            err) &&
           (!options->binary || pgo_origins_read(&sheet->origins, &sheet->digest, options->binary,
                                                 options->observer, err)) &&
           (sheet->ranking = pgo_digest_rank(&sheet->digest, err)) &&
           (sheet->row_of = PGO_NEW(uint32_t, sheet->digest.functions.count, err)) &&
           mark_shown(sheet, err) && list_rows(sheet, err) && label_rows(sheet, err);
}

void pgo_sheet_free(pgo_sheet *sheet)
{
    pgo_digest_free(&sheet->digest);
    pgo_origins_free(&sheet->origins);
    free(sheet->ranking);
    free(sheet->rows.items);
    free(sheet->row_of);
    pgo_arena_free(&sheet->arena);
}
