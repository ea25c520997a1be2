/* The records of perf.data, one after another, with the compressed ones unpacked. */
#ifndef PGO_PERF_DATA_RECORDS_H
#define PGO_PERF_DATA_RECORDS_H

#include "perf/data/layout.h"

#include <zstd.h>

typedef struct pgo_perf_record {
    uint32_t type;
    uint16_t misc;
    pgo_cursor body;
} pgo_perf_record;

/* Set the first two fields. */
typedef struct pgo_perf_records {
    pgo_stream *stream;
    const pgo_perf_layout *layout;
    uint64_t used; /* bytes of the stream that the last record still occupies */

    /* All compressed records are one zstd stream, and a record within may span several. */
    ZSTD_DStream *zstd;
    ZSTD_inBuffer packed;
    bool has_more_plain;
    uint8_t *plain;
    size_t plain_at, plain_end;
} pgo_perf_records;

/* The record is valid until the next call. False at the end, or on failure. */
bool pgo_perf_next(pgo_perf_records *records, pgo_perf_record *record, pgo_failure *err);
void pgo_perf_records_free(pgo_perf_records *records);

#endif
