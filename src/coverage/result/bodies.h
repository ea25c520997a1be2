/* The functions of a source text, held against those that the programs have.
 *
 * Code can be missing from the programs because its file is not built, its template is not
 * instantiated, or the preprocessor leaves it out. It is then untested, and a gate must fail for
 * it, but pass lines that only declare things. No parser is needed for a good guess: outside of
 * comments and strings, a function's body is a brace after a list of parameters, or in Rust after
 * `fn`. */
#ifndef PGO_COVERAGE_RESULT_BODIES_H
#define PGO_COVERAGE_RESULT_BODIES_H

#include "coverage/result/result.h"

/* Whether the name is that of a file in a language that Clang, rustc or swiftc compiles. */
bool pgo_is_source_name(pgo_str name);

/* Fills `lines`, which is empty, with those that have more than blanks and comments in the body of
 * a function of which `mapped` has nothing. `mapped` is NULL for a file that no program maps. */
bool pgo_find_uncompiled(pgo_line_ranges *lines, pgo_str name, const pgo_cov_source *source,
                         const pgo_result_items *mapped, bool obeys_markers, pgo_failure *err);

/* False if this cannot be the text that was compiled: the code of a function begins and ends with a
 * token, and nearly any edit that moves lines brings a blank, or nothing, to one of those places.
 */
bool pgo_source_fits_items(const pgo_cov_source *source, const pgo_result_items *items);

#endif
