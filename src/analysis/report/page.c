/* The HTML page: the files of report/page/, joined by the build, around the sheet as JSON. The
 * types at the top of page/data.js describe that JSON. */
#include "analysis/report/places.h"
#include "analysis/report/sources.h"
#include "analysis/wording.h"
#include "base/parts.h"
#include "page/embed.h"

extern const pgo_page_template pgo_report_page;

enum { CONTEXT_LINES = 3, ROWS_PER_PART = 64 };

typedef struct writer {
    const pgo_sheet *sheet;
    const pgo_rollup *rollup;
    pgo_buffer *out;
    pgo_buffer label;
    const pgo_nested_calls *nested;
    pgo_source_files *sources;
    PGO_VEC(uint32_t) lines; /* of the current function, that have counts */
    pgo_counted_lines mapped;
} writer;

static void free_writer(writer *w)
{
    pgo_buffer_free(&w->label);
    free(w->lines.items);
    free(w->mapped.items);
}

static void put_pair(writer *w, const char *before, const uint64_t *counts)
{
    pgo_embed_count(w->out, before, counts[PGO_CURRENT]);
    pgo_embed_count(w->out, ",", counts[PGO_BASELINE]);
}

static void put_presence(writer *w, bool is_now, bool was_before)
{
    if (is_now != was_before)
        pgo_put(w->out, is_now ? ",\"only\":\"new\"" : ",\"only\":\"gone\"");
}

static void put_target(writer *w, const pgo_report_location *call)
{
    uint32_t row = call->callee == PGO_ROLLUP_NONE ? call->callee : w->sheet->row_of[call->callee];
    if (row != PGO_ROLLUP_NONE) {
        pgo_embed_count(w->out, ",", row);
        return;
    }
    w->label.size = 0;
    if (call->target.size)
        pgo_put_label(&w->label, call->target);
    pgo_embed_text(w->out, ",", pgo_buffer_text(&w->label));
}

static void put_place(writer *w, const pgo_report_location *place, bool is_first)
{
    uint32_t function = w->sheet->rows.items[place->row];
    uint32_t line = w->rollup->views[PGO_CURRENT]->sample
                        ? pgo_origin_line(&w->sheet->origins, function, place->at)
                        : 0;
    pgo_embed_count(w->out, is_first ? "[" : ",[", pgo_location_line(place->at));
    pgo_embed_count(w->out, ",", pgo_location_discriminator(place->at));
    pgo_embed_count(w->out, ",", line);
    put_pair(w, ",", place->count);
    if (place->is_call) {
        put_target(w, place);
        put_pair(w, ",", place->below);
        pgo_embed_count(w->out, ",", place->is_inlined);
    }
    pgo_put_char(w->out, ']');
    if (line)
        (void)PGO_PUSH(&w->lines, w->out->err, line);
}

/* The places from `first` that share its row and hash; returns how many that is. */
static size_t put_body(writer *w, const pgo_report_location *first, size_t left)
{
    size_t count = 0;
    bool is_in[PGO_SIDES] = {0};
    pgo_put(w->out, "{\"places\":[");
    for (; count < left && first[count].row == first->row && first[count].hash == first->hash;
         count++) {
        put_place(w, &first[count], count == 0);
        for (int side = 0; side < PGO_SIDES; side++)
            is_in[side] |= first[count].is_in[side];
    }
    pgo_put_char(w->out, ']');
    if (w->rollup->views[PGO_CURRENT]->instr)
        pgo_putf(w->out, ",\"hash\":\"0x%016" PRIx64 "\"", first->hash);
    if (pgo_sheet_has_places(w->sheet, PGO_BASELINE))
        put_presence(w, is_in[PGO_CURRENT], is_in[PGO_BASELINE]);
    pgo_put_char(w->out, '}');
    return count;
}

static void put_mapped_lines(writer *w, uint32_t function)
{
    pgo_count_mapped_lines(&w->mapped, &w->sheet->origins.mappings, function, w->out->err);
    for (size_t i = 0; i < w->mapped.count; i++) {
        const pgo_counted_line *line = &w->mapped.items[i];
        pgo_embed_count(w->out, i ? ",[" : ",\"mapped\":[[", line->number);
        put_pair(w, ",", line->count);
        pgo_put(w->out, i + 1 < w->mapped.count ? "]" : "]]");
        (void)PGO_PUSH(&w->lines, w->out->err, line->number);
    }
}

/* A mapping starts at the body's brace, and the declaration may start some lines above it. */
static uint64_t start_of_declaration(const pgo_strs *lines, uint64_t brace)
{
    uint64_t first = brace;
    for (; first > 1 && first < lines->count && brace - first < CONTEXT_LINES; first--) {
        pgo_str above = pgo_str_trim(lines->items[first - 1]);
        if (!above.size || strchr(";{}/", above.data[above.size - 1]))
            break;
    }
    return first;
}

