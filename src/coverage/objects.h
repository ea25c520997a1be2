/* From files to pgo_cov_programs: executables, libraries, object files, archives and universal
 * files in any container, and LLVM's .covmapping test files. All messages name the file. */
#ifndef PGO_COVERAGE_OBJECTS_H
#define PGO_COVERAGE_OBJECTS_H

#include "binary/objects.h"
#include "coverage/programs.h"

/* Adds each object of the file that has coverage data. It is no failure if none has; then
 * `*has_counters` is set if one is instrumented all the same. */
bool pgo_cov_add_file(pgo_cov_programs *programs, const char *path,
                      const pgo_objects_options *options, bool *has_counters, pgo_failure *err);

/* The failure for when no file had coverage data. The caller names the files. */
void pgo_cov_fail_for_no_data(bool has_counters, pgo_failure *err);

/* For programs that have an object, and no function. The message names the first. */
void pgo_cov_fail_for_no_functions(const pgo_cov_programs *programs, pgo_failure *err);

/* Writes the .covmapping file of a program. */
bool pgo_cov_put_as_test_file(pgo_buffer *out, const char *path, pgo_binary_access access);

#endif
