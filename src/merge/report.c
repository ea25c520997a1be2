#include "merge/report.h"

#include "base/json.h"
#include "base/output.h"

enum { REPORT_VERSION = 1, MAX_LISTED = 3 };

static bool is_unread(const pgo_input *input)
{
    return input->status == PGO_INPUT_PENDING || input->status == PGO_INPUT_ELSEWHERE;
}

static const char *status_name(const pgo_input *input)
{
    if (!pgo_input_was_merged(input))
        return "skipped";
    return input->status == PGO_INPUT_PARTIAL ? "partial" : "merged";
}

static void put_input(pgo_json *json, const pgo_input *input, double total)
{
    pgo_json_open(json, NULL, '{');
    pgo_json_string(json, "path", input->path);
    pgo_json_string(json, "status", status_name(input));
    if (is_unread(input))
        pgo_json_string(json, "reason", "not read, since the merge failed");
    else if (input->status == PGO_INPUT_MERGED)
        pgo_json_string(json, "reason", NULL);
    else
        pgo_json_string(json, "reason", pgo_input_reason(input).message);
    pgo_json_string(json, "kind", input->kind);
    pgo_json_string(json, "format", input->format);
    if (input->version)
        pgo_json_u64(json, "version", input->version);
    else
        pgo_json_string(json, "version", NULL);
    pgo_json_open(json, "build_ids", '[');
    pgo_str id, ids = pgo_str_of(input->build_ids ? input->build_ids : "");
    while (pgo_str_split(ids, ' ', &id, &ids))
        pgo_json_str(json, NULL, id);
    pgo_json_close(json, ']');
    pgo_json_u64(json, "weight", input->weight);
    pgo_json_u64(json, "total", input->total);
    pgo_json_double(json, "share", total > 0 ? (double)input->total / total : 0);
    pgo_json_close(json, '}');
}

bool pgo_write_merge_report(const char *path, const pgo_input *inputs, size_t count,
                            const char *output, const pgo_failure *outcome, pgo_failure *err)
{
    double total = 0;
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        total += (double)inputs[i].total;
        merged += pgo_input_was_merged(&inputs[i]);
    }
    pgo_output file;
    if (pgo_output_open(&file, path, err)) {
        pgo_json json = {.out = &file.buffer};
        pgo_json_open(&json, NULL, '{');
        pgo_json_u64(&json, "report_version", REPORT_VERSION);
        pgo_json_string(&json, "output", output);
        pgo_json_string(&json, "error", pgo_ok(outcome) ? NULL : pgo_describe(outcome).message);
        pgo_json_u64(&json, "merged", merged);
        pgo_json_u64(&json, "skipped", count - merged);
        pgo_json_open(&json, "inputs", '[');
        for (size_t i = 0; i < count; i++)
            put_input(&json, &inputs[i], total);
        pgo_json_close(&json, ']');
        pgo_json_close(&json, '}');
    }
    return pgo_output_close(&file);
}

/* An invalid input has had its own warning, so a few words do for any. */
static const char *brief_reason(const pgo_input *input)
{
    if (input->status == PGO_INPUT_IGNORED)
        return pgo_ignored_heading(input->ignored_as);
    return input->status == PGO_INPUT_PARTIAL ? "merged in part" : "invalid";
}

void pgo_sum_up_skipped(const pgo_input *inputs, size_t count, const pgo_observer *observer)
{
    pgo_failure no_memory = {0};
    pgo_buffer list = {.err = &no_memory};
    size_t skipped = 0, listed = 0;
    for (const pgo_input *input = inputs; input < inputs + count; input++) {
        skipped += !pgo_input_was_merged(input);
        if (input->status != PGO_INPUT_MERGED && listed++ < MAX_LISTED)
            pgo_putf(&list, "%s%s (%s)", list.size ? ", " : "", input->path, brief_reason(input));
    }
    if (listed > MAX_LISTED)
        pgo_putf(&list, " and %zu more, which --report FILE lists", listed - MAX_LISTED);
    if (listed)
        pgo_warn(observer, "skipped %zu of %zu inputs%s: %s", skipped, count,
                 listed > skipped ? ", and parts of others" : "", pgo_buffer_text(&list).data);
    pgo_buffer_free(&list);
}
