/* The one loader: every question, and the library, opens its profile here.
 *
 * A profile is named as the inputs of a merge are, by files, directories, pipes, weights and lists,
 * and stands for their sum. It comes in one of two forms:
 *
 *   - As a model, for the questions about counts: check, diff, minimize and report.
 *   - As bytes in some encoding, for those that tell of a file as it is, or need only a part of it:
 *     show, overlap, order and the library's look-ups. One file is read where it lies. Anything
 *     else, or a file with programs to correlate, is merged into memory first, so the answer is
 * that for the output of `merge`. */
#ifndef PGO_ANALYSIS_LOAD_H
#define PGO_ANALYSIS_LOAD_H

#include "merge/classify.h"
#include "merge/merge.h"

/* All zero is a good start. Pointers are borrowed. */
typedef struct pgo_load_options {
    bool as_llvm;          /* take nothing but one file, and give LLVM's numbers for it */
    bool tolerates_damage; /* leave invalid inputs out, unless all are; the caller names them */
    pgo_sample_read_options sample;
    pgo_correlator_options correlation;      /* for raw inputs that leave their records out */
    pgo_profiled_binaries profiled_binaries; /* for raw MemProf inputs */
    unsigned threads;                        /* 0: all cores */
    const pgo_observer *observer;
} pgo_load_options;

static inline pgo_raw_sharing pgo_load_sharing(const pgo_load_options *options)
{
    return options->as_llvm ? PGO_SHARED_REPEATED : PGO_SHARED_ONCE;
}

/* One file or directory. The result points to `*path`. */
static inline pgo_input_names pgo_one_path(const char *const *path)
{
    return (pgo_input_names){.paths = {path, 1}};
}

/* What to call the profile in messages. */
const char *pgo_label_of(const pgo_input_names *from);

/* The request for the model, for a caller that would take part in the merge. It refuses MemProf
 * data, among others, through its `surveyed` hook, which is the next function. */
pgo_merge_request pgo_model_request(const pgo_input_names *from, const pgo_load_options *options);
bool pgo_require_counts(void *unused, const pgo_merge_survey *survey, pgo_merge_request *request,
                        pgo_failure *err);

/* Free `result` whether or not this succeeds. Without a sound input, the model is empty. */
bool pgo_load_model(const pgo_input_names *from, const pgo_load_options *options,
                    pgo_merge_result *result, pgo_failure *err);

typedef struct pgo_encoded_profile {
    const char *label;
    pgo_source source;
    pgo_content content; /* of the source */

    /* If it is a sum: what went into it, and the memory that the source borrows. */
    pgo_merge_result sum;
    pgo_buffer bytes;
} pgo_encoded_profile;

/* A file of no known sort is no failure: a reader will say best what is wrong with it. Close the
 * profile whether or not this succeeds. */
bool pgo_load_encoded(pgo_encoded_profile *profile, const pgo_input_names *from,
                      const pgo_load_options *options, pgo_failure *err);
void pgo_encoded_profile_close(pgo_encoded_profile *profile);

/* Bit (1 << pgo_content) for the sort of the one file, or for each sort among the inputs. */
unsigned pgo_encoded_contents(const pgo_encoded_profile *profile);

/* The model of an instrumented one, owned by the caller, with repeated records summed. Fails,
 * naming it, if it is not sound. A file is opened again, unless all of it has been read. */
pgo_instr_profile *pgo_decode_instr(pgo_encoded_profile *profile, const pgo_load_options *options,
                                    pgo_failure *err);

#endif