/* The declaration, and the lines near each count. */
static void put_source(writer *w, const pgo_sheet_row *row)
{
    pgo_origin origin = pgo_origin_of(&w->sheet->origins, row->id);
    if (!origin.file.size)
        return;
    const pgo_source_file *file = pgo_source_file_of(w->sources, origin, w->out->err);
    if (!file || !file->lines.count || !PGO_PUSH(&w->lines, w->out->err, row->line))
        return;
    pgo_sort(w->lines.items, w->lines.count, sizeof *w->lines.items, pgo_order_u32);
    pgo_embed_flag(w->out, ",\"edited\":", file->is_newer);
    pgo_put(w->out, ",\"source\":[");
    const char *before = "[";
    uint64_t next = pgo_max(w->lines.items[0], 1);
    if (w->mapped.count)
        next = start_of_declaration(&file->lines, next);
    for (size_t i = 0; i < w->lines.count; i++) {
        uint64_t line = w->lines.items[i];
        next = pgo_max(next, line - pgo_min(line, CONTEXT_LINES));
        for (; next <= line + CONTEXT_LINES && next < file->lines.count; next++, before = ",[") {
            pgo_embed_count(w->out, before, next);
            pgo_embed_text(w->out, ",", file->lines.items[next]);
            pgo_put_char(w->out, ']');
        }
    }
    pgo_put_char(w->out, ']');
}

static void put_function_heading(writer *w, const pgo_sheet_row *row)
{
    const pgo_rollup_function *f = row->function;
    pgo_embed_text(w->out, "{\"label\":", row->label);
    if (!pgo_str_equal(f->name, row->label))
        pgo_embed_text(w->out, ",\"name\":", f->name);
    if (row->file.size)
        pgo_embed_text(w->out, ",\"file\":", row->file);
    if (row->line)
        pgo_embed_count(w->out, ",\"line\":", row->line);
    put_pair(w, ",\"self\":[", f->self);
    put_pair(w, "],\"total\":[", f->total);
    pgo_embed_count(w->out, "],\"entry\":", f->entry);
    pgo_embed_count(w->out, ",\"max\":", f->max);
    /* An instrumented profile also lists the functions that never ran. */
    if (w->sheet->baseline)
        put_presence(w, f->self[PGO_CURRENT], f->self[PGO_BASELINE]);
}

static void put_some_functions(void *context, size_t part, pgo_buffer *out)
{
    const writer *whole = context;
    writer w = {whole->sheet, whole->rollup, out, {.err = out->err}, whole->nested, whole->sources};
    size_t start = part * ROWS_PER_PART, end = pgo_min(start + ROWS_PER_PART, w.sheet->rows.count);
    pgo_places places = {0};
    pgo_places_gather(&places, w.sheet, w.nested, start, end, out->err);
    for (size_t i = start, next = 0; i < end && pgo_ok(out->err); i++) {
        pgo_put(out, i ? ",\n" : "\n");
        pgo_sheet_row row = pgo_sheet_row_at(w.sheet, i, &w.label);
        put_function_heading(&w, &row);
        pgo_put(out, ",\"bodies\":[");
        w.lines.count = 0;
        for (size_t first = next; next < places.count && places.items[next].row == i;) {
            pgo_put(out, next == first ? "" : ",");
            next += put_body(&w, &places.items[next], places.count - next);
        }
        pgo_put_char(out, ']');
        put_mapped_lines(&w, row.id);
        if (w.lines.count)
            put_source(&w, &row);
        pgo_put_char(out, '}');
    }
    free(places.items);
    free_writer(&w);
}

/* Source files are read as they are met, which one thread must do. */
static void put_functions(writer *w)
{
    const pgo_render_options *options = w->sheet->options;
    bool reads_sources = w->sheet->origins.mappings.functions ||
                         (options->binary && w->rollup->views[PGO_CURRENT]->sample);
    pgo_put(w->out, ",\n\"functions\":[");
    pgo_put_parts(w->out, reads_sources ? 1 : options->threads,
                  (w->sheet->rows.count + ROWS_PER_PART - 1) / ROWS_PER_PART, put_some_functions,
                  w);
    pgo_put_char(w->out, ']');
}

/* Drawn nodes are numbered from 1, and 0 is the whole profile. */
static void put_nodes(writer *w)
{
    size_t count = w->rollup->views[PGO_CURRENT]->sample ? w->rollup->nodes.count : 0;
    uint32_t *numbers = PGO_NEW(uint32_t, count, w->out->err), drawn = 0, folded = 0;
    pgo_put(w->out, ",\n\"nodes\":[");
    for (size_t i = 0; numbers && i < count; i++) {
        const pgo_rollup_node *node = &w->rollup->nodes.items[i];
        if (!pgo_sheet_draws(w->sheet, node)) {
            folded += node->total[PGO_CURRENT] != 0;
            continue;
        }
        pgo_embed_count(w->out, drawn ? ",[" : "[",
                        node->parent == PGO_ROLLUP_NONE ? 0 : numbers[node->parent]);
        pgo_embed_count(w->out, ",", w->sheet->row_of[node->function]);
        put_pair(w, ",", node->total);
        put_pair(w, ",", node->self);
        pgo_embed_count(w->out, ",", node->is_inlined);
        pgo_put_char(w->out, ']');
        numbers[i] = ++drawn;
    }
    pgo_embed_count(w->out, "],\"foldedNodes\":", folded);
    free(numbers);
}

