/* The options of `merge`, `show` and `overlap` that concern sample profiles. */
#ifndef CLI_SAMPLE_OPTIONS_H
#define CLI_SAMPLE_OPTIONS_H

#include "cli/command.h"
#include "merge/supplement.h"
#include "sample/finish.h"
#include "sample/merge.h"
#include "sample/write.h"

/* For all three commands. */
extern const cli_group cli_sample_input_group;

pgo_sample_read_options cli_sample_read_options(const cli_args *args);
pgo_sample_grouping cli_sample_grouping(const cli_args *args);

/* The rule that a pair of options gives, such as the cold cutoff and the cold count. */
bool cli_sample_threshold(const cli_args *args, const char *cutoff_option, const char *count_option,
                          pgo_sample_threshold *rule, pgo_error *err);

/* For `merge`, beside the first. */
extern const cli_group cli_sample_output_group, cli_supplement_group;

typedef struct cli_sample_job {
    pgo_sample_merge_options merge;
    pgo_sample_finishing finishing;
    pgo_sample_write_options write;
} cli_sample_job;

/* What the groups ask for. The caller adds the threads, the remapping and the filter. */
bool cli_sample_job_for(const cli_args *args, pgo_sample_format format, cli_sample_job *job,
                        pgo_error *err);

/* Finishes a merged profile, and tells of options that it gives nothing to do and of what the
 * output's format cannot hold. */
bool cli_sample_finish(const cli_args *args, const cli_sample_job *job, pgo_sample_profile *profile,
                       pgo_error *err);

/* Its `path` is NULL if no supplement was asked for. */
bool cli_supplement_options(const cli_args *args, pgo_supplement_options *options, pgo_error *err);

#endif
