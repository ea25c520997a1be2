/* Writing a sample profile. The bytes depend on nothing but the profile and the options. */
#ifndef PGO_SAMPLE_WRITE_H
#define PGO_SAMPLE_WRITE_H

#include "sample/format_table.h"
#include "sample/options.h"

/* Warns of each thing in the profile that writing it so will lose. */
void pgo_sample_warn_of_losses(const pgo_sample_profile *profile,
                               const pgo_sample_write_options *options,
                               const pgo_observer *observer);

/* Failures go to out->err. The profile's symbol list must be tidy (see list.h). */
bool pgo_sample_write(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                      pgo_buffer *out);

/* Writes the file at `path` ("-": standard output), whole or not at all. */
bool pgo_sample_save(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                     const char *path, pgo_failure *err);

#endif
