/* The steps of every merge: gather the inputs, survey them, let an engine sum them, judge what was
 * left out, deliver the result, and give an account. */
#include "merge/merge.h"

#include "base/output.h"
#include "merge/classify.h"
#include "merge/consume/consume.h"
#include "merge/gather.h"
#include "merge/judge.h"
#include "merge/report.h"
#include "profile/loss.h"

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
    if (is_profile)
        return pgo_fail_in(err, path, PGO_INVALID,
                           "--report would replace this profile; name another file for it");
    return true;
}

static bool gather(pgo_merge_job *job, pgo_failure *err)
{
    const pgo_merge_request *request = &job->request;
    pgo_inputs *inputs = &job->result->inputs;
    inputs->are_consumed = request->consume;
    inputs->threads = request->threads;
    if (request->consume) {
        job->consumer = pgo_consumer_new(request->output, request->threads, request->observer, err);
        if (!job->consumer)
            return false;
    }
    if (!pgo_gather_inputs(request, inputs, err))
        return false;
    if (job->consumer && !pgo_consumer_prepare(job->consumer, inputs, err))
        return false;
    bool may_be_none = !pgo_ranks_is_leader(request->ranks) ||
                       (request->allows_empty && pgo_merge_gives_model(request));
    if (inputs->list.count || may_be_none)
        return true;
    job->result->has_no_inputs = true;
    return pgo_fail(err, PGO_INVALID, "no input files specified");
}

static void list_inputs(const pgo_inputs *inputs, pgo_failure *err)
{
    pgo_output output;
    if (pgo_output_open(&output, "-", err))
        for (size_t i = 0; i < inputs->list.count; i++)
            pgo_putf(&output.buffer, "%" PRIu64 ",%s\n", inputs->list.items[i].weight,
                     inputs->list.items[i].path);
    pgo_output_close(&output);
}

static bool open_changes(pgo_merge_job *job, pgo_failure *err)
{
    const pgo_merge_request *request = &job->request;
    job->filter = pgo_filter_new(request->function, request->no_function, err);
    if (request->remapping_file && *request->remapping_file && pgo_ok(err))
        job->remap = pgo_remap_read(request->remapping_file, err);
    if (request->moved_paths.count && pgo_ok(err))
        job->paths = pgo_path_map_new(request->moved_paths.items, request->moved_paths.count, err);
    return pgo_ok(err);
}

/* If no input tells, GCC's format does, so that the message is about the inputs, not about it. */
static bool is_sampled(const pgo_merge_request *request, unsigned contents)
{
    if (request->kind != PGO_ANY_KIND)
        return request->kind == PGO_SAMPLE_KIND;
    if (contents == 1U << PGO_CONTENT_UNKNOWN)
        return request->format == PGO_MERGE_GCC;
    return contents & 1U << PGO_CONTENT_SAMPLE;
}

/* Reads the head of every input, so that mixed kinds and options that do not apply are refused
 * before any work. */
static bool classify(pgo_merge_job *job, pgo_failure *err)
{
    const pgo_merge_request *request = &job->request;
    pgo_merge_result *result = job->result;
    return request->skips_survey ||
           pgo_classify_inputs(result->inputs.list.items, result->inputs.list.count,
                               request->threads, request->ranks, &result->contents, err);
}

/* Lets the caller complete the request. Returns the engine for the inputs, or NULL on failure. */
static const pgo_merge_engine *choose_engine(pgo_merge_job *job, pgo_failure *err)
{
    pgo_merge_request *request = &job->request;
    pgo_merge_result *result = job->result;
    pgo_merge_survey found = {&result->inputs, result->contents,
                              is_sampled(request, result->contents)};
    const pgo_merge_hooks *hooks = &request->hooks;
    if (hooks->surveyed && !hooks->surveyed(hooks->context, &found, request, err))
        return NULL;
    if (request->format == PGO_MERGE_RAW && !pgo_merge_gives_model(request))
        return &pgo_raw_engine;
    return found.is_sampled ? &pgo_sample_engine : &pgo_instr_engine;
}

static bool open_correlator(pgo_merge_job *job, pgo_failure *err)
{
    pgo_correlator_options *options = &job->request.correlation;
    options->threads = job->request.threads;
    options->access = job->request.binary_access;
    job->correlator = pgo_correlator_new(options, err);
    return job->correlator != NULL;
}

/* The output is replaced only if every rank has lived to see it written. */
static void await_all_ranks(const pgo_merge_job *job, pgo_failure *err)
{
    pgo_ranks_meet(job->request.ranks, &(pgo_round){"commit"}, NULL, err);
}

/* What a writer leaves out would be gone with the inputs, so here its warnings of that are
 * failures. Sets `*again` if the inputs have changed meanwhile, and then writes nothing. */
static void write_and_consume(pgo_merge_job *job, const pgo_merge_engine *engine, bool *again,
                              pgo_failure *err)
{
    const pgo_observer *observer = job->request.observer;
    pgo_loss_guard guard;
    pgo_output output;
    job->request.observer = pgo_guard_against_loss(&guard, observer, err);
    if (pgo_output_open_locked(&output, job->request.output, err))
        engine->write(job, &output.buffer);
    job->request.observer = observer;
    pgo_consumer_commit(job->consumer, &job->result->inputs, &output, again, err);
}

