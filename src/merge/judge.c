#include "merge/judge.h"

#include "merge/classify.h"
#include "merge/report.h"

/* Numbers of inputs. Only `merged` includes an output that is being added to. */
typedef struct outcome {
    size_t count, invalid, skipped, merged;
    const pgo_input *first_invalid;
} outcome;

static outcome count_outcomes(const pgo_inputs *inputs)
{
    outcome o = {0};
    for (size_t i = 0; i < inputs->list.count; i++) {
        const pgo_input *input = &inputs->list.items[i];
        o.merged += pgo_input_was_merged(input);
        if (input->is_base)
            continue;
        o.count++;
        o.skipped += !pgo_input_was_merged(input);
        if (pgo_input_is_invalid(input) && o.invalid++ == 0)
            o.first_invalid = input;
    }
    return o;
}

static bool check_not_empty(const pgo_merge_request *request, outcome o, pgo_failure *err)
{
    if (o.merged || request->allows_empty)
        return true;
    return pgo_fail(err, PGO_MALFORMED,
                    "no profile can be merged: every input is empty or was skipped; has the "
                    "program ended, and did it exit normally?");
}

static bool check_failure_mode(pgo_failure_mode mode, outcome o, pgo_failure *err)
{
    if (o.invalid && o.invalid == o.count && mode != PGO_ONLY_WARN)
        return pgo_fail(err, PGO_MALFORMED,
                        "no profile can be merged: every input is invalid (with more inputs, "
                        "--failure-mode=all merges the sound ones)");
    if (o.invalid && mode == PGO_FAIL_IF_ANY_INVALID)
        return pgo_fail(err, PGO_MALFORMED,
                        "no profile can be merged: %zu of %zu inputs %s invalid; "
                        "--failure-mode=all merges the rest",
                        o.invalid, o.count, o.invalid == 1 ? "is" : "are");
    return true;
}

static bool check_skip_limit(const pgo_merge_request *request, outcome o, pgo_failure *err)
{
    if (request->skip_limit == PGO_SKIP_ANY)
        return true;
    bool is_percent = request->skip_limit == PGO_SKIP_PERCENT;
    bool is_over = is_percent ? (double)o.skipped * 100 > request->max_skipped * (double)o.count
                              : (double)o.skipped > request->max_skipped;
    if (!is_over)
        return true;
    pgo_failure_set(err, PGO_MALFORMED,
                    "%zu of %zu inputs were skipped, and --max-skipped allows %g%s", o.skipped,
                    o.count, request->max_skipped, is_percent ? "%" : "");
    if (request->output)
        pgo_failure_advise(err, "%s is left as it was", request->output);
    return false;
}

/* In the words of llvm-profdata, which scripts look for: a warning for each invalid input. */
static bool judge_for_writing(const pgo_merge_request *request, const pgo_inputs *inputs,
                              pgo_failure *err)
{
    for (size_t i = 0; i < inputs->list.count; i++) {
        const pgo_input *input = &inputs->list.items[i];
        bool is_passed_over = input->status == PGO_INPUT_IGNORED && input->size;
        if (input->is_base && (pgo_input_is_invalid(input) || is_passed_over)) {
            pgo_fail_for_input(input, err);
            pgo_failure_advise(err, "--consume cannot add to it, so move it away");
        } else if (pgo_input_is_invalid(input)) {
            pgo_warn(request->observer, "%s: %s", input->path, pgo_input_reason(input).message);
        }
    }
    outcome o = count_outcomes(inputs);
    if (!pgo_ok(err) || !check_failure_mode(request->failure_mode, o, err))
        return false;
    pgo_sum_up_skipped(inputs->list.items, inputs->list.count, request->observer);
    if (!check_skip_limit(request, o, err) || !check_not_empty(request, o, err))
        return false;
    if (o.merged == 0)
        pgo_warn(request->observer, "every input is empty or was skipped, so the profile is empty");
    return true;
}

/* A line for each invalid input, and one for all that are empty or were set aside as damaged. */
static void warn_of_lost_runs(const pgo_inputs *inputs, const pgo_observer *observer)
{
    const pgo_input *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inputs->list.count; i++) {
        const pgo_input *input = &inputs->list.items[i];
        if (pgo_input_is_invalid(input))
            pgo_warn(observer, "%s is left out: %s", input->path, pgo_input_reason(input).message);
        else if (pgo_input_is_lost_run(input) && count++ == 0)
            first = input;
    }
    if (count == 1)
        pgo_warn(observer, "%s is left out: %s", first->path, pgo_input_reason(first).message);
    else if (count)
        pgo_warn(observer, "%s is left out: %s (and %zu more, which 'merge --report' lists)",
                 first->path, pgo_input_reason(first).message, count - 1);
}

/* The failure is that of the first invalid input. Files that are no profiles go unmentioned. */
static bool judge_for_model(const pgo_merge_request *request, const pgo_inputs *inputs,
                            pgo_failure *err)
{
    outcome o = count_outcomes(inputs);
    const pgo_input *culprit = o.first_invalid;
    bool is_tolerated = request->failure_mode == PGO_ONLY_WARN ||
                        (request->failure_mode == PGO_FAIL_IF_ALL_INVALID && o.merged);
    if (culprit && !is_tolerated)
        return pgo_fail_for_input(culprit, err);
    if (!request->is_quiet)
        warn_of_lost_runs(inputs, request->observer);
    return check_skip_limit(request, o, err) && check_not_empty(request, o, err);
}

bool pgo_judge_inputs(const pgo_merge_request *request, const pgo_inputs *inputs, pgo_failure *err)
{
    if (pgo_merge_gives_model(request) || request->is_read_back)
        return judge_for_model(request, inputs, err);
    return judge_for_writing(request, inputs, err);
}
