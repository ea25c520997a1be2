/* A guess at which lines of a source are inside functions, for a file that no program maps.
 *
 * That happens to a file that is not built, whose code is then untested, and to one that only
 * declares things. A gate must fail for the first and pass the second. No parser is needed to tell:
 * outside of comments and strings, a function's body is a brace after a list of parameters, or in
 * Rust after `fn`. */
#ifndef PGO_COVERAGE_RESULT_BODIES_H
#define PGO_COVERAGE_RESULT_BODIES_H

#include "base/str.h"
#include "coverage/line_ranges.h"

/* Whether the name is that of a file in a language that Clang, rustc or swiftc compiles. */
bool pgo_is_source_name(pgo_str name);

/* Appends the lines in which a function's body has more than blanks and comments. */
bool pgo_find_function_bodies(pgo_str name, pgo_str text, pgo_line_ranges *lines, pgo_failure *err);

#endif
