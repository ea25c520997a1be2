/* Encoding the parts of which the binary sample formats are made. All but the summary need
 * pgo_sample_collect_names first. They only read the writer, so several may run at once. */
#ifndef PGO_SAMPLE_BINARY_ENCODE_H
#define PGO_SAMPLE_BINARY_ENCODE_H

#include "sample/writer_state.h"

void pgo_sample_encode_summary(const pgo_sample_writer *w, pgo_buffer *out);
void pgo_sample_encode_names(const pgo_sample_writer *w, bool as_md5, pgo_buffer *out);
void pgo_sample_encode_contexts(const pgo_sample_writer *w, pgo_buffer *out);
void pgo_sample_encode_metadata(const pgo_sample_writer *w, pgo_buffer *out);

typedef enum pgo_sample_subset {
    PGO_SAMPLE_ALL,
    PGO_SAMPLE_WITH_CALLEES,
    PGO_SAMPLE_WITHOUT_CALLEES,
} pgo_sample_subset;

/* The table of where each function starts, counted from the first, goes to any `offsets`. */
void pgo_sample_encode_functions(const pgo_sample_writer *w, pgo_sample_subset subset,
                                 pgo_buffer *out, pgo_buffer *offsets);

#endif
