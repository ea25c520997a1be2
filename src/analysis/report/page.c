/* The HTML page: the files of report/page/, joined by the build, around the sheet as JSON. The
 * types at the top of page/data.js describe that JSON. */
#include "analysis/report/page_template.h"
#include "analysis/report/places.h"
#include "analysis/report/sources.h"
#include "analysis/wording.h"
#include "base/json.h"
#include "base/parts.h"

enum { CONTEXT_LINES = 3, ROWS_PER_PART = 64 };

typedef struct writer {
    const pgo_sheet *sheet;
    const pgo_rollup *rollup;
    pgo_buffer *out;
    pgo_buffer quoted, label;
    pgo_source_files *sources;
    PGO_VEC(uint32_t) lines; /* of the current function, that have counts */
} writer;

static void free_writer(writer *w)
{
    pgo_buffer_free(&w->quoted);
    pgo_buffer_free(&w->label);
    free(w->lines.items);
}

/* With no "<" in the data, nothing in it can end the script element or start a comment. */
static void put_text(writer *w, const char *before, pgo_str text)
{
    pgo_put(w->out, before);
    w->quoted.size = 0;
    pgo_json_str(&(pgo_json){.out = &w->quoted}, NULL, text);
    for (pgo_str rest = pgo_buffer_text(&w->quoted), plain; rest.size;) {
        bool has_bracket = pgo_str_split(rest, '<', &plain, &rest);
        pgo_put_str(w->out, plain);
        pgo_put(w->out, has_bracket ? "\\u003c" : "");
    }
}

/* As a string where a JavaScript number would round it. */
static void put_count(writer *w, const char *before, uint64_t count)
{
    pgo_put(w->out, before);
    if (count >> 53)
        pgo_putf(w->out, "\"%" PRIu64 "\"", count);
    else
        pgo_put_decimal(w->out, count);
}

static void put_pair(writer *w, const char *before, const uint64_t *counts)
{
    put_count(w, before, counts[PGO_CURRENT]);
    put_count(w, ",", counts[PGO_BASELINE]);
}

static void put_flag(writer *w, const char *before, bool flag)
{
    pgo_put(w->out, before);
    pgo_put(w->out, flag ? "true" : "false");
}

static void put_presence(writer *w, const bool *is_in)
{
    if (w->rollup->views[PGO_BASELINE] && is_in[PGO_CURRENT] != is_in[PGO_BASELINE])
        pgo_put(w->out, is_in[PGO_CURRENT] ? ",\"only\":\"new\"" : ",\"only\":\"gone\"");
}

static void put_target(writer *w, const pgo_report_location *call)
{
    uint32_t row = call->callee == PGO_ROLLUP_NONE ? call->callee : w->sheet->row_of[call->callee];
    if (row != PGO_ROLLUP_NONE) {
        put_count(w, ",", row);
        return;
    }
    w->label.size = 0;
    if (call->target.size)
        pgo_put_label(&w->label, call->target);
    put_text(w, ",", pgo_buffer_text(&w->label));
}

static void put_place(writer *w, const pgo_report_location *place, bool is_first)
{
    uint32_t function = w->sheet->rows.items[place->row];
    uint32_t line = w->rollup->views[PGO_CURRENT]->sample
                        ? pgo_origin_line(&w->sheet->origins, function, place->at)
                        : 0;
    put_count(w, is_first ? "[" : ",[", pgo_location_line(place->at));
    put_count(w, ",", pgo_location_discriminator(place->at));
    put_count(w, ",", line);
    put_pair(w, ",", place->count);
    if (place->is_call)
        put_target(w, place);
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
    put_presence(w, is_in);
    pgo_put_char(w->out, '}');
    return count;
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
    put_flag(w, ",\"edited\":", file->is_newer);
    pgo_put(w->out, ",\"source\":[");
    const char *before = "[";
    uint64_t next = pgo_max(w->lines.items[0], 1);
    for (size_t i = 0; i < w->lines.count; i++) {
        uint64_t line = w->lines.items[i];
        next = pgo_max(next, line - pgo_min(line, CONTEXT_LINES));
        for (; next <= line + CONTEXT_LINES && next < file->lines.count; next++, before = ",[") {
            put_count(w, before, next);
            put_text(w, ",", file->lines.items[next]);
            pgo_put_char(w->out, ']');
        }
    }
    pgo_put_char(w->out, ']');
}

