/* Writing pprof's format: the message Profile of its profile.proto, in gzip.
 *
 * A sample is a stack of locations with a value, a location is a line of a function, and all text
 * is in one table of strings. A reader takes the fields of a message in any order, so after the
 * heading the parts may come as they are made, each function with its own strings. */
#ifndef PGO_PROFILE_PPROF_H
#define PGO_PROFILE_PPROF_H

#include "base/buffer.h"

typedef struct pgo_pprof_heading {
    const char *counted; /* what a value is a count of */
    const char *binary;
} pgo_pprof_heading;

void pgo_pprof_put_heading(pgo_buffer *out, pgo_pprof_heading heading);

typedef struct pgo_pprof_function {
    pgo_str label, symbol, file; /* the file may be empty */
    uint64_t start_line;
} pgo_pprof_function;

/* Functions must be numbered from 1 in the order of the file. Locations may have any id but 0. */
void pgo_pprof_put_function(pgo_buffer *out, uint64_t id, pgo_pprof_function function);
void pgo_pprof_put_location(pgo_buffer *out, uint64_t id, uint64_t function, uint64_t line);

/* The stack starts at its leaf. The value stops at 2^63 - 1. */
void pgo_pprof_put_sample(pgo_buffer *out, const uint64_t *locations, size_t count, uint64_t value);

/* Writes the file, of a profile that was put together in memory. */
void pgo_pprof_compress(pgo_buffer *out, pgo_str profile, unsigned threads);

#endif
