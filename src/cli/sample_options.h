/* The options of `merge`, `show` and `overlap` that concern sample profiles. */
#ifndef CLI_SAMPLE_OPTIONS_H
#define CLI_SAMPLE_OPTIONS_H

#include "cli/command.h"
#include "merge/instr/supplement.h"
#include "sample/read.h"
#include "sample/write.h"

/* For all three commands. */
extern const cli_group cli_sample_input_group;

pgo_sample_read_options cli_sample_read_options(const cli_args *args);
pgo_sample_grouping cli_sample_grouping(const cli_args *args);

/* For pgo_sample_write_options.dropped: an option that is given decides, and not the inputs. */
unsigned cli_sample_dropped(const cli_args *args);

/* Rejects the options that a profile with `traits` gives nothing to do. `writes_flags`: the output
 * has a place to say that discriminators are flow-sensitive. */
bool cli_check_sample_input(const cli_args *args, pgo_sample_traits traits, bool writes_flags,
                            pgo_failure *err);

/* For `merge` of instrumented profiles. */
extern const cli_group cli_supplement_group;

/* Its `path` is NULL if no supplement was asked for. */
bool cli_supplement_options(const cli_args *args, pgo_supplement_options *options,
                            pgo_failure *err);

#endif
