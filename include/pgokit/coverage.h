/* The coverage of source files, with the numbers of `pgokit cov`. pgokit.h has the rules for every
 * call.
 *
 *     const char *inputs[] = {"build/tests", "profiles/"};
 *     pgo_error err = {0};
 *     pgo_coverage_report *report = pgo_coverage_open(inputs, 2, NULL, &err);
 *     const pgo_coverage_file *file;
 *     for (size_t i = 0; (file = pgo_coverage_file_at(report, i)); i++)
 *         for (size_t l = 0; l < file->line_count; l++)
 *             printf("%s:%u\n", file->path, (unsigned)file->lines[l].number);
 *     pgo_coverage_close(report);
 */
#ifndef PGOKIT_COVERAGE_H
#define PGOKIT_COVERAGE_H

#include "error.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All that is reached from it lasts until it is closed. */
typedef struct pgo_coverage_report pgo_coverage_report;

/* The fields are the command's options of these names. A list is ended by NULL, or is NULL. */
typedef struct pgo_coverage_options {
    size_t size;
    const pgo_observer *observer;
    unsigned threads;   /* 0: one for each core */
    bool skips_invalid; /* warn of invalid profiles, and fail only if all are */
    bool all_files, no_markers;
    bool finds_runs; /* for pgo_coverage_next_run */
    const char *root;
    const char *const *include, *const *exclude, *const *remap_path;
    const char *diff; /* the path of a patch; only what it adds is then in the report */
} pgo_coverage_options;

/* Only this struct and the next three will never grow. */
typedef struct pgo_coverage_ratio {
    uint64_t covered, total;
} pgo_coverage_ratio;

typedef struct pgo_coverage_totals {
    pgo_coverage_ratio lines, functions, branches, conditions; /* the last for MC/DC */
} pgo_coverage_totals;

typedef struct pgo_coverage_line {
    uint32_t number;             /* from 1 */
    uint64_t count;              /* how often it ran */
    pgo_coverage_ratio branches; /* that start in it; each side counts */
} pgo_coverage_line;

typedef struct pgo_coverage_function {
    const char *name; /* demangled */
    uint32_t first_line, last_line;
    uint64_t count;
} pgo_coverage_function;

typedef struct pgo_coverage_file {
    const char *path;       /* relative to the project's root, if it lies there */
    const char *local_path; /* absolute */
    pgo_coverage_totals totals;
    const pgo_coverage_line *lines; /* those with code, in order */
    size_t line_count;
    const pgo_coverage_function *functions;
    size_t function_count;
} pgo_coverage_file;

/* The inputs are programs, profiles and directories of both, in any order. */
PGO_API pgo_coverage_report *pgo_coverage_open(const char *const *inputs, size_t count,
                                               const pgo_coverage_options *options, pgo_error *err);

/* Takes NULL, as do all below. */
PGO_API void pgo_coverage_close(pgo_coverage_report *report);

PGO_API pgo_coverage_totals pgo_coverage_totals_of(const pgo_coverage_report *report);

/* The files are in the order of their paths. NULL after the last. */
PGO_API const pgo_coverage_file *pgo_coverage_file_at(const pgo_coverage_report *report,
                                                      size_t index);

/* The path of the next profile whose run reached that line of the file; NULL after the last. Start
 * `*position` at 0. There are none unless `finds_runs` was set. */
PGO_API const char *pgo_coverage_next_run(const pgo_coverage_report *report,
                                          const pgo_coverage_file *file, uint32_t line,
                                          size_t *position);

#ifdef __cplusplus
}
#endif

#endif
