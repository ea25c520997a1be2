/* The result as one HTML page that works offline.
 *
 * The page is the files of page/, joined by the build, followed by *blocks* of compressed data: an
 * index with the totals of all files, one block for each file, and one with the functions to
 * search. The browser draws the index while the rest still loads, and unpacks a file when it is
 * opened, so the time to open the page hardly depends on how much source it holds. The types in
 * page/data.js describe the blocks. */
#include "analysis/cov/formats.h"

#include "analysis/cov/run_sets.h"
#include "analysis/cov/words.h"
#include "base/map.h"
#include "base/parts.h"
#include "base/zlib.h"
#include "coverage/show/source.h"
#include "page/embed.h"

extern const pgo_page_template pgo_coverage_page;

enum { COMPRESSION_LEVEL = 4 };

typedef struct page {
    const pgo_cov_result *result;
    const pgo_cov_gate *gate;
    pgo_run_sets sets;
} page;

/* Starts the item of that index in a list of lists. */
static const char *opening(size_t index)
{
    return index ? ",[" : "[";
}

static void put_extent(pgo_buffer *out, const char *before, pgo_cov_place start, pgo_cov_place end)
{
    pgo_embed_count(out, before, pgo_cov_line_of(start));
    pgo_embed_count(out, ",", pgo_cov_column_of(start));
    pgo_embed_count(out, ",", pgo_cov_line_of(end));
    pgo_embed_count(out, ",", pgo_cov_column_of(end));
}

static void put_ranges(pgo_buffer *out, const char *key, const pgo_line_ranges *ranges)
{
    pgo_putf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < ranges->count; i++) {
        pgo_embed_count(out, opening(i), ranges->items[i].first);
        pgo_embed_count(out, ",", ranges->items[i].last);
        pgo_put_char(out, ']');
    }
    pgo_put_char(out, ']');
}

static void put_run_set(pgo_buffer *out, const char *before, const pgo_run_sets *sets, uint32_t id)
{
    pgo_put(out, before);
    const char *comma = "";
    for (; id; id = sets->list.items[id].rest, comma = ",") {
        const pgo_run_set *set = &sets->list.items[id];
        pgo_embed_count(out, comma, set->first - sets->list.items[set->rest].end);
        pgo_embed_count(out, ",", set->end - set->first);
    }
    pgo_put_char(out, ']');
}

/* The file numbers its sets of runs afresh, so that its block needs no other. */
static void put_lines(pgo_buffer *out, const pgo_result_items *items, const pgo_run_sets *sets)
{
    pgo_map numbers = {0}; /* a set -> its number plus 1 */
    PGO_VEC(uint32_t) used = {0};
    pgo_put(out, "{\"lines\":[");
    for (size_t i = 0; i < items->line_count; i++) {
        const pgo_result_line *line = &items->lines[i];
        uint32_t set = sets->of_point[line->point];
        uint64_t *number = pgo_map_insert(&numbers, set, out->err);
        if (!number)
            break;
        if (*number == 0 && PGO_PUSH(&used, out->err, set))
            *number = used.count;
        pgo_embed_count(out, opening(i), line->number - (i ? line[-1].number : 0));
        pgo_embed_count(out, ",", line->count);
        pgo_embed_count(out, ",", *number - 1);
        pgo_put_char(out, ']');
    }
    pgo_put(out, "],\"runSets\":[");
    for (size_t i = 0; i < used.count; i++)
        put_run_set(out, opening(i), sets, used.items[i]);
    pgo_put_char(out, ']');
    pgo_map_free(&numbers);
    free(used.items);
}

static void put_branches(pgo_buffer *out, const pgo_result_items *items)
{
    pgo_put(out, ",\"branches\":[");
    for (size_t i = 0; i < items->branch_count; i++) {
        const pgo_result_branch *branch = &items->branches[i];
        put_extent(out, i ? ",{\"at\":[" : "{\"at\":[", branch->start, branch->end);
        pgo_put(out, "],\"sides\":");
        for (size_t side = 0; side < 2; side++) {
            pgo_put_char(out, side ? ',' : '[');
            if (branch->has_side[side])
                pgo_embed_count(out, "", branch->counts[side]);
            else
                pgo_put(out, "null");
        }
        pgo_embed_flag(out, "],\"isInMacro\":", branch->is_in_macro);
        pgo_put_char(out, '}');
    }
    pgo_put_char(out, ']');
}

static void put_conditions(pgo_buffer *out, const pgo_result_decision *decision)
{
    pgo_put(out, ",\"conditions\":[");
    for (size_t i = 0; i < decision->condition_count; i++) {
        const pgo_result_condition *condition = &decision->conditions[i];
        put_extent(out, i ? ",{\"at\":[" : "{\"at\":[", condition->start, condition->end);
        pgo_embed_flag(out, "],\"isConstant\":", condition->is_constant);
        pgo_embed_flag(out, ",\"isCovered\":", condition->is_covered);
        if (pgo_cov_has_pair(&decision->outcome, i))
            pgo_putf(out, ",\"pair\":[%" PRIu32 ",%" PRIu32 "]", decision->outcome.pairs[i][0],
                     decision->outcome.pairs[i][1]);
        pgo_put_char(out, '}');
    }
    pgo_put_char(out, ']');
}

