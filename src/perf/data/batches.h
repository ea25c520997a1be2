/* Reading perf.data.
 *
 * Each processor has a buffer of its own, so a sample can come before the mmap event that explains
 * it. Samples therefore wait in batches, cut down to the fields that we use, until two rounds have
 * ended and no earlier event can follow. Only the events need sorting. */
#ifndef PGO_PERF_DATA_BATCHES_H
#define PGO_PERF_DATA_BATCHES_H

#include "perf/reading.h"

bool pgo_is_perf_data(pgo_str head);
bool pgo_read_perf_data(pgo_reading *reading, pgo_failure *err);

#endif
