/* Telling which build ran, where a file has no build id: its mapping is announced by a record with
 * the checksum of its code (PGO_CHECKSUM_MARK). */
#ifndef PGO_RECORD_CHECKSUMS_H
#define PGO_RECORD_CHECKSUMS_H

#include "base/buffer.h"
#include "base/map.h"
#include "perf/data/format.h"

/* Writes that record if `record` is such a mapping, and returns its size. `known` keeps the
 * checksums so far: start it at zero, and free it. */
size_t pgo_put_checksum_record(pgo_buffer *out, const struct perf_event_header *record,
                               pgo_map *known);

#endif
