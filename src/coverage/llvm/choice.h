/* The files and functions that llvm-cov's options choose. */
#ifndef PGO_COVERAGE_LLVM_CHOICE_H
#define PGO_COVERAGE_LLVM_CHOICE_H

#include "coverage/llvm/pattern.h"
#include "coverage/model.h"

/* What programs say is under `from` lies under `to` on this machine. */
typedef struct pgo_llvm_equivalence {
    pgo_str from, to;
} pgo_llvm_equivalence;

/* All zero chooses every file. */
typedef struct pgo_llvm_file_choice {
    pgo_llvm_patterns ignored;
    PGO_VEC(pgo_llvm_equivalence) equivalences; /* the first that applies counts */
    PGO_VEC(pgo_str) named;                     /* absolute */
    pgo_arena arena;
} pgo_llvm_file_choice;

/* Names a file, or all files under a directory, but none that is ignored. */
bool pgo_llvm_name_source(pgo_llvm_file_choice *choice, const char *path,
                          const pgo_observer *observer, pgo_failure *err);

/* Where each of the programs' paths is on this machine; in the choice's arena. NULL on failure. */
const pgo_str *pgo_llvm_local_paths(pgo_llvm_file_choice *choice, const pgo_cov_programs *programs,
                                    pgo_failure *err);

/* These append to `files`: those that were named, in that order; or all that are not ignored. */
bool pgo_llvm_list_named_files(const pgo_llvm_file_choice *choice, const pgo_coverage *coverage,
                               const pgo_str *local_paths, pgo_cov_files *files, pgo_failure *err);
bool pgo_llvm_list_all_files(const pgo_llvm_file_choice *choice, const pgo_coverage *coverage,
                             pgo_cov_files *files, pgo_failure *err);

void pgo_llvm_file_choice_free(pgo_llvm_file_choice *choice);

typedef struct pgo_llvm_bound {
    pgo_cov_unit unit;
    bool is_upper;
    double percent; /* not included */
} pgo_llvm_bound;

/* An instance must have one of the names, if any are given, and be within one of the bounds, if any
 * are given. */
typedef struct pgo_llvm_function_choice {
    bool has_names;
    const char *const *name_parts;
    size_t name_part_count;
    pgo_llvm_patterns name_patterns;
    pgo_llvm_bound bounds[4];
    size_t bound_count;
} pgo_llvm_function_choice;

/* For each instance whether it is chosen; owned. NULL if nothing was given, or on failure. */
bool *pgo_llvm_choose_instances(const pgo_llvm_function_choice *choice,
                                const pgo_coverage *coverage, pgo_failure *err);

#endif
