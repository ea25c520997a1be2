/* The answer of `minimize`: a list for `merge`, an account for a person, or both as JSON. */
#include "analysis/minimize/minimize.h"

#include "analysis/wording.h"

void pgo_put_run_list(pgo_buffer *out, const pgo_runs *runs)
{
    for (const pgo_run *run = runs->items; run < runs->items + runs->count; run++) {
        pgo_str path = pgo_str_of(run->input->path);
        if (!run->weight)
            continue;
        if (run->input->stream)
            pgo_failure_set_in(
                out->err, path.data, PGO_INVALID,
                "a list cannot name a pipe, which is read only once; save the run to "
                "a file, or use --json");
        if (strchr(path.data, '\n') || pgo_is_blank(path.data[path.size - 1]))
            pgo_failure_set(out->err, PGO_INVALID,
                            "'%s': a list cannot hold a path with a line break or a final blank; "
                            "rename the file, or use --json",
                            path.data);
        /* After a weight, any path is only a path. */
        if (run->weight > 1 || strchr(path.data, ',') || path.data[0] == '#' ||
            pgo_is_blank(path.data[0]))
            pgo_putf(out, "%" PRIu64 ",", run->weight);
        pgo_put_str(out, path);
        pgo_put_char(out, '\n');
    }
}

static int by_falling_worth(const void *left, const void *right)
{
    const pgo_run *a = left, *b = right;
    int order = pgo_compare(b->weight != 0, a->weight != 0);
    order = order ? order : pgo_compare(b->own, a->own);
    order = order ? order : pgo_compare(b->reached.count, a->reached.count);
    return order ? order : (a->input > b->input) - (a->input < b->input);
}

/* An owned, shallow copy. */
static pgo_run *ranked(const pgo_runs *runs, pgo_failure *err)
{
    pgo_run *copy = PGO_NEW(pgo_run, runs->count, err);
    if (copy) {
        memcpy(copy, runs->items, runs->count * sizeof *copy);
        pgo_sort(copy, runs->count, sizeof *copy, by_falling_worth);
    }
    return copy;
}

void pgo_put_run_account(pgo_buffer *out, const pgo_runs *runs, size_t top)
{
    pgo_putf(out, "Keep %s of %s, for %s of ", pgo_amount((double)runs->kept, "").text,
             pgo_amount((double)runs->count, "run").text,
             pgo_amount((double)runs->kept_counters, "").text);
    if (runs->source_unit)
        pgo_putf(out, "the %s %s that they reach.\n",
                 pgo_amount((double)runs->counter_count, "").text, runs->source_unit);
    else
        pgo_putf(out, "%s and an overlap of %s with them all.\n",
                 pgo_amount((double)runs->counter_count, "counter").text,
                 pgo_percent(runs->overlap).text);
    pgo_putf(out, "\n  %10s %10s %7s %7s  %s\n", "only here", "reached", "counts", "weight", "run");
    pgo_run *list = ranked(runs, out->err);
    for (size_t i = 0; list && i < runs->count && i < top; i++) {
        pgo_putf(out, "  %10s %10s %7s %7s  ", pgo_amount((double)list[i].own, "").text,
                 pgo_amount((double)list[i].reached.count, "").text,
                 pgo_percent(pgo_run_share(runs, &list[i])).text,
                 list[i].weight ? pgo_amount((double)list[i].weight, "").text : "drop");
        pgo_put_printable(out, pgo_str_of(list[i].input->path));
        pgo_put_char(out, '\n');
    }
    pgo_put_rest(out, runs->count, top);
    free(list);
}

void pgo_put_runs_json(pgo_buffer *out, const pgo_runs *runs, size_t top)
{
    pgo_json json = {.out = out};
    pgo_json_open_answer(&json, "minimize");
    pgo_json_u64(&json, "counters", runs->counter_count);
    pgo_json_u64(&json, "kept_counters", runs->kept_counters);
    pgo_json_u64(&json, "kept_runs", runs->kept);
    pgo_json_double(&json, "overlap", runs->overlap);
    pgo_json_open(&json, "runs", '[');
    pgo_run *list = ranked(runs, out->err);
    for (size_t i = 0; list && i < runs->count && i < top; i++) {
        pgo_json_open(&json, NULL, '{');
        pgo_json_string(&json, "path", list[i].input->path);
        pgo_json_u64(&json, "weight", list[i].weight);
        pgo_json_u64(&json, "counters", list[i].reached.count);
        pgo_json_u64(&json, "unique_counters", list[i].own);
        pgo_json_double(&json, "share", pgo_run_share(runs, &list[i]));
        pgo_json_close(&json, '}');
    }
    free(list);
    pgo_json_close(&json, ']');
    pgo_json_close(&json, '}');
}
