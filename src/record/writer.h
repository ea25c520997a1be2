/* Writing perf.data with one event: in file mode, or to a pipe in pipe mode. */
#ifndef PGO_RECORD_WRITER_H
#define PGO_RECORD_WRITER_H

#include "base/map.h"
#include "base/output.h"
#include "perf/data/format.h"
#include "record/process.h"

#include <sys/types.h>

/* What every sample starts with, and, but for the address and period, every other record ends
 * with. */
enum {
    PGO_RECORDED_FIELDS = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD
};

typedef struct pgo_perf_writer {
    pgo_output output;
    pgo_map checksums; /* of the files without build ids */
    uint64_t data_size, samples, lost, throttles;
    uint64_t round_start; /* in the data */
} pgo_perf_writer;

/* As pgo_output_open. A recording tells where the program's code lies in memory, so only its owner
 * may read it. */
bool pgo_perf_writer_open(pgo_perf_writer *writer, const char *path, pgo_failure *err);

/* Call this next. */
void pgo_perf_write_event(pgo_perf_writer *writer, const struct perf_event_attr *attr);
void pgo_perf_write_record(pgo_perf_writer *writer, const struct perf_event_header *record);
void pgo_perf_end_round(pgo_perf_writer *writer);

/* The records that the kernel would have written when a running process started. */
bool pgo_perf_write_process(pgo_perf_writer *writer, const pgo_threads *threads, pgo_failure *err);

/* As pgo_output_close. */
bool pgo_perf_writer_close(pgo_perf_writer *writer);

#endif
