/* LLVM's policy: which functions count, and how their totals are made. Its faults are kept, since
 * scripts compare its numbers:
 *
 *   - A function whose hash differs from the profile's is left out.
 *   - Of functions with one name and one list of files, only the first counts.
 *   - Instances that start at one place are one function, whose covered and total lines (and so on)
 *     are the highest of any of them. So totals need not agree with a listing.
 *   - The regions and branches of a macro count for the file that uses it. */
#ifndef PGO_COVERAGE_LLVM_POLICY_H
#define PGO_COVERAGE_LLVM_POLICY_H

#include "coverage/counts.h"
#include "coverage/segments.h"

/* Whether the choice of functions may depend on their names, and not only on their MD5s. */
bool pgo_llvm_policy_needs_names(const pgo_cov_programs *programs);

/* Makes the model, without totals. Free it whatever this returns.
 *
 * With `symbols`, the names are not looked at, so another thread may be reading them. It gets the
 * symbol of each instance, for pgo_llvm_name_instances. */
bool pgo_llvm_make_coverage(pgo_coverage *coverage, const pgo_cov_counts *counts,
                            pgo_cov_indexes *symbols, pgo_failure *err);

/* Whether the names, now that they are read, may change a model that was made without them. */
bool pgo_llvm_names_matter(const pgo_cov_programs *programs);

/* If they do not. */
void pgo_llvm_name_instances(pgo_coverage *coverage, const pgo_cov_indexes *symbols);

/* Of one instance, which counts as a function too. `scratch` is the caller's to free. */
pgo_cov_totals pgo_llvm_instance_totals(const pgo_cov_instance *instance, pgo_cov_segments *scratch,
                                        pgo_failure *err);

/* Sets the totals of `files`. `is_chosen` tells for each instance whether it counts; NULL for all.
 */
bool pgo_llvm_set_totals(const pgo_coverage *coverage, const pgo_cov_files *files,
                         const bool *is_chosen, unsigned threads, pgo_failure *err);

/* What -dump says of the functions that those totals count. */
void pgo_llvm_put_groups(pgo_buffer *out, const pgo_coverage *coverage, const pgo_cov_files *files,
                         const bool *is_chosen);

#endif
