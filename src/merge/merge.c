#include "merge/job.h"

#include "base/output.h"
#include "merge/classify.h"
#include "merge/consume/consume.h"
#include "merge/ranks/share.h"
#include "merge/report.h"

static bool gather(pgo_inputs *inputs, const pgo_merge_job_options *options, pgo_failure *err)
{
    bool ok = pgo_inputs_exclude(inputs, options->output, err) &&
              (!options->report || pgo_inputs_exclude(inputs, options->report, err));
    for (size_t i = 0; ok && i < options->path_count; i++)
        ok = pgo_inputs_add(inputs, options->paths[i], 1, err);
    for (size_t i = 0; ok && i < options->weighted_path_count; i++)
        ok = pgo_inputs_add_weighted(inputs, options->weighted_paths[i], err);
    return ok && (!options->list || pgo_inputs_add_list(inputs, options->list, err));
}

static bool gather_share(pgo_inputs *inputs, const pgo_merge_job_options *options, pgo_failure *err)
{
    if (!options->ranks)
        return gather(inputs, options, err);
    if (options->is_local)
        return gather(inputs, options, err) && pgo_inputs_pool(inputs, options->ranks, err);
    return (!pgo_ranks_is_leader(options->ranks) || gather(inputs, options, err)) &&
           pgo_inputs_deal(inputs, options->ranks, err);
}

/* `--report *.profraw`, with its value forgotten, must not cost the first of those files. */
static bool check_report_path(const char *path, pgo_failure *err)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    pgo_source source = {0};
    pgo_failure unread = {0};
    bool is_profile = pgo_source_open(&source, path, &unread) &&
                      pgo_classify(&source, &unread) > PGO_CONTENT_UNKNOWN;
    pgo_source_free(&source);
    return !is_profile ||
           pgo_fail_in(err, path, PGO_INVALID,
                       "--report would replace this profile; name another file for it");
}

bool pgo_merge_job_open(pgo_merge_job *job, const pgo_merge_job_options *options, pgo_failure *err)
{
    *job = (pgo_merge_job){.options = options, .inputs.are_consumed = options->consume};
    bool reports = options->report && pgo_ranks_is_leader(options->ranks);
    if (reports && !check_report_path(options->report, err))
        return false;
    job->may_report = reports;
    if (options->consume &&
        !(job->consumer = pgo_consumer_new(options->output, options->observer, err)))
        return false;
    if (!gather_share(&job->inputs, options, err))
        return false;
    return !job->consumer || pgo_consumer_prepare(job->consumer, &job->inputs, err);
}

bool pgo_merge_job_classify(pgo_merge_job *job, pgo_failure *err)
{
    return pgo_classify_inputs(job->inputs.list.items, job->inputs.list.count,
                               job->options->threads, job->options->ranks, &job->contents, err);
}

typedef struct outcome {
    size_t count, invalid, skipped; /* leaving out an output that is being added to */
    size_t merged;
} outcome;

static outcome tell_outcome(const pgo_merge_job *job, pgo_failure *err)
{
    outcome o = {0};
    for (size_t i = 0; i < job->inputs.list.count; i++) {
        const pgo_input *input = &job->inputs.list.items[i];
        bool is_invalid = input->status == PGO_INPUT_INVALID || input->status == PGO_INPUT_PARTIAL;
        o.merged += pgo_input_was_merged(input);
        if (input->is_base) {
            if (is_invalid || (input->status == PGO_INPUT_IGNORED && input->size))
                pgo_failure_set_in(err, input->path, PGO_MALFORMED,
                                   "%s; --consume cannot add to it, so move it away",
                                   input->reason);
            continue;
        }
        if (is_invalid)
            pgo_warn(job->options->observer, "%s: %s", input->path, input->reason);
        o.count++;
        o.invalid += is_invalid;
        o.skipped += !pgo_input_was_merged(input);
    }
    return o;
}

