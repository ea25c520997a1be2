/* MemProf: for each function, the calling contexts of its heap allocations with statistics about
 * them, and the calls that lie on such contexts; optionally also how often static data is accessed.
 *
 * Readers take the whole file as bytes and keep nothing of it. Their messages do not carry its
 * path; the caller adds it with pgo_failure_in. */
#ifndef PGO_MEMPROF_MEMPROF_H
#define PGO_MEMPROF_MEMPROF_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "binary/binary.h"

typedef struct pgo_memprof pgo_memprof;

/* The executables that wrote raw profiles, and their libraries. They are opened when the first
 * profile needs them, and each address is symbolised once. Many threads may use it at once. */
typedef struct pgo_memprof_program pgo_memprof_program;

typedef struct pgo_profiled_binaries {
    const char *const *paths; /* with none, reading a raw profile fails and lists its build ids */
    size_t count;
    bool skips_libraries; /* as in LLVM, those that they need are not looked for */
} pgo_profiled_binaries;

/* The paths are borrowed. */
pgo_memprof_program *pgo_memprof_program_new(pgo_profiled_binaries binaries,
                                             pgo_binary_access access, pgo_failure *err);
void pgo_memprof_program_free(pgo_memprof_program *program);

/* Whether a file that starts with `head` (some hundreds of bytes) claims to be of that format. */
bool pgo_memprof_is_raw(pgo_str head);
bool pgo_memprof_is_yaml(pgo_str head);

/* Raw versions 1 to 5. */
pgo_memprof *pgo_memprof_read_raw(pgo_str file, pgo_memprof_program *program, pgo_failure *err);

/* YAML about something else gives PGO_UNRECOGNIZED. */
pgo_memprof *pgo_memprof_read_yaml(pgo_str file, pgo_failure *err);

/* The section of versions 0 to 4 that starts at `offset` in an indexed profile. */
pgo_memprof *pgo_memprof_read_section(pgo_str file, uint64_t offset, pgo_failure *err);

/* The version of the raw file or the section that it was read from; 0 for YAML. */
unsigned pgo_memprof_version(const pgo_memprof *profile);

/* Adds `from` to `*into` and frees it, also on failure. Either may be NULL. What is written later
 * does not depend on the order or the grouping of the merges. */
bool pgo_memprof_merge(pgo_memprof **into, pgo_memprof *from, pgo_failure *err);
void pgo_memprof_free(pgo_memprof *profile);

/* As a message between the ranks of a merge. */
void pgo_memprof_pack(const pgo_memprof *profile, pgo_buffer *out);
pgo_memprof *pgo_memprof_unpack(pgo_cursor *in);

enum { PGO_FIRST_SUMMARIZED_MEMPROF = 4 }; /* the version of the section that stores a summary */

/* How summaries class a context, from its averages over allocations. */
typedef struct pgo_memprof_thresholds {
    double cold_density;    /* cold: fewer accesses a byte and second than this, */
    unsigned cold_lifetime; /* and a life of at least this many seconds */
    unsigned hot_density;   /* hot: more accesses a byte and second than this, */
    bool use_hot;           /* if anything is to be called hot */
} pgo_memprof_thresholds;

#define PGO_MEMPROF_DEFAULT_THRESHOLDS                                                             \
    {                                                                                              \
        .cold_density = 0.05, .cold_lifetime = 200, .hot_density = 1000                            \
    }

typedef struct pgo_memprof_options {
    /* Of the section, 2 to 4. 0: that of the indexed inputs, else 3; or 4 if the data needs it. */
    int version;
    bool never_raises_version; /* as in LLVM, data that needs version 4 does not get it unasked */
    unsigned release; /* the LLVM release (15 or later) that must read it; 0 if none was named */
    bool full_schema; /* every statistic, not only the four that Clang uses */
    bool random_hotness;
    unsigned seed; /* for random hotness */
    pgo_memprof_thresholds thresholds;
    unsigned threads; /* 0: one for each core */
} pgo_memprof_options;

/* Appends the section to `out`, which must grow in memory. The section will start at `offset` in
 * the file, and ends at a multiple of 8. Warns of data that the version has no room for. */
bool pgo_memprof_write_section(pgo_memprof *profile, uint64_t offset,
                               const pgo_memprof_options *options, const pgo_observer *observer,
                               pgo_buffer *out);

/* `show --memory`: of a raw file, and (as YAML that can be read back) of anything else. */
bool pgo_memprof_show_raw(pgo_str file, pgo_memprof_program *program,
                          const pgo_memprof_thresholds *thresholds, pgo_buffer *out);
bool pgo_memprof_show(pgo_memprof *profile, const pgo_memprof_thresholds *thresholds,
                      pgo_buffer *out);

#endif
