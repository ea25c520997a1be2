/* The functions that one executable describes, and the two ways of reading them.
 *
 * debug_info.c and sections.c each find descriptions in their own way, and hand them to
 * pgo_correlation_add. The result is what the raw profile's records would have been, with the facts
 * by which correlator.c tells whether this executable wrote a given profile. */
#ifndef PGO_INSTR_CORRELATE_CORRELATION_H
#define PGO_INSTR_CORRELATE_CORRELATION_H

#include "base/map.h"
#include "instr/correlate/correlate.h"
#include "instr/correlate/embedded.h"

/* How LLVM opens every failure to correlate. */
#define PGO_CANNOT_CORRELATE "unable to correlate profile"

/* Sets such a failure. `path` is that of the executable at fault, or NULL. */
#define pgo_correlation_failure(err, path, status, ...)                                            \
    pgo_failure_start(err, path, status, PGO_CANNOT_CORRELATE, __VA_ARGS__)

/* Where the source defines a function. The text is empty, and the line 0, if that is unknown. */
typedef struct pgo_function_origin {
    pgo_str linkage_name, file;
    uint32_t line;
} pgo_function_origin;

/* Set the first five fields and zero the rest. It keeps nothing of the executable open. */
typedef struct pgo_correlation {
    pgo_binary_access access;
    unsigned max_warnings, threads;
    bool lists_origins;   /* then every description is kept, even one that repeats another */
    bool reads_all_modes; /* also the objects of the other mode, and those of neither */

    pgo_correlated_program program;
    pgo_str build_id;
    uint64_t counters_start, counters_size;
    uint64_t records_size; /* of the ordinary records, which a file of debug information lacks */
    uint64_t inferred_bitmaps_size;       /* 0 unless the bitmaps have no section of their own */
    bool are_sizes_exact;                 /* a profile holds those two sections, and no more */
    PGO_VEC(pgo_function_origin) origins; /* one for each function */
    pgo_map taken_offsets; /* -> 1 + the number of the first function that starts there */
    PGO_VEC(char *) warnings;
    size_t suppressed_warnings;
    pgo_arena arena;
} pgo_correlation;

/* Free the correlation whether or not this succeeds. */
bool pgo_correlation_read(pgo_correlation *correlation, const char *path, pgo_correlation_mode mode,
                          pgo_failure *err);
bool pgo_correlation_read_binary(pgo_correlation *correlation, const pgo_binary *binary,
                                 pgo_correlation_mode mode, pgo_failure *err);
void pgo_correlation_report(const pgo_correlation *correlation, const pgo_observer *observer);
void pgo_correlation_free(pgo_correlation *correlation);

/* The rest serves the readers. */
bool pgo_correlate_debug_info(pgo_correlation *correlation, const pgo_binary *binary,
                              pgo_failure *err);
bool pgo_correlate_sections(pgo_correlation *correlation, const pgo_binary *binary,
                            pgo_failure *err);
bool pgo_correlate_ordinary(pgo_correlation *correlation, const pgo_binary *binary,
                            pgo_failure *err);

/* pgo_embedded_section, where its absence is a failure. */
const pgo_section *pgo_correlation_section(const pgo_binary *binary, pgo_embedded_part part,
                                           const char *remedy, pgo_failure *err);

/* Where the part of a section that a profile holds starts. */
uint64_t pgo_correlation_start(const pgo_binary *binary, const pgo_section *section);

/* Keeps a copy of the function and its name, unless it repeats an earlier one. Until all are
 * read, its `bitmap_offset` holds the address. */
bool pgo_correlation_add(pgo_correlation *correlation, pgo_correlated_function function,
                         pgo_failure *err);

PGO_PRINTF(3)
void pgo_correlation_warn(pgo_correlation *correlation, pgo_failure *err, const char *format, ...);

#endif
