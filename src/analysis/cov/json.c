/* The result as JSON; docs/reference/cov.md has the fields. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"

/* The many small items take one line each. */
static void start_item(pgo_json *json)
{
    pgo_put(json->out, json->has_members ? ",\n" : "\n");
    pgo_put_repeated(json->out, ' ', 2 * (size_t)json->depth);
    json->has_members = true;
}

static void put_totals(pgo_json *json, const char *key, const pgo_cov_totals *totals)
{
    pgo_json_open(json, key, '{');
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
        pgo_cov_ratio ratio = totals->of[pgo_cov_shown_units[i].unit];
        start_item(json);
        pgo_putf(json->out, "\"%s\": {\"covered\": %" PRIu64 ", \"total\": %" PRIu64 "}",
                 pgo_cov_shown_units[i].key, ratio.covered, ratio.total);
    }
    pgo_json_close(json, '}');
}

static void put_ranges(pgo_json *json, const char *key, const pgo_line_ranges *lines)
{
    pgo_json_open(json, key, '[');
    for (size_t i = 0; i < lines->count; i++) {
        start_item(json);
        pgo_putf(json->out, "[%" PRIu32 ", %" PRIu32 "]", lines->items[i].first,
                 lines->items[i].last);
    }
    pgo_json_close(json, ']');
}

static void open_at(pgo_json *json, pgo_cov_place place)
{
    start_item(json);
    pgo_putf(json->out, "{\"line\": %" PRIu32 ", \"column\": %" PRIu32, pgo_cov_line_of(place),
             pgo_cov_column_of(place));
}

static void put_branch(pgo_json *json, const pgo_result_branch *branch)
{
    open_at(json, branch->start);
    for (size_t side = 2; side--;) {
        pgo_put(json->out, side ? ", \"true\": " : ", \"false\": ");
        if (branch->has_side[side])
            pgo_put_decimal(json->out, branch->counts[side]);
        else
            pgo_put(json->out, "null");
    }
    pgo_put_char(json->out, '}');
}

static void put_decision(pgo_json *json, const pgo_result_decision *decision)
{
    open_at(json, decision->start);
    pgo_put(json->out, ", \"conditions\": [");
    for (size_t i = 0; i < decision->condition_count; i++) {
        const char *value = decision->conditions[i].is_covered ? "true" : "false";
        pgo_putf(json->out, "%s%s", i ? ", " : "",
                 decision->conditions[i].is_constant ? "null" : value);
    }
    pgo_put(json->out, "]}");
}

static void put_function(pgo_json *json, const pgo_result_function *function)
{
    pgo_json_open(json, NULL, '{');
    pgo_json_str(json, "name", function->symbol);
    pgo_json_str(json, "demangled", function->name);
    pgo_json_u64(json, "line", function->first_line);
    pgo_json_u64(json, "last_line", function->last_line);
    pgo_json_u64(json, "count", function->count);
    pgo_json_u64(json, "instances", function->instance_count);
    pgo_json_bool(json, "stale", function->doubts & PGO_RESULT_STALE);
    pgo_json_bool(json, "negative", function->doubts & PGO_RESULT_NEGATIVE);
    pgo_json_bool(json, "ambiguous", function->doubts & PGO_RESULT_AMBIGUOUS);
    pgo_json_close(json, '}');
}

static void put_file(pgo_json *json, const pgo_result_file *file, pgo_line_ranges *scratch)
{
    const pgo_result_items *items = &file->listed;
    pgo_json_open(json, NULL, '{');
    pgo_json_str(json, "path", file->path);
    put_totals(json, "totals", &items->totals);
    pgo_find_uncovered(scratch, items, PGO_COV_LINES, json->out->err);
    put_ranges(json, "uncovered", scratch);
    pgo_json_open(json, "lines", '[');
    for (size_t i = 0; i < items->line_count; i++) {
        start_item(json);
        pgo_putf(json->out, "{\"line\": %" PRIu32 ", \"count\": %" PRIu64 "}",
                 items->lines[i].number, items->lines[i].count);
    }
    pgo_json_close(json, ']');
    pgo_json_open(json, "branches", '[');
    for (size_t i = 0; i < items->branch_count; i++)
        put_branch(json, &items->branches[i]);
    pgo_json_close(json, ']');
    pgo_json_open(json, "mcdc", '[');
    for (size_t i = 0; i < items->decision_count; i++)
        put_decision(json, &items->decisions[i]);
    pgo_json_close(json, ']');
    pgo_json_open(json, "functions", '[');
    for (size_t i = 0; i < items->function_count; i++)
        put_function(json, &items->functions[i]);
    pgo_json_close(json, ']');
    pgo_json_close(json, '}');
}

static void put_change(pgo_json *json, const pgo_cov_result *result)
{
    pgo_json_open(json, "unmapped", '[');
    for (size_t i = 0; i < result->unmapped.count; i++) {
        pgo_json_open(json, NULL, '{');
        pgo_json_str(json, "path", result->unmapped.items[i].path);
        pgo_json_bool(json, "has_code", result->unmapped.items[i].has_code);
        pgo_json_close(json, '}');
    }
    pgo_json_close(json, ']');
    pgo_json_open(json, "unjudged", '[');
    for (size_t i = 0; i < result->unjudged.count; i++) {
        const pgo_result_unjudged *unjudged = &result->unjudged.items[i];
        pgo_json_open(json, NULL, '{');
        pgo_json_str(json, "path", unjudged->path);
        pgo_json_u64(json, "line", unjudged->line);
        pgo_json_string(json, "cause", pgo_cov_obstacles[unjudged->obstacle].key);
        pgo_json_close(json, '}');
    }
    pgo_json_close(json, ']');
    pgo_json_open(json, "lost", '[');
    for (size_t i = 0; i < result->losses.count; i++) {
        pgo_json_open(json, NULL, '{');
        pgo_json_str(json, "path", result->losses.items[i].path);
        put_ranges(json, "lines", &result->losses.items[i].lines);
        pgo_json_close(json, '}');
    }
    pgo_json_close(json, ']');
}

void pgo_put_cov_json(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    pgo_json json = {.out = out};
    pgo_json_open_answer(&json, "cov");
    pgo_json_str(&json, "root", result->root);
    put_totals(&json, "totals", &result->totals);
    put_totals(&json, "project_totals", &result->whole_totals);
    const char *verdict = answer->gate->has_failed ? "failed" : "passed";
    pgo_json_string(&json, "gate", answer->gate->is_set ? verdict : NULL);
    pgo_json_u64(&json, "files_left_out", result->foreign_count);
    put_change(&json, result);
    pgo_json_open(&json, "files", '[');
    pgo_line_ranges scratch = {0};
    for (size_t i = 0; i < result->file_count; i++)
        if (pgo_result_is_listed(&result->files[i]))
            put_file(&json, &result->files[i], &scratch);
    free(scratch.items);
    pgo_json_close(&json, ']');
    pgo_json_close(&json, '}');
}
