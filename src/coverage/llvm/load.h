/* Loading as llvm-cov does: programs and one indexed profile, under LLVM's policy. */
#ifndef PGO_COVERAGE_LLVM_LOAD_H
#define PGO_COVERAGE_LLVM_LOAD_H

#include "binary/locate.h"
#include "coverage/counts.h"
#include "coverage/model.h"

typedef struct pgo_llvm_inputs {
    const char *const *paths;
    size_t path_count;
    const char *const *architectures; /* none, one for all paths, or one for each */
    size_t architecture_count;
    const char *profile;   /* NULL: nothing ran */
    const char *directory; /* of every compilation; NULL for those that were recorded */

    /* Programs whose build ids are in the profile, and that no path gives, are looked for. */
    pgo_build_id_search search;
    bool needs_all_build_ids;

    bool needs_names, lists_mismatches;
    pgo_binary_access access;
    unsigned threads;
    const pgo_observer *observer;
} pgo_llvm_inputs;

/* Start at zero. It must not move. */
typedef struct pgo_llvm_loaded {
    pgo_cov_programs programs;
    pgo_cov_counts counts;
    pgo_coverage coverage;
} pgo_llvm_loaded;

/* Free the result whatever this returns. */
bool pgo_llvm_load(pgo_llvm_loaded *loaded, const pgo_llvm_inputs *inputs, pgo_failure *err);
void pgo_llvm_loaded_free(pgo_llvm_loaded *loaded);

/* The release of LLVM whose llvm-cov would read these inputs. Of 19 to 21, which write the same
 * files, it is 19 unless a program names its compiler. */
unsigned pgo_llvm_release_of(const pgo_llvm_loaded *loaded);

#endif