static void write_file(pgo_merge_job *job, const pgo_merge_engine *engine, pgo_failure *err)
{
    pgo_output output;
    if (pgo_output_open(&output, job->request.output, err))
        engine->write(job, &output.buffer);
    if (job->request.ranks && pgo_buffer_flush(&output.buffer))
        await_all_ranks(job, err);
    pgo_output_close(&output);
}

static void deliver(pgo_merge_job *job, const pgo_merge_engine *engine, bool *again,
                    pgo_failure *err)
{
    const pgo_merge_request *request = &job->request;
    if (!pgo_ranks_is_leader(request->ranks))
        await_all_ranks(job, err);
    else if (!pgo_judge_inputs(request, &job->result->inputs, err))
        return;
    else if (pgo_merge_gives_model(request))
        engine->give_model(job, err);
    else if (request->memory)
        engine->write(job, request->memory);
    else if (request->consume)
        write_and_consume(job, engine, again, err);
    else
        write_file(job, engine, err);
}

/* Whether a merge leaves no trace until it delivers, so that it can start again. Under LLVM's
 * names, an option that does not apply to the inputs is a warning, which would be such a trace. */
static bool may_start_again(const pgo_merge_request *request)
{
    if (request->consume || request->ranks || request->as_llvm || request->skips_survey)
        return false;
    return !request->hooks.input_staged && !request->hooks.takes_counts;
}

/* Sums the inputs, of which some are presumed to be raw profiles. Returns whether that held. */
static bool read_presuming(pgo_merge_job *job, pgo_failure *err)
{
    if (!classify(job, err))
        return false;
    if ((job->result->contents & ~(1U << PGO_CONTENT_UNKNOWN)) != 1U << PGO_CONTENT_INSTR)
        return false;
    if (choose_engine(job, err) != &pgo_instr_engine || pgo_merge_correlates(&job->request))
        return false;
    return pgo_instr_engine.read(job, err);
}

/* Returns false, with the job as it was, if the merge is still to be done. */
static bool merge_presuming(pgo_merge_job *job, pgo_failure *err)
{
    pgo_input *inputs = job->result->inputs.list.items;
    size_t count = job->result->inputs.list.count;
    if (!may_start_again(&job->request) || !pgo_presume_raw_inputs(inputs, count))
        return false;
    const pgo_merge_request asked = job->request;
    if (read_presuming(job, err)) {
        deliver(job, &pgo_instr_engine, NULL, err);
        pgo_instr_engine.reset(job);
        return true;
    }
    pgo_failure_clear(err);
    job->request = asked;
    for (pgo_input *input = inputs; input < inputs + count; input++) {
        input->is_presumed = input->belies_name = false;
        if (input->status != PGO_INPUT_IGNORED)
            pgo_input_reset(input);
    }
    return false;
}

static void merge_inputs(pgo_merge_job *job, pgo_failure *err)
{
    if (!classify(job, err))
        return;
    const pgo_merge_engine *engine = choose_engine(job, err);
    if (!engine)
        return;
    if (engine == &pgo_instr_engine && pgo_merge_correlates(&job->request) &&
        !open_correlator(job, err))
        return;
    for (bool again = true; again && pgo_ok(err);) {
        again = false;
        if (engine->read(job, err))
            deliver(job, engine, &again, err);
        if (engine->reset)
            engine->reset(job);
    }
}

static void run(pgo_merge_job *job, pgo_failure *err)
{
    const pgo_merge_request *request = &job->request;
    if (!gather(job, err))
        return;
    if (request->lists_inputs) {
        if (pgo_ranks_is_leader(request->ranks))
            list_inputs(&job->result->inputs, err);
        return;
    }
    if (!open_changes(job, err))
        return;
    if (!merge_presuming(job, err))
        merge_inputs(job, err);
    if (pgo_ok(err) && pgo_ranks_is_leader(request->ranks))
        pgo_path_map_warn(job->paths, request->observer);
}

/* The report tells of a failure too, so it is written either way. */
static void write_report(const pgo_merge_request *request, const pgo_inputs *inputs,
                         pgo_failure *err)
{
    pgo_failure unwritten = {0};
    if (pgo_write_merge_report(request->report, inputs->list.items, inputs->list.count,
                               request->output ? request->output : "", err, &unwritten))
        return;
    if (pgo_ok(err)) {
        pgo_failure_take(err, &unwritten);
        pgo_failure_advise(err, "the merged profile itself was written");
    } else {
        pgo_warn_of(request->observer, &unwritten);
    }
}

bool pgo_merge(const pgo_merge_request *request, pgo_merge_result *result, pgo_failure *err)
{
    *result = (pgo_merge_result){0};
    bool reports = request->report && pgo_ranks_is_leader(request->ranks);
    if (!pgo_ok(err) || (reports && !check_report_path(request->report, err)))
        return false;
    pgo_merge_job job = {*request, result};
    run(&job, err);
    if (reports)
        write_report(request, &result->inputs, err);
    pgo_correlator_free(job.correlator);
    pgo_path_map_free(job.paths);
    pgo_remap_free(job.remap);
    pgo_filter_free(job.filter);
    pgo_consumer_free(job.consumer);
    return pgo_ok(err);
}

void pgo_merge_result_free(pgo_merge_result *result)
{
    pgo_inputs_free(&result->inputs);
    pgo_instr_profile_free(result->instr);
    pgo_sample_free(result->sample);
    *result = (pgo_merge_result){0};
}