static void put_vectors(pgo_buffer *out, const pgo_result_decision *decision)
{
    static const char letters[] = {
        [PGO_COV_FALSE] = 'F', [PGO_COV_TRUE] = 'T', [PGO_COV_UNEVALUATED] = '-'};
    const uint8_t *truth = decision->outcome.vectors;
    pgo_put(out, ",\"vectors\":[");
    for (size_t i = 0; i < decision->outcome.vector_count; i++) {
        pgo_put(out, i ? ",\"" : "\"");
        for (size_t c = 0; c < decision->condition_count; c++)
            pgo_put_char(out, letters[*truth++]);
        pgo_put(out, i < decision->outcome.false_count ? "F\"" : "T\"");
    }
    pgo_put_char(out, ']');
}

static void put_decisions(pgo_buffer *out, const pgo_result_items *items)
{
    pgo_put(out, ",\"decisions\":[");
    for (size_t i = 0; i < items->decision_count; i++) {
        const pgo_result_decision *decision = &items->decisions[i];
        put_extent(out, i ? ",{\"at\":[" : "{\"at\":[", decision->start, decision->end);
        pgo_put_char(out, ']');
        put_conditions(out, decision);
        put_vectors(out, decision);
        pgo_put_char(out, '}');
    }
    pgo_put_char(out, ']');
}

static void put_functions(pgo_buffer *out, const char *before, const pgo_result_items *items)
{
    pgo_put(out, before);
    for (size_t i = 0; i < items->function_count; i++) {
        const pgo_result_function *function = &items->functions[i];
        pgo_embed_text(out, opening(i), function->name);
        pgo_embed_count(out, ",", function->first_line);
        pgo_embed_count(out, ",", function->last_line - function->first_line);
        pgo_embed_count(out, ",", function->count);
        pgo_embed_count(out, ",", function->doubts);
        pgo_put_char(out, ']');
    }
    pgo_put_char(out, ']');
}

static void put_removals(pgo_buffer *out, const pgo_diff_file *change)
{
    pgo_put(out, ",\"removals\":[");
    for (size_t i = 0, count = 0; change && i < change->edits.count; i++) {
        const pgo_diff_edit *edit = &change->edits.items[i];
        if (edit->removed == 0)
            continue;
        pgo_embed_count(out, opening(count++), edit->new_line);
        pgo_embed_count(out, ",", edit->removed);
        pgo_put_char(out, ']');
    }
    pgo_put_char(out, ']');
}

/* The source follows the JSON as it is, since columns count its bytes. */
static void put_file(pgo_buffer *out, const pgo_result_file *file, const pgo_run_sets *sets)
{
    pgo_cov_source source = {0};
    bool is_read = pgo_result_read_source(&source, file->local_path, out->err);

    put_lines(out, &file->whole, sets);
    put_branches(out, &file->whole);
    put_decisions(out, &file->whole);
    put_functions(out, ",\"functions\":[", &file->whole);
    put_ranges(out, "selected", &file->selected);
    put_ranges(out, "lost", &file->lost);
    put_removals(out, file->change);
    pgo_embed_flag(out, ",\"hasSource\":", is_read);
    pgo_embed_flag(out, ",\"isOutdated\":", file->is_outdated);
    pgo_put(out, "}\n");
    for (size_t line = 1; is_read && line <= pgo_cov_line_count(&source); line++) {
        pgo_put_str(out, pgo_cov_line_text(&source, line));
        pgo_put_char(out, '\n');
    }
    pgo_cov_unload_source(&source);
}

static void put_totals(pgo_buffer *out, const char *before, const pgo_cov_totals *totals)
{
    pgo_put(out, before);
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
        pgo_cov_ratio ratio = totals->of[pgo_cov_shown_units[i].unit];
        pgo_embed_count(out, opening(i), ratio.covered);
        pgo_embed_count(out, ",", ratio.total);
        pgo_put_char(out, ']');
    }
    pgo_put_char(out, ']');
}

static void put_index_entry(pgo_buffer *out, const pgo_result_file *file)
{
    pgo_embed_text(out, "{\"path\":", file->path);
    put_totals(out, ",\"whole\":[", &file->whole.totals);
    if (file->touched.count || file->lost.count)
        put_totals(out, ",\"listed\":[", &file->listed.totals);
    size_t lost = 0, doubtful = 0;
    for (size_t i = 0; i < file->whole.line_count; i++)
        lost += pgo_line_ranges_have(&file->lost, file->whole.lines[i].number);
    for (size_t i = 0; i < file->whole.function_count; i++)
        doubtful += file->whole.functions[i].doubts != 0;
    pgo_embed_count(out, ",\"lost\":", lost);
    pgo_embed_count(out, ",\"doubtful\":", doubtful);
    pgo_embed_flag(out, ",\"hasSource\":", file->has_source);
    pgo_put_char(out, '}');
}

