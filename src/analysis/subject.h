/* The profile that a question is about: one file, or the sum of many, of either kind.
 *
 * What was inlined where differs from build to build, and calling contexts from run to run. So in
 * the view of a sample profile every copy of a function is summed, and each body has one frame. */
#ifndef PGO_ANALYSIS_SUBJECT_H
#define PGO_ANALYSIS_SUBJECT_H

#include "analysis/load.h"
#include "analysis/view.h"

typedef struct pgo_subject_options {
    pgo_load_options load;
    bool context_sensitive; /* take those records, as is done anyway if there are no others */
    bool keeps_frames;      /* leave a sample profile's contexts and inlined callees as they are */
} pgo_subject_options;

/* Zero it, then set the first field. */
typedef struct pgo_subject {
    pgo_input_names from;

    const char *label; /* what to call it */
    pgo_inputs inputs;
    pgo_instr_profile *instr; /* one of these two is NULL */
    pgo_sample_profile *sample;
    pgo_view view;
    bool is_context_sensitive;
    size_t ran;   /* how many of the view's functions have counts; they come first */
    double total; /* which cannot saturate */
} pgo_subject;

/* Free the subject whether or not this succeeds. */
bool pgo_subject_load(pgo_subject *subject, const pgo_subject_options *options, pgo_failure *err);
void pgo_subject_free(pgo_subject *subject);

/* Loads several at the same time, so the observer may hear from several threads. */
bool pgo_subjects_load(pgo_subject *subjects, size_t count, const pgo_subject_options *options,
                       pgo_failure *err);

/* "front-end", "ir", "sample", "sample-probes" and so on; static. */
const char *pgo_subject_kind(const pgo_subject *subject);

/* Fails unless the counters of both mean the same, or one is sampled and the other instrumented,
 * which compare only function by function. */
bool pgo_subjects_are_comparable(const pgo_subject *before, const pgo_subject *after,
                                 pgo_failure *err);

static inline double pgo_subject_share(const pgo_subject *subject, double counts)
{
    return subject->total > 0 ? counts / subject->total : 0;
}

uint64_t pgo_subject_md5(const pgo_subject *subject, const pgo_view_function *function);

#endif
