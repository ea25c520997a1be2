/* Reading a sample profile in any of its formats.
 *
 * The format is told from the content, never from the file's name. Whichever it is, the result is
 * the same model, and records of one function that a file repeats are summed. */
#ifndef PGO_SAMPLE_READ_H
#define PGO_SAMPLE_READ_H

#include "base/source.h"
#include "sample/format_table.h"
#include "sample/options.h"

/* Whether the input starts like a sample profile, and if so in which format. */
bool pgo_sample_sniff(pgo_source *source, pgo_sample_format *format, pgo_failure *err);

/* Whether text that starts like a profile is rather a note or a log: its first line ends in a time
 * of day, such as "built 12:30:00", and no counts follow. */
bool pgo_sample_is_note(pgo_source *source, pgo_failure *err);

/* Fills an empty `profile`, and `file`, which starts at zero. Messages lack the path. */
bool pgo_sample_read(pgo_source *source, const pgo_sample_read_options *options,
                     pgo_sample_profile *profile, pgo_sample_file *file, pgo_failure *err);

/* Gives `file` the summary of `profile`, unless it brought one. */
bool pgo_sample_ensure_summary(const pgo_sample_profile *profile, pgo_sample_grouping grouping,
                               pgo_sample_file *file, pgo_failure *err);

/* Reads the file at `path` as it is, into a new profile with `names` (see pgo_sample_new). */
pgo_sample_profile *pgo_sample_load(const char *path, pgo_sample_names *names, pgo_failure *err);

#endif
