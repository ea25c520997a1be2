/* From an address in a profiled process to the frames of the program's source.
 *
 * A raw profile has addresses, and a list of the code that the process had mapped. Matching that
 * list with the binaries gives mappings, each of which shifts a range of addresses to a binary's
 * own. The debug information then gives the frames. They are cached by the binary's own address, so
 * runs that were loaded at different places share them. */
#ifndef PGO_MEMPROF_RAW_SYMBOLIZE_H
#define PGO_MEMPROF_RAW_SYMBOLIZE_H

#include "memprof/raw/format.h"

/* The addresses above `start`, up to and including `end`, plus `shift` are a binary's own. */
typedef struct pgo_heap_mapping {
    uint64_t start, end, shift;
    size_t image; /* the binary's number in the program */
} pgo_heap_mapping;

typedef struct pgo_heap_mappings {
    PGO_VEC(pgo_heap_mapping) list;
    bool lacks_library; /* one that was found is not the build that the process had */
} pgo_heap_mappings;

/* Opens the program if need be, and finds where the process had its code. */
bool pgo_memprof_program_locate(pgo_memprof_program *program, const pgo_raw_heap *raw,
                                pgo_heap_mappings *mappings, pgo_failure *err);

/* The frames of one instruction, the innermost first. They live as long as the program. */
typedef struct pgo_heap_frames {
    const pgo_heap_frame *items;
    size_t count;
} pgo_heap_frames;

/* None for code that has no debug information or is part of the MemProf runtime. */
pgo_heap_frames pgo_memprof_program_frames(pgo_memprof_program *program,
                                           const pgo_heap_mapping *mapping, uint64_t address,
                                           pgo_failure *err);

/* The name of a function in any of those frames. No thread may be asking for frames. */
pgo_str pgo_memprof_program_name(const pgo_memprof_program *program, uint64_t function);

const char *pgo_memprof_program_path(const pgo_memprof_program *program,
                                     const pgo_heap_mapping *mapping);

/* Whether a part of its split debug information is missing. It must have been located. */
bool pgo_memprof_program_lacks_debug(pgo_memprof_program *program);

/* pgo_debug_is_unchanged. It must have been located. */
bool pgo_memprof_program_is_unchanged(const pgo_memprof_program *program, pgo_failure *err);

#endif