static void put_function_heading(writer *w, const pgo_sheet_row *row)
{
    const pgo_rollup_function *f = row->function;
    put_text(w, "{\"label\":", row->label);
    if (!pgo_str_equal(f->name, row->label))
        put_text(w, ",\"name\":", f->name);
    if (row->file.size)
        put_text(w, ",\"file\":", row->file);
    if (row->line)
        put_count(w, ",\"line\":", row->line);
    put_pair(w, ",\"self\":[", f->self);
    put_pair(w, "],\"total\":[", f->total);
    put_count(w, "],\"entry\":", f->entry);
    put_count(w, ",\"max\":", f->max);
    put_presence(w, f->is_in);
}

static void put_some_functions(void *context, size_t part, pgo_buffer *out)
{
    const writer *whole = context;
    pgo_buffer empty = {.err = out->err};
    writer w = {whole->sheet, whole->rollup, out, empty, empty, whole->sources};
    size_t start = part * ROWS_PER_PART, end = pgo_min(start + ROWS_PER_PART, w.sheet->rows.count);
    pgo_places places = {0};
    pgo_places_gather(&places, w.sheet, start, end, out->err);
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
    bool reads_sources = options->binary && w->rollup->views[PGO_CURRENT]->sample;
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
        put_count(w, drawn ? ",[" : "[",
                  node->parent == PGO_ROLLUP_NONE ? 0 : numbers[node->parent]);
        put_count(w, ",", w->sheet->row_of[node->function]);
        put_pair(w, ",", node->total);
        put_pair(w, ",", node->self);
        put_count(w, ",", node->is_inlined);
        pgo_put_char(w->out, ']');
        numbers[i] = ++drawn;
    }
    put_count(w, "],\"foldedNodes\":", folded);
    free(numbers);
}

/* Of all functions, also those that the page leaves out. */
static void put_function_counts(writer *w)
{
    const pgo_rollup *rollup = w->rollup;
    uint64_t present = 0, ran = 0, hot = 0, folded[PGO_SIDES] = {0};
    double overlap = 0;
    for (size_t i = 0; i < rollup->functions.count; i++) {
        const pgo_rollup_function *f = &rollup->functions.items[i];
        present += f->is_in[PGO_CURRENT];
        ran += f->total[PGO_CURRENT] != 0;
        hot += f->max && f->max >= rollup->views[PGO_CURRENT]->hot;
        overlap += pgo_rollup_share(rollup, f->self, PGO_CURRENT) +
                   pgo_rollup_share(rollup, f->self, PGO_BASELINE) -
                   pgo_rollup_weight(rollup, f->self);
        for (int side = 0; side < PGO_SIDES && w->sheet->row_of[i] == PGO_ROLLUP_NONE; side++)
            folded[side] = pgo_add_saturating(folded[side], f->self[side]);
    }
    put_count(w, ",\"functionCount\":", present);
    put_count(w, ",\"ranCount\":", ran);
    put_count(w, ",\"hotCount\":", hot);
    put_count(w, ",\"overlapMillionths\":", (uint64_t)(overlap * 1e6 + 0.5));
    put_count(w, ",\"foldedFunctions\":", rollup->functions.count - w->sheet->rows.count);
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
    put_text(w, "{\"title\":", make_title(w));
    if (w->rollup->views[PGO_BASELINE])
        put_text(w, ",\"baseline\":", pgo_str_of(w->sheet->baseline->label));
    put_text(w, ",\"version\":", pgo_str_of(PGOKIT_VERSION));
    put_text(w, ",\"kind\":", pgo_str_of(pgo_subject_kind(w->sheet->subject)));
    put_flag(w, ",\"hasContexts\":", view->sample && view->sample->traits.has_contexts);
    put_flag(w, ",\"hasProbes\":", view->sample && view->sample->traits.has_probes);
    put_flag(w, ",\"hasEntries\":", view->has_entries);
    put_flag(w, ",\"hasBinary\":", w->sheet->options->binary);
    put_count(w, ",\"hot\":", view->hot);
    put_pair(w, ",\"total\":[", w->rollup->total);
    pgo_put_char(w->out, ']');
    put_function_counts(w);
    put_functions(w);
    put_nodes(w);
    pgo_put_char(w->out, '}');
}

void pgo_put_page(pgo_buffer *out, const pgo_sheet *sheet)
{
    pgo_buffer empty = {.err = out->err};
    pgo_source_files sources = {sheet->options};
    writer w = {sheet, &sheet->rollup, out, empty, empty, &sources};
    pgo_put(out, pgo_page_before_data);
    put_data(&w);
    pgo_put(out, pgo_page_after_data);
    if (pgo_ok(out->err))
        pgo_source_files_warn(&sources);
    pgo_source_files_free(&sources);
    free_writer(&w);
}
