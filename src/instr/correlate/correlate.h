/* Correlation: recovering, from an executable, the records that its raw profiles leave out.
 *
 * With -profile-correlate a program writes only counters. Its functions are described either in
 * its debug information or in two sections that are never loaded. */
#ifndef PGO_INSTR_CORRELATE_CORRELATE_H
#define PGO_INSTR_CORRELATE_CORRELATE_H

#include "base/alloc.h"
#include "base/buffer.h"
#include "binary/binary.h"

typedef enum pgo_correlation_mode {
    PGO_CORRELATE_DEBUG_INFO,
    PGO_CORRELATE_BINARY
} pgo_correlation_mode;

/* As in a raw record, the counters include any timestamp. Offsets are bytes into their sections;
 * they start inside them, but the reader must check where they end. */
typedef struct pgo_correlated_function {
    pgo_str name; /* followed by a NUL */
    uint64_t md5, hash;
    uint64_t address; /* in the executable; 0 if unknown */
    uint64_t counters_offset, bitmap_offset;
    uint32_t counter_count, bitmap_size;
} pgo_correlated_function;

/* In the executable's order. No two share their counters. */
typedef PGO_VEC(pgo_correlated_function) pgo_correlated_functions;

typedef struct pgo_correlator_options {
    pgo_correlation_mode mode;
    pgo_binary_access access;
    const char *path;               /* the executable; NULL to look each one up by its build id */
    const char *const *directories; /* which hold .build-id/12/3456.debug */
    size_t directory_count;
    bool uses_debuginfod;   /* ask the servers in DEBUGINFOD_URLS for what the directories lack */
    unsigned most_warnings; /* for each executable; 0: no limit */
    unsigned threads;       /* 0: one for each core */
} pgo_correlator_options;

typedef struct pgo_correlator pgo_correlator;

/* Reads options->path at once, if there is one. What `options` points to must outlive the result.
 */
pgo_correlator *pgo_correlator_new(const pgo_correlator_options *options, pgo_error *err);
void pgo_correlator_free(pgo_correlator *correlator);

/* The functions of a module that has `build_id` (or none: empty) and wrote `counters_size` bytes of
 * counters. Fails if the executable cannot be found or is from another build. Any thread may call
 * it; each executable is read once, and gives the same pointer until the correlator is freed. */
const pgo_correlated_functions *pgo_correlator_find(pgo_correlator *correlator, pgo_str build_id,
                                                    uint64_t counters_size, pgo_error *err);

/* Passes on the warnings of all executables that were read. Call it once, when no thread is left.
 */
void pgo_correlator_warn(pgo_correlator *correlator, const pgo_observer *observer);

typedef struct pgo_debug_info_view {
    bool is_yaml;
    bool lists_names, shows_size; /* in text: --show-prof-sym-list and --detailed-summary */
    unsigned most_warnings;
} pgo_debug_info_view;

/* What `show --debug-info` prints. Failures go to out->err. */
bool pgo_show_debug_info(const char *path, const pgo_debug_info_view *view,
                         const pgo_observer *observer, pgo_buffer *out);

#endif
