/* The account of a merge: what became of each input. */
#ifndef PGO_MERGE_REPORT_H
#define PGO_MERGE_REPORT_H

#include "profile/input.h"

static inline bool pgo_input_was_merged(const pgo_input *input)
{
    return input->status == PGO_INPUT_MERGED || input->status == PGO_INPUT_PARTIAL;
}

/* Whether it is subject to the failure mode. */
static inline bool pgo_input_is_invalid(const pgo_input *input)
{
    return input->status == PGO_INPUT_INVALID || input->status == PGO_INPUT_PARTIAL;
}

/* Writes it to `path` as JSON. `outcome` is that of the merge, which may have failed. */
bool pgo_write_merge_report(const char *path, const pgo_input *inputs, size_t count,
                            const char *output, const pgo_failure *outcome, pgo_failure *err);

/* One line, if any input was not merged whole. */
void pgo_sum_up_skipped(const pgo_input *inputs, size_t count, const pgo_observer *observer);

#endif
