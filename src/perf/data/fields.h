/* The fields of samples and events. Any that follow those we need are passed over unread. */
#ifndef PGO_PERF_DATA_FIELDS_H
#define PGO_PERF_DATA_FIELDS_H

#include "perf/data/records.h"

/* Its arrays are borrowed from the record, in the file's byte order. */
typedef struct pgo_perf_sample {
    int32_t pid;
    uint64_t time, ip;
    const uint8_t *chain, *branches;
    uint64_t chain_count, branch_count;
    uint64_t weight; /* in a recording that has a scale */
} pgo_perf_sample;

bool pgo_perf_read_sample(const pgo_perf_layout *layout, pgo_cursor *body, pgo_perf_sample *sample);

/* False, with the error still clear, for a record that changes no address space. The event's path
 * is borrowed from the record, and its time is 0 if the layout is not timed. */
bool pgo_perf_read_event(const pgo_perf_layout *layout, pgo_perf_record *record, pgo_event *event);

#endif
