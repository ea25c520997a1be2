/* Reading extended binary one function at a time through its table of offsets, as a compiler does.
 *
 * The reader lists every context of the file with an empty node, and fills a node in on request.
 * Inlined callees get no checksums or attributes. Messages do not carry the path. */
#ifndef PGO_SAMPLE_BINARY_LAZY_READER_H
#define PGO_SAMPLE_BINARY_LAZY_READER_H

#include "sample/read.h"

typedef struct pgo_sample_lazy_reader pgo_sample_lazy_reader;

/* `source` stays open while the reader is used. NULL with `err` still clear if the file lacks the
 * table, and must be read whole. */
pgo_sample_lazy_reader *pgo_sample_lazy_open(pgo_source *source, pgo_failure *err);
void pgo_sample_lazy_free(pgo_sample_lazy_reader *lazy);

const pgo_sample_profile *pgo_sample_lazy_profile(const pgo_sample_lazy_reader *lazy);

/* In the order of the table. */
const pgo_sample_contexts *pgo_sample_lazy_list(const pgo_sample_lazy_reader *lazy);

/* Reads the samples of a context of that list, unless that has been done. */
bool pgo_sample_lazy_load(pgo_sample_lazy_reader *lazy, const pgo_sample_context *context,
                          pgo_failure *err);

#endif