static uint64_t in_millionths(double share)
{
    return (uint64_t)(share * 1e6 + 0.5);
}

/* Of all functions, also those that the page leaves out. */
static void put_function_counts(writer *w)
{
    const pgo_rollup *rollup = w->rollup;
    uint64_t present = 0, ran = 0, hot = 0, folded[PGO_SIDES] = {0};
    for (size_t i = 0; i < rollup->functions.count; i++) {
        const pgo_rollup_function *f = &rollup->functions.items[i];
        present += f->is_in[PGO_CURRENT];
        ran += f->total[PGO_CURRENT] != 0;
        hot += f->max && f->max >= rollup->views[PGO_CURRENT]->hot;
        for (int side = 0; side < PGO_SIDES && w->sheet->row_of[i] == PGO_ROLLUP_NONE; side++)
            folded[side] = pgo_add_saturating(folded[side], f->self[side]);
    }
    pgo_embed_count(w->out, ",\"functionCount\":", present);
    pgo_embed_count(w->out, ",\"ranCount\":", ran);
    pgo_embed_count(w->out, ",\"hotCount\":", hot);
    pgo_embed_count(w->out, ",\"overlapMillionths\":", in_millionths(pgo_rollup_overlap(rollup)));
    pgo_embed_count(w->out,
                    ",\"foldedFunctions\":", rollup->functions.count - w->sheet->rows.count);
    put_pair(w, ",\"foldedCounts\":[", folded);
    pgo_put_char(w->out, ']');
}

static pgo_str make_title(writer *w)
{
    const pgo_subject *subject = w->sheet->subject;
    const pgo_input_names *from = &subject->from;
    if (from->paths.count > 1 && !from->weighted_paths.count && !from->list)
        pgo_putf(&w->label, "%s and %zu more", from->paths.items[0], from->paths.count - 1);
    else
        pgo_put(&w->label, subject->label);
    return pgo_buffer_text(&w->label);
}

static void put_data(writer *w)
{
    const pgo_view *view = w->rollup->views[PGO_CURRENT];
    pgo_embed_text(w->out, "{\"title\":", make_title(w));
    const pgo_subject *baseline = w->sheet->baseline;
    if (baseline) {
        pgo_embed_text(w->out, ",\"baseline\":", pgo_str_of(baseline->label));
        pgo_embed_text(w->out, ",\"baselineKind\":", pgo_str_of(pgo_subject_kind(baseline)));
    }
    pgo_embed_text(w->out, ",\"version\":", pgo_str_of(PGOKIT_VERSION));
    pgo_embed_text(w->out, ",\"kind\":", pgo_str_of(pgo_subject_kind(w->sheet->subject)));
    pgo_embed_flag(w->out, ",\"hasContexts\":", view->sample && view->sample->traits.has_contexts);
    pgo_embed_flag(w->out, ",\"hasProbes\":", view->sample && view->sample->traits.has_probes);
    pgo_embed_flag(w->out, ",\"hasEntries\":", pgo_sheet_has_entries(w->sheet));
    if (w->sheet->options->binary) {
        pgo_embed_flag(w->out, ",\"hasMapping\":", w->sheet->origins.mappings.functions);
        pgo_embed_text(w->out, ",\"binary\":", pgo_str_of(w->sheet->options->binary));
        pgo_embed_count(w->out,
                        ",\"describedMillionths\":", in_millionths(w->sheet->origins.described));
    }
    pgo_embed_count(w->out, ",\"hot\":", view->hot);
    put_pair(w, ",\"total\":[", w->rollup->total);
    pgo_put_char(w->out, ']');
    put_function_counts(w);
    put_functions(w);
    put_nodes(w);
    pgo_put_char(w->out, '}');
}

void pgo_put_page(pgo_buffer *out, const pgo_sheet *sheet)
{
    pgo_source_files sources = {sheet->options};
    pgo_nested_calls nested = {0};
    writer w = {sheet, &sheet->rollup, out, {.err = out->err}, &nested, &sources};
    pgo_nested_calls_gather(&nested, sheet, out->err);
    pgo_put(out, pgo_report_page.before_data);
    put_data(&w);
    pgo_put(out, pgo_report_page.after_data);
    free(nested.items);
    if (pgo_ok(out->err))
        pgo_source_files_warn(&sources);
    pgo_source_files_free(&sources);
    free_writer(&w);
}