static bool judge(const pgo_merge_job *job, pgo_failure *err)
{
    const pgo_merge_job_options *options = job->options;
    outcome o = tell_outcome(job, err);
    if (o.invalid && o.invalid == o.count && options->failure_mode != PGO_ONLY_WARN)
        return pgo_fail(err, PGO_MALFORMED,
                        "no profile can be merged: every input is invalid (with more inputs, "
                        "--failure-mode=all merges the sound ones)");
    if (o.invalid && options->failure_mode == PGO_FAIL_IF_ANY_INVALID)
        return pgo_fail(err, PGO_MALFORMED,
                        "no profile can be merged: %zu of %zu inputs %s invalid; "
                        "--failure-mode=all merges the rest",
                        o.invalid, o.count, o.invalid == 1 ? "is" : "are");
    pgo_sum_up_skipped(job->inputs.list.items, job->inputs.list.count, options->observer);
    bool is_percent = options->skip_limit == PGO_SKIP_PERCENT;
    if (options->skip_limit != PGO_SKIP_ANY &&
        (double)o.skipped * (is_percent ? 100 : 1) >
            options->max_skipped * (is_percent ? (double)o.count : 1))
        return pgo_fail(err, PGO_MALFORMED,
                        "%zu of %zu inputs were skipped, and --max-skipped allows %g%s; %s is "
                        "left as it was",
                        o.skipped, o.count, options->max_skipped, is_percent ? "%" : "",
                        options->output);
    if (o.merged == 0 && !options->allows_empty)
        return pgo_fail(err, PGO_MALFORMED,
                        "no profile can be merged: every input is empty or was skipped; has the "
                        "program ended, and did it exit normally?");
    if (o.merged == 0)
        pgo_warn(options->observer, "every input is empty or was skipped, so the profile is empty");
    return pgo_ok(err);
}

/* The output is replaced only if every rank has lived to see it written. */
static bool call_the_roll(const pgo_merge_job *job, pgo_failure *err)
{
    return pgo_ranks_meet(job->options->ranks, &(pgo_round){"commit"}, NULL, err);
}

/* Sets `*again` if the inputs changed under a consuming merge, which then wrote nothing. */
static bool write_output(pgo_merge_job *job, pgo_merge_engine *engine, bool *again,
                         pgo_failure *err)
{
    if (job->options->memory)
        return engine->write(engine, job->options->memory);
    pgo_output output;
    if (job->consumer) {
        if (pgo_output_open_locked(&output, job->options->output, err))
            engine->write(engine, &output.buffer);
        return pgo_consumer_commit(job->consumer, &job->inputs, &output, again, err);
    }
    if (pgo_output_open(&output, job->options->output, err))
        engine->write(engine, &output.buffer);
    if (job->options->ranks && pgo_buffer_flush(&output.buffer))
        call_the_roll(job, err);
    return pgo_output_close(&output);
}

bool pgo_merge_job_run(pgo_merge_job *job, pgo_merge_engine *engine, pgo_failure *err)
{
    for (bool again = true; again && pgo_ok(err); engine->reset(engine)) {
        again = false;
        if (!engine->read(engine, job->inputs.list.items, job->inputs.list.count, err))
            continue;
        if (!pgo_ranks_is_leader(job->options->ranks))
            call_the_roll(job, err);
        else if (judge(job, err))
            write_output(job, engine, &again, err);
    }
    return pgo_ok(err);
}

bool pgo_merge_job_close(pgo_merge_job *job, pgo_failure *err)
{
    const pgo_merge_job_options *options = job->options;
    pgo_failure unwritten = {0};
    if (job->may_report &&
        !pgo_write_merge_report(options->report, job->inputs.list.items, job->inputs.list.count,
                                options->output, err, &unwritten)) {
        if (pgo_ok(err))
            pgo_failure_set(err, unwritten.status, "%s; the merged profile itself was written",
                            pgo_describe(&unwritten).message);
        else
            pgo_warn(options->observer, "%s", pgo_describe(&unwritten).message);
    }
    pgo_consumer_free(job->consumer);
    pgo_inputs_free(&job->inputs);
    return pgo_ok(err);
}
