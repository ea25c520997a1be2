/* Putting names and numbers into answers, which are short for a person and whole for a script. */
#ifndef PGO_ANALYSIS_WORDING_H
#define PGO_ANALYSIS_WORDING_H

#include "base/json.h"

/* A short text by value, for use as an argument: `pgo_percent(share).text`. */
typedef struct pgo_words {
    char text[64];
} pgo_words;

/* To one decimal, but only all or nothing gives "100%" or "0%". */
pgo_words pgo_percent(double share);

/* "1,234 functions", or "1 function". With an empty `noun`, only the number. */
pgo_words pgo_amount(double count, const char *noun);

/* With control characters as '?', so that a file cannot steer the terminal. */
void pgo_put_printable(pgo_buffer *out, pgo_str text);

/* The demangled name, without the path or mark of a static function. */
void pgo_put_label(pgo_buffer *out, pgo_str name);

/* Demangled, and then without template arguments and parameters as far as one line requires. */
void pgo_put_brief_name(pgo_buffer *out, pgo_str name);

/* The last line of a list of `count` that shows only the first `top`; nothing if that is all. */
void pgo_put_rest(pgo_buffer *out, size_t count, size_t top);

/* As one word of a shell's command line. */
void pgo_put_shell_word(pgo_buffer *out, pgo_str word);

/* The members "name" and "demangled". */
void pgo_json_function(pgo_json *json, pgo_str name);

#endif
