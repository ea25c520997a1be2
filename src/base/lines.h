/* The lines of a text input, as editors really save it: CRLF, trailing blanks, blank lines and a
 * missing final newline make no difference. Nor does a UTF-8 byte-order mark, which in files that
 * were joined can open any line. */
#ifndef PGO_BASE_LINES_H
#define PGO_BASE_LINES_H

#include "base/source.h"

typedef struct pgo_lines {
    pgo_source *source;
    uint64_t offset; /* of the next line */
    uint64_t number; /* of the line last returned, from 1 */
    pgo_failure *err;
} pgo_lines;

/* Refuses UTF-16, and lines that end in a bare CR, with a message that says so. */
bool pgo_lines_start(pgo_lines *lines, pgo_source *source, pgo_failure *err);

/* For sniffing: such text gives false too, but only a failure to read sets `err`. */
bool pgo_lines_try(pgo_lines *lines, pgo_source *source, pgo_failure *err);

/* The next line that is not blank, with its leading blanks and without its trailing ones. It is
 * valid until the next call. False at the end, or on failure. */
bool pgo_lines_next(pgo_lines *lines, pgo_str *line);

/* `head` without a UTF-8 byte-order mark. */
pgo_str pgo_skip_bom(pgo_str head);

#endif
