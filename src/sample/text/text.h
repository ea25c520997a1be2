/* The text format: a heading for each function, and under it lines whose indentation says to which
 * inlined callee they belong.
 *
 *     main:900:1             NAME:TOTAL:HEAD, or [CONTEXT] for the name
 *      2: 100 parse:60       LOCATION: COUNT, and any call targets
 *      3.1: step:800         LOCATION: CALLEE:TOTAL, for a call that was inlined
 *       1: 800
 *      !CFGChecksum: 7       metadata, which ends its node */
#ifndef PGO_SAMPLE_TEXT_TEXT_H
#define PGO_SAMPLE_TEXT_TEXT_H

#include "sample/reader_state.h"
#include "sample/writer_state.h"

bool pgo_sample_sniff_text(pgo_source *source, pgo_failure *err);
bool pgo_sample_read_text(pgo_sample_reader *r);
bool pgo_sample_write_text(pgo_sample_writer *w, pgo_buffer *out);

/* Whether `line` is the first line of a function. */
bool pgo_sample_is_heading(pgo_str line);

/* Whether the first heading ends in what could be a time of day, and no counts follow. */
bool pgo_sample_text_is_note(pgo_source *source, pgo_failure *err);

#endif