static void put_gate(pgo_buffer *out, const pgo_cov_gate *gate, const pgo_cov_result *result)
{
    pgo_buffer reasons = {.err = out->err};
    pgo_put_gate_reasons(&reasons, gate, result, "");
    pgo_embed_flag(out, ",\"gate\":{\"hasFailed\":", gate->has_failed);
    pgo_embed_text(out, ",\"reasons\":", pgo_buffer_text(&reasons));
    pgo_put_char(out, '}');
    pgo_buffer_free(&reasons);
}

static void put_unjudged(pgo_buffer *out, const pgo_cov_result *result)
{
    pgo_buffer text = {.err = out->err};
    for (size_t i = 0; i < result->unjudged.count; i++) {
        text.size = 0;
        pgo_put_unjudged_place(&text, &result->unjudged.items[i]);
        pgo_putf(&text, " (%s)", pgo_cov_obstacles[result->unjudged.items[i].obstacle].cause);
        pgo_embed_text(out, i ? "," : "", pgo_buffer_text(&text));
    }
    pgo_buffer_free(&text);
}

static void put_index(pgo_buffer *out, const pgo_cov_result *result, const pgo_cov_gate *gate)
{
    const char *slash = strrchr(result->root.data, '/');
    pgo_embed_text(out, "{\"project\":", pgo_str_of(slash ? slash + 1 : result->root.data));
    pgo_embed_text(out, ",\"version\":", pgo_str_of(PGOKIT_VERSION));
    pgo_embed_flag(out, ",\"hasOnlyBits\":", result->has_only_bits);
    pgo_embed_flag(out, ",\"hasSelection\":", result->has_selection);
    pgo_embed_flag(out, ",\"hasDiff\":", result->has_diff);
    pgo_embed_flag(out, ",\"hasBaseline\":", result->has_baseline);
    pgo_embed_count(out, ",\"foreignCount\":", result->foreign_count);
    if (gate->is_set)
        put_gate(out, gate, result);
    pgo_put(out, ",\"runs\":[");
    for (size_t i = 0; i < result->run_count; i++)
        pgo_embed_text(out, i ? "," : "", result->runs[i].path);
    pgo_put(out, "],\"unmapped\":[");
    for (size_t i = 0; i < result->unmapped.count; i++) {
        pgo_embed_text(out, i ? ",{\"path\":" : "{\"path\":", result->unmapped.items[i].path);
        pgo_embed_flag(out, ",\"hasCode\":", result->unmapped.items[i].has_code);
        pgo_put_char(out, '}');
    }
    pgo_put(out, "],\"unjudged\":[");
    put_unjudged(out, result);
    pgo_put(out, "],\"dropped\":[");
    const char *separator = "";
    for (size_t i = 0; i < result->losses.count; i++) {
        pgo_str path = result->losses.items[i].path;
        if (pgo_result_find_file(result, path))
            continue;
        pgo_embed_text(out, separator, path);
        separator = ",";
    }
    pgo_put(out, "],\"files\":[");
    for (size_t i = 0; i < result->file_count; i++) {
        pgo_put(out, i ? "," : "");
        put_index_entry(out, &result->files[i]);
    }
    pgo_put(out, "]}\n");
}

static void put_all_functions(pgo_buffer *out, const pgo_cov_result *result)
{
    pgo_put_char(out, '[');
    for (size_t i = 0; i < result->file_count; i++)
        put_functions(out, opening(i), &result->files[i].whole);
    pgo_put(out, "]\n");
}

static void put_base64(pgo_buffer *out, pgo_str bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = pgo_put_space(out, (bytes.size + 2) / 3 * 4);
    for (size_t at = 0; text && at < bytes.size; at += 3) {
        size_t count = pgo_min(bytes.size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(uint8_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *text++ = (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
}

/* Block 0 is the index, the files follow, and the functions come last. */
static void put_block(void *context, size_t block, pgo_buffer *out)
{
    const page *p = context;
    pgo_buffer plain = {.err = out->err}, packed = {.err = out->err};
    if (block == 0)
        put_index(&plain, p->result, p->gate);
    else if (block <= p->result->file_count)
        put_file(&plain, &p->result->files[block - 1], &p->sets);
    else
        put_all_functions(&plain, p->result);
    pgo_deflate(pgo_buffer_text(&plain), COMPRESSION_LEVEL, &packed);
    pgo_putf(out, "<script id=\"block-%zu\" type=\"text/plain\">", block);
    put_base64(out, pgo_buffer_text(&packed));
    pgo_put(out, "</script>\n");
    pgo_buffer_free(&plain);
    pgo_buffer_free(&packed);
}

void pgo_put_cov_page(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    page p = {result, answer->gate};
    if (pgo_find_run_sets(&p.sets, result, out->err)) {
        pgo_put(out, pgo_coverage_page.before_data);
        pgo_put_parts(out, answer->threads, result->file_count + 2, put_block, &p);
        pgo_put(out, pgo_coverage_page.after_data);
    }
    pgo_run_sets_free(&p.sets);
}
