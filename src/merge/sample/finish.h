/* What `merge` does to a sample profile between merging and writing it. */
#ifndef PGO_MERGE_SAMPLE_FINISH_H
#define PGO_MERGE_SAMPLE_FINISH_H

#include "profile/filter.h"
#include "sample/reshape.h"
#include "sample/summary.h"

typedef enum pgo_sample_shape {
    PGO_SAMPLE_AS_IS,
    PGO_SAMPLE_NEST,
    PGO_SAMPLE_FLAT
} pgo_sample_shape;

/* In the order in which they apply. Trimming and nesting leave a profile without contexts alone. */
typedef struct pgo_sample_finishing {
    pgo_sample_trimming trimming; /* its threshold comes from `cold` */
    pgo_threshold cold;
    pgo_sample_grouping grouping;
    pgo_sample_shape shape;
    bool copy_to_base;
    const char *symbols_path; /* names to add to the symbol list, one on a line; or NULL */
} pgo_sample_finishing;

/* `filter` may be NULL. It applies to the new shape. */
bool pgo_sample_finish(pgo_sample_profile *profile, const pgo_sample_finishing *how,
                       const pgo_filter *filter, const pgo_observer *observer, pgo_failure *err);

#endif
