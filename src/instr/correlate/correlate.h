/* Correlation: recovering, from an executable, the records that its raw profiles leave out.
 *
 * With -profile-correlate a program writes only counters. Its functions are described either in
 * its debug information or in two sections that are never loaded. Each object of a program makes
 * that choice for itself, so a profile may have the records of some functions and lack others. */
#ifndef PGO_INSTR_CORRELATE_CORRELATE_H
#define PGO_INSTR_CORRELATE_CORRELATE_H

#include "base/alloc.h"
#include "base/buffer.h"
#include "binary/binary.h"
#include "instr/model.h"
#include "instr/raw/sharing.h"

#include <stdatomic.h>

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
    pgo_shape shape;
    uint32_t position;    /* see pgo_raw_claim */
    bool shares_counters; /* with an earlier function, which has another name or hash */
} pgo_correlated_function;

typedef PGO_VEC(pgo_correlated_function) pgo_correlated_functions;

/* What an executable says of its functions, in its own order. */
typedef struct pgo_correlated_program {
    const char *path;
    pgo_correlated_functions functions; /* of the correlated objects */
    pgo_correlated_functions ordinary;  /* of the others, whose records a profile usually has */
    uint64_t names_address;             /* of the names of those; 0 if there are none */

    /* Clang does not describe a function that has no debug information, such as the wrapper of a
     * thread-local variable. So counts may be left that nothing could ever give a name. */
    bool may_have_unnamed_functions;
    _Atomic bool unnamed_functions_ran; /* set by the merge, for a warning */
} pgo_correlated_program;

typedef struct pgo_correlator_options {
    pgo_correlation_mode mode;
    pgo_binary_access access;
    const char *const *paths; /* the executables; with none, each is looked up by its build id */
    size_t path_count;
    const char *const *directories; /* which hold .build-id/12/3456.debug */
    size_t directory_count;
    bool uses_debuginfod;  /* ask the servers in DEBUGINFOD_URLS for what the directories lack */
    unsigned max_warnings; /* for each executable; 0: no limit */
    unsigned threads;      /* 0: one for each core */
} pgo_correlator_options;

typedef struct pgo_correlator pgo_correlator;

/* Reads options->paths at once. What `options` points to must outlive the result. */
pgo_correlator *pgo_correlator_new(const pgo_correlator_options *options, pgo_failure *err);
void pgo_correlator_free(pgo_correlator *correlator);

/* How many functions the largest of the executables read so far has. No thread may be finding. */
size_t pgo_correlator_most_functions(const pgo_correlator *correlator);

/* What one module of a raw profile shows of the executable that wrote it. */
typedef struct pgo_module_evidence {
    pgo_str build_id;                                   /* or empty */
    uint64_t counters_size, bitmaps_size, records_size; /* in bytes */
    const pgo_raw_claims *records;                      /* those that it has, in its order */
    bool has_gaps;         /* those may not describe all its counters */
    bool may_omit_records; /* it has the flag for which some runtimes write none at all */
} pgo_module_evidence;

/* The executable that wrote a module. Fails if it cannot be told from another, or if the module has
 * no records and it is not found. A module with records may come from any program, so then NULL
 * without a failure means that it is none of these.
 *
 * Any thread may call it. Each executable is read once, and lasts as long as the correlator. */
pgo_correlated_program *pgo_correlator_find(pgo_correlator *correlator,
                                            const pgo_module_evidence *module, pgo_failure *err);

/* Passes on the warnings of all executables that were read. Call it once, when no thread is left.
 */
void pgo_correlator_warn(pgo_correlator *correlator, const pgo_observer *observer);

#endif
