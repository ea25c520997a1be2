/* A raw MemProf file: one or more dumps of one process, each of which is
 *
 *     u64 magic, version, size, and the offsets in the dump of its three lists
 *     u64 count, then that many {u64 start, end, offset, build id}
 *     u64 count, then that many {u64 stack id, statistics, histogram}
 *     u64 count, then that many {u64 stack id, u64 depth, u64 addresses, the innermost first}
 *
 * The runtime exists only for little-endian 64-bit targets. */
#ifndef PGO_MEMPROF_RAW_FORMAT_H
#define PGO_MEMPROF_RAW_FORMAT_H

#include "memprof/model.h"

/* LLVM's words for a damaged file, which are those for counters too. */
#define PGO_MALFORMED_RAW_HEAP "malformed instrumentation profile data"

/* Code in the process. Up to version 2 it is a line of /proc/self/maps: whole pages, with their
 * offset in the file and no build id. Later it is a program header, with the load bias. */
typedef struct pgo_raw_heap_segment {
    uint64_t start, end, offset;
    pgo_str build_id;
} pgo_raw_heap_segment;

typedef struct pgo_raw_heap_context {
    uint64_t stack_id;
    pgo_heap_stats stats;
    PGO_VEC(uint64_t) histogram; /* accesses to each 8 bytes; read only if asked for */
    uint32_t stack;              /* in the profile made from it; empty if no frame is known */
} pgo_raw_heap_context;

typedef struct pgo_raw_heap_stack {
    const uint8_t *addresses;
    size_t depth;
} pgo_raw_heap_stack;

/* All dumps of a file, combined. It borrows from the file. */
typedef struct pgo_raw_heap {
    unsigned version, field_count;
    bool has_build_ids, wants_histograms;
    PGO_VEC(pgo_raw_heap_segment) segments;
    PGO_VEC(pgo_raw_heap_context) contexts;
    PGO_VEC(pgo_raw_heap_stack) stacks;
    pgo_map context_numbers, stack_numbers; /* from a stack id to one more than the number */
    size_t known_stacks;                    /* those in which a frame was symbolised */
} pgo_raw_heap;

/* Start `raw` at zero but for `wants_histograms`, and free it whether or not this succeeds. */
bool pgo_raw_heap_parse(pgo_raw_heap *raw, pgo_str file, pgo_failure *err);
void pgo_raw_heap_free(pgo_raw_heap *raw);

/* The profile's statistics are those of the contexts that have a stack, in their order. */
pgo_memprof *pgo_raw_heap_symbolize(pgo_raw_heap *raw, pgo_memprof_program *program,
                                    pgo_failure *err);

/* In hexadecimal, or "<None>". */
void pgo_put_segment_build_id(pgo_buffer *out, const pgo_raw_heap_segment *segment);

#endif
