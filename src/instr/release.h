/* LLVM's releases, and the versions of the formats that each one writes and reads. A release reads
 * only its own raw version, and every indexed version up to its own.
 *
 * A new release is a row in release.c. Rust's are found through the column `first_rustc`. */
#ifndef PGO_INSTR_RELEASE_H
#define PGO_INSTR_RELEASE_H

#include "instr/model.h"

enum { PGO_FIRST_VERSIONED_MEMPROF = 19 };

/* A merge keeps the versions that an input holds as bits of a uint32_t. Each table of versions
 * asserts that it fits. */
enum { PGO_VERSION_SET_BITS = 32 };

/* The generations of front-end hashes from LLVM 12 and from 22 on. See front_end_hash.h. */
enum { PGO_WIDE_GENERATION = 4, PGO_NARROW_GENERATION = 5 };

typedef struct pgo_release {
    uint8_t number;
    uint8_t raw, indexed, memprof_raw; /* 0: it has none that can be merged */

    /* Changes when front-end hashes or the choice of counted regions do. Clang derives both from
     * the version of the indexed file that it is given, so counts stored under a version of another
     * generation load without complaint and then match nothing. */
    uint8_t hash_generation;
    uint8_t first_rustc; /* the first Rust 1.N on it; 0 if there is none */
} pgo_release;

/* Oldest first. The first stands for all that wrote indexed versions 1 to 4. */
extern const pgo_release pgo_releases[];
extern const size_t pgo_release_count;

/* From "llvm-N", "clang-N", "rustc-1.N" or "N"; a minor version may follow. NULL on failure. */
const pgo_release *pgo_release_named(const char *name, pgo_failure *err);

/* The newest that the .comment section of an ELF file names; NULL if it names none. */
const pgo_release *pgo_release_in_comments(pgo_str section);

/* Where no release is new enough, these two give the newest. */

/* The first release with at least that number. */
const pgo_release *pgo_release_numbered(unsigned number);

/* The first release that writes that indexed version. */
const pgo_release *pgo_release_of_indexed(unsigned version);

/* Drops what `profile->version` has no room for, with a warning for each loss. `reader` is the
 * release that is to read it, or NULL if none was named. */
void pgo_instr_fit_version(pgo_instr_profile *profile, const pgo_release *reader,
                           const pgo_observer *observer);

#endif
