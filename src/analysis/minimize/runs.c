/* Reading runs, and numbering their counters. */
#include "analysis/minimize/minimize.h"

#include "merge/instr/stage.h"
#include "merge/report.h"

/* The merge has found where each count is to be added, and that place identifies the counter. */
static bool take_counters(void *context, const pgo_stage *stage, pgo_failure *err)
{
    pgo_run *run = &((pgo_runs *)context)->items[stage->input];
    if (!PGO_RESERVE(&run->reached, stage->counts.count + 8 * stage->bits.count, err))
        return false;
    for (size_t i = 0; i < stage->counts.count; i++)
        run->reached.items[run->reached.count++] =
            (pgo_reach){(uint64_t)(uintptr_t)stage->counts.items[i].counter << 3,
                        (double)stage->counts.items[i].count};
    for (size_t i = 0; i < stage->bits.count; i++)
        for (unsigned bit = 0; bit < 8; bit++)
            if (stage->bits.items[i].bits >> bit & 1)
                run->reached.items[run->reached.count++] =
                    (pgo_reach){(uint64_t)(uintptr_t)stage->bits.items[i].byte << 3 | bit};
    return true;
}

typedef struct sample_walk {
    pgo_run *run;
    uint64_t *md5s; /* by a name's id; 0 until needed */
    pgo_failure *err;
} sample_walk;

/* Gives the key of the node, whose caller has `key`. */
static uint64_t walk_node(sample_walk *w, const pgo_sample_node *node, uint64_t key)
{
    uint64_t *md5 = &w->md5s[node->name->id];
    if (!*md5)
        *md5 = pgo_sample_name_md5(node->name);
    key = pgo_hash_pair(pgo_hash_pair(key, node->site), *md5);
    for (uint32_t i = 0; i < node->lines.count; i++) {
        pgo_sample_line line = node->lines.items[i];
        if (line.count)
            (void)PGO_PUSH(&w->run->reached, w->err,
                           (pgo_reach){pgo_hash_pair(key, line.at), (double)line.count});
    }
    for (uint32_t i = 0; i < node->callees.count; i++)
        walk_node(w, node->callees.items[i], key);
    return key;
}

static void walk_context(sample_walk *w, const pgo_sample_context *context, uint64_t key)
{
    key = walk_node(w, &context->node, key);
    for (uint32_t i = 0; i < context->children.count; i++)
        walk_context(w, pgo_sample_child(context, i), key);
}

static const char *unit_of(const pgo_sample_profile *profile)
{
    static const char *const kinds[2][2] = {{"lines", "probes"},
                                            {"lines in contexts", "probes in contexts"}};
    return profile->roots.count ? kinds[profile->traits.has_contexts][profile->traits.has_probes]
                                : NULL;
}

static bool take_samples(void *context, size_t input, const pgo_sample_profile *profile,
                         pgo_failure *err)
{
    pgo_run *run = &((pgo_runs *)context)->items[input];
    sample_walk w = {run, PGO_NEW(uint64_t, pgo_sample_name_count(profile->names), err), err};
    for (size_t i = 0; w.md5s && i < profile->roots.count; i++)
        walk_context(&w, profile->roots.items[i], 0);
    free(w.md5s);
    run->unit = unit_of(profile);
    return pgo_ok(err);
}

static bool check_units(const pgo_runs *runs, pgo_failure *err)
{
    const pgo_run *first = NULL;
    for (const pgo_run *run = runs->items; run < runs->items + runs->count; run++) {
        if (!run->unit)
            continue;
        if (!first)
            first = run;
        if (run->unit != first->unit)
            return pgo_fail(err, PGO_INCOMPATIBLE,
                            "%s counts %s, but %s counts %s; minimize each kind by itself",
                            first->input->path, first->unit, run->input->path, run->unit);
    }
    return true;
}

/* What numbering knows of a counter. */
typedef struct counter_use {
    double counts;
    uint32_t runs, last_run;
    size_t last_place;
} counter_use;

typedef struct numbering {
    pgo_map numbers; /* key -> one more than the number */
    PGO_VEC(counter_use) uses;
} numbering;

/* A file may have a function twice, once for each library that has it. */
static bool number_run(numbering *n, pgo_run *run, uint32_t index, pgo_failure *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < run->reached.count; i++) {
        pgo_reach reach = run->reached.items[i];
        uint64_t *number = pgo_map_insert(&n->numbers, reach.counter, err);
        if (!number)
            return false;
        if (*number == 0) {
            if (!PGO_PUSH(&n->uses, err, (counter_use){0}))
                return false;
            *number = n->uses.count;
        }
        counter_use *t = &n->uses.items[*number - 1];
        if (!t->runs || t->last_run != index) {
            *t = (counter_use){t->counts, t->runs + 1, index, kept};
            run->reached.items[kept++] = (pgo_reach){*number - 1};
        }
        run->reached.items[t->last_place].count += reach.count;
        run->total += reach.count;
        t->counts += reach.count * (double)run->input->weight;
    }
    run->reached.count = kept;
    return true;
}

