/* What one line of `perf script` is, for any choice of its fields. See scan.h for the text. */
#ifndef PGO_PERF_SCRIPT_LINE_H
#define PGO_PERF_SCRIPT_LINE_H

#include "perf/translator.h"

typedef enum pgo_line_kind {
    PGO_LINE_BLANK,   /* or a comment */
    PGO_LINE_COUNT,   /* how often the next sample occurred */
    PGO_LINE_HEADING, /* the fields before a call stack, or any other text */
    PGO_LINE_FRAME,   /* of a call stack; or, not indented by a tab, perhaps a sample */
    PGO_LINE_SAMPLE,  /* other fields and an address, or branch records */
} pgo_line_kind;

typedef struct pgo_script_line {
    pgo_line_kind kind;
    int32_t pid;          /* or PGO_ANY_PID */
    uint64_t value;       /* the count or the address; 0 if there is none */
    pgo_str file;         /* of a frame, if the line names it */
    const char *branches; /* where they start, or NULL */
    const char *end;      /* the newline; NULL if there are branches */
} pgo_script_line;

/* After a frame that is not indented, a decimal number is another frame rather than a count. */
pgo_script_line pgo_script_line_at(const char *start, bool after_bare_frame);

#endif
