/* The samples in one block of text. */
#ifndef PGO_PERF_SCRIPT_SAMPLES_H
#define PGO_PERF_SCRIPT_SAMPLES_H

#include "perf/script/scan.h"
#include "perf/translator.h"

/* A line that could not be parsed, in a form that outlives its block. */
typedef struct pgo_bad_line {
    uint64_t count;       /* of all such lines; the rest describes the first */
    uint64_t block, line; /* both from 0 */
    char start[200];
} pgo_bad_line;

/* One thread's state, which it reuses from block to block. */
typedef struct pgo_script_parser {
    pgo_branch_scanner *scan;
    pgo_str text;     /* whole samples; see scan.h */
    uint64_t time;    /* of its first byte */
    uint64_t block;   /* its number */
    uint64_t lines;   /* parsed so far in it */
    uint64_t samples; /* in all blocks */
    pgo_bad_line bad;
    PGO_VEC(pgo_branch) branches;
    PGO_VEC(uint64_t) stack;
    PGO_VEC(uint8_t) frame_files;
} pgo_script_parser;

bool pgo_parse_samples(pgo_script_parser *parser, pgo_translator *translator, pgo_failure *err);
bool pgo_parse_accesses(pgo_script_parser *parser, pgo_translator *translator, pgo_failure *err);
void pgo_script_parser_free(pgo_script_parser *parser);

/* Counts the line at `start`, and keeps it if it is the first. */
void pgo_note_bad_line(pgo_bad_line *bad, uint64_t block, uint64_t line, const char *start);

#endif
