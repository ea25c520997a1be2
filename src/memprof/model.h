/* What a pgo_memprof holds, for its readers and writers.
 *
 * Call stacks share their outer parts as a tree: a stack is its innermost frame and the stack of
 * the caller. Frames and stacks are stored once each, so equal ones have equal numbers.
 *
 * The functions that add something leave any failure in `err` and then return 0, so that a reader
 * need only look at `err` where it would index with the result. */
#ifndef PGO_MEMPROF_MODEL_H
#define PGO_MEMPROF_MODEL_H

#include "memprof/data_access.h"
#include "memprof/memprof.h"
#include "memprof/stats.h"

typedef struct pgo_heap_frame {
    uint64_t function; /* its GUID: the MD5 of its name */
    uint32_t line;     /* from the start of the function */
    uint32_t column;
    bool is_inlined;
} pgo_heap_frame;

enum { PGO_EMPTY_STACK = 0 };

typedef struct pgo_heap_stack {
    uint32_t frame, caller, depth; /* `caller` is less than the stack's own number */
    uint32_t first_child; /* the first stack that was added with this as its caller, or 0 */
} pgo_heap_stack;

/* An allocation context. Each function into which the allocation is inlined lists it too.
 * Sites that share their statistics have the same stack. */
typedef struct pgo_heap_site {
    uint32_t stack, stats;
} pgo_heap_site;

/* A call on the way to an allocation. Its stack has only the frames of that one instruction. */
typedef struct pgo_heap_call {
    uint32_t stack, first_callee, callee_count;
} pgo_heap_call;

typedef struct pgo_heap_record {
    uint64_t function;
    PGO_VEC(pgo_heap_site) sites;
    PGO_VEC(pgo_heap_call) calls;
} pgo_heap_record;

/* The numbers of all, cold and hot contexts; the largest total size of a cold, warm and hot one. */
enum { PGO_HEAP_SUMMARY_SIZE = 6 };
typedef struct pgo_heap_summary {
    uint64_t values[PGO_HEAP_SUMMARY_SIZE];
} pgo_heap_summary;

struct pgo_memprof {
    PGO_VEC(pgo_heap_frame) frames;
    PGO_VEC(pgo_heap_stack) stacks;
    PGO_VEC(pgo_heap_stats) stats;
    PGO_VEC(uint64_t) callees;
    PGO_VEC(pgo_heap_record) records;
    pgo_index frame_index;
    pgo_map record_numbers; /* each value is one more than the number */
    pgo_map later_children; /* from caller and frame to each stack that is not a `first_child` */
    pgo_map merged_calls; /* the record and stack of each call without callees that was merged in */
    pgo_data_access data;

    /* From here on only plain values, which go to other ranks as they are. */
    unsigned version;         /* of the input */
    pgo_heap_schema schema;   /* the fields that any input has */
    unsigned section_version; /* the default for the output */
    bool keeps_full_schema;   /* an indexed input was written with it by choice */
    bool lacks_density;       /* an input has none, nor what it can be derived from */
    bool lacks_debug;         /* an input was symbolised without some .dwo file */
    bool lacks_library;       /* or without a library, of which another build was found */
    bool is_indexed, is_merged;
    bool has_summary; /* the input states it */
    pgo_heap_summary summary;
};

pgo_memprof *pgo_memprof_new(pgo_failure *err);

/* `profile` if `err` is clear; otherwise frees it and gives NULL. */
pgo_memprof *pgo_memprof_unless_failed(pgo_memprof *profile, const pgo_failure *err);

uint32_t pgo_memprof_add_frame(pgo_memprof *profile, pgo_heap_frame frame, pgo_failure *err);

/* The stack of `frame` called from `caller`. */
uint32_t pgo_memprof_add_stack(pgo_memprof *profile, uint32_t frame, uint32_t caller,
                               pgo_failure *err);

uint32_t pgo_memprof_add_stats(pgo_memprof *profile, const pgo_heap_stats *stats, pgo_failure *err);

/* Finds or adds. Valid until the next call; NULL if `err` is set. */
pgo_heap_record *pgo_memprof_record(pgo_memprof *profile, uint64_t function, pgo_failure *err);

bool pgo_memprof_add_callee(pgo_memprof *profile, uint64_t function, pgo_failure *err);

/* The innermost frame of a stack that is not empty. */
static inline const pgo_heap_frame *pgo_memprof_top(const pgo_memprof *profile, uint32_t stack)
{
    return &profile->frames.items[profile->stacks.items[stack].frame];
}

/* For a profile just read, whose schema is set: derives the access density if it has none. */
void pgo_memprof_fill_density(pgo_memprof *profile);

/* Puts everything in the order of its content, and lists each call once. */
bool pgo_memprof_sort(pgo_memprof *profile, unsigned threads, pgo_failure *err);

/* A context counts once, with the statistics that come first. LLVM takes contexts that differ only
 * in what was inlined for one when it shows an indexed profile, and for two elsewhere. */
pgo_heap_summary pgo_memprof_summarize(const pgo_memprof *profile,
                                       const pgo_memprof_thresholds *thresholds,
                                       bool ignores_inlining, pgo_failure *err);

/* As the YAML comments that open `show --memory`. */
void pgo_put_heap_summary(pgo_buffer *out, const pgo_heap_summary *summary);

#endif