bool pgo_runs_number_counters(pgo_runs *runs, pgo_failure *err)
{
    numbering n = {0};
    for (size_t i = 0; i < runs->count; i++) {
        pgo_run *run = &runs->items[i];
        if (!number_run(&n, run, (uint32_t)i, err))
            break;
        runs->total += run->total * (double)run->input->weight;
    }
    runs->counter_count = n.uses.count;
    runs->shares = PGO_NEW(double, n.uses.count, err);
    for (size_t c = 0; runs->shares && c < n.uses.count; c++) {
        runs->shares[c] = n.uses.items[c].counts / runs->total;
        runs->items[n.uses.items[c].last_run].own += n.uses.items[c].runs == 1;
    }
    pgo_map_free(&n.numbers);
    free(n.uses.items);
    if (runs->total > 0)
        return pgo_ok(err);
    return pgo_fail(err, PGO_INVALID, "no input has any counts, so none is worth keeping");
}

/* Returns how many were invalid. */
static size_t drop_unsound(pgo_runs *runs)
{
    size_t kept = 0, invalid = 0;
    for (size_t i = 0; i < runs->count; i++) {
        const pgo_input *input = runs->items[i].input;
        if (input->status == PGO_INPUT_MERGED)
            runs->items[kept++] = runs->items[i];
        else
            free(runs->items[i].reached.items);
        invalid += pgo_input_is_invalid(input);
    }
    runs->count = kept;
    return invalid;
}

static int by_path(const void *left, const void *right)
{
    const pgo_input *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : pgo_compare(a->weight, b->weight);
}

static bool prepare_runs(void *context, const pgo_merge_survey *survey, pgo_merge_request *request,
                         pgo_failure *err)
{
    pgo_runs *runs = context;
    size_t count = survey->inputs->list.count;
    if (!pgo_require_counts(NULL, survey, request, err))
        return false;
    pgo_sort(survey->inputs->list.items, count, sizeof(pgo_input), by_path);
    runs->items = PGO_NEW(pgo_run, count, err);
    runs->count = runs->items ? count : 0;
    return pgo_ok(err);
}

/* The merge reads and judges the inputs. Each is taken on its way, and the sum is not needed. */
bool pgo_runs_read(pgo_runs *runs, const pgo_input_names *from, const pgo_load_options *options,
                   pgo_failure *err)
{
    pgo_merge_request request = pgo_model_request(from, options);
    request.failure_mode = PGO_ONLY_WARN;
    request.is_quiet = false;
    request.instr.leaves_unsorted = true;
    request.hooks = (pgo_merge_hooks){.context = runs,
                                      .surveyed = prepare_runs,
                                      .input_staged = take_counters,
                                      .takes_samples = take_samples};
    pgo_merge_result result;
    pgo_merge(&request, &result, err);
    runs->inputs = result.inputs;
    result.inputs = (pgo_inputs){0};
    pgo_merge_result_free(&result);
    if (!pgo_ok(err))
        return false;

    for (size_t i = 0; i < runs->count; i++)
        runs->items[i].input = &runs->inputs.list.items[i];
    if (!check_units(runs, err))
        return false;
    size_t invalid = drop_unsound(runs);
    if (invalid && !options->tolerates_damage)
        return pgo_fail(err, PGO_MALFORMED,
                        "%zu of %zu inputs %s invalid, so no subset is known to stand for all "
                        "runs; --failure-mode=all chooses among the rest",
                        invalid, runs->inputs.list.count, invalid == 1 ? "is" : "are");
    return pgo_runs_number_counters(runs, err);
}

void pgo_runs_free(pgo_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        free(runs->items[i].reached.items);
    free(runs->items);
    free(runs->shares);
    pgo_inputs_free(&runs->inputs);
}

bool pgo_runs_assess(pgo_runs *runs, pgo_failure *err)
{
    double *sums = PGO_NEW(double, runs->counter_count, err), total = 0;
    bool *is_reached = PGO_NEW(bool, runs->counter_count, err);
    runs->kept = runs->kept_counters = 0;
    runs->overlap = 0;
    for (const pgo_run *run = runs->items; pgo_ok(err) && run < runs->items + runs->count; run++) {
        for (size_t i = 0; run->weight && i < run->reached.count; i++) {
            sums[run->reached.items[i].counter] +=
                run->reached.items[i].count * (double)run->weight;
            is_reached[run->reached.items[i].counter] = true;
        }
        total += run->total * (double)run->weight;
        runs->kept += run->weight != 0;
    }
    for (size_t c = 0; total > 0 && c < runs->counter_count; c++) {
        runs->overlap += sums[c] / total < runs->shares[c] ? sums[c] / total : runs->shares[c];
        runs->kept_counters += is_reached[c];
    }
    if (runs->overlap > 1 - 1e-9) /* short of 1 only by rounding */
        runs->overlap = 1;
    free(sums);
    free(is_reached);
    return pgo_ok(err);
}
