/* The text format: lines of ":flag", then for each record its name, hash, number of counters and
 * counters, one to a line, and optionally its bitmap and values. Lines that start with # are
 * comments. */
#ifndef PGO_INSTR_TEXT_H
#define PGO_INSTR_TEXT_H

#include "base/buffer.h"
#include "base/source.h"
#include "instr/format.h"
#include "instr/model.h"

#define PGO_EXTERNAL_SYMBOL "** External Symbol **"

/* For a file that has no magic number: text, empty, other text, or no profile at all. */
pgo_instr_format pgo_text_sniff(pgo_source *source, pgo_failure *err);

void pgo_put_text_record(pgo_buffer *out, pgo_str name, const pgo_record *record,
                         pgo_namer symbols);

/* `threads` is 0 for all cores. Failures go to out->err. */
bool pgo_write_instr_text(const pgo_instr_profile *profile, unsigned threads, pgo_buffer *out);

/* The first function whose name would not be read back from text as that name; NULL if none. */
const pgo_name *pgo_name_unfit_for_text(const pgo_instr_profile *profile);

#endif
