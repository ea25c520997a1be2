/* Patterns as llvm-cov's options take them. */
#ifndef PGO_COVERAGE_LLVM_PATTERN_H
#define PGO_COVERAGE_LLVM_PATTERN_H

#include "base/alloc.h"
#include "base/str.h"

/* Any number of patterns. All zero is none. */
typedef PGO_VEC(struct pgo_llvm_pattern *) pgo_llvm_patterns;

/* An extended regular expression, which may match any part of a text. As in LLVM, one that is not
 * valid matches nothing; `observer` is warned of it, unless it is empty. */
bool pgo_llvm_add_regex(pgo_llvm_patterns *patterns, const char *regex,
                        const pgo_observer *observer, pgo_failure *err);

/* The `allowlist_fun:` lines of a file in the format of the sanitizers' lists, which match whole
 * names. Messages name the file. */
bool pgo_llvm_add_allowlist(pgo_llvm_patterns *patterns, const char *path, pgo_failure *err);

/* Whether any matches. `text` is followed by a NUL. */
bool pgo_llvm_patterns_match(const pgo_llvm_patterns *patterns, const char *text, pgo_failure *err);
void pgo_llvm_patterns_free(pgo_llvm_patterns *patterns);

#endif
