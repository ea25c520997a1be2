/* What the header of perf.data says about its records: their byte order, where they lie, and
 * which fields each event puts in them. */
#ifndef PGO_PERF_DATA_LAYOUT_H
#define PGO_PERF_DATA_LAYOUT_H

#include "base/cursor.h"
#include "perf/data/format.h"
#include "perf/reading.h"

typedef struct pgo_perf_attr {
    uint64_t fields; /* PERF_SAMPLE_* */
    uint64_t read_format, branch_type;
    bool is_software;
    bool has_trailer; /* its other records end with some of the fields */
} pgo_perf_attr;

typedef struct pgo_perf_layout {
    bool is_for_kernel; /* set by the caller: user frames do not matter */
    bool is_big_endian;
    uint64_t data_end; /* UINT64_MAX if the records go on to the end of the stream */
    PGO_VEC(pgo_perf_attr) attrs;
    pgo_map attr_by_id;
    bool has_branches, is_hybrid, has_software_branches;
    bool is_scaled;           /* see scale.h */
    bool has_some_branches;   /* of chosen kinds only */
    bool has_deferred_stacks; /* whose user frames only perf can work out; so it is not hybrid */
    bool is_by_timer;
    bool is_unfinished; /* its recorder never said where the records end */
    bool is_timed;      /* every record has a time */
} pgo_perf_layout;

/* Leaves the stream at the first record. */
bool pgo_perf_read_header(pgo_reading *reading, pgo_perf_layout *layout, pgo_failure *err);
void pgo_perf_layout_free(pgo_perf_layout *layout);

/* These take the body of a record, as pipe mode has them. */
bool pgo_perf_read_attr(pgo_perf_layout *layout, pgo_cursor *body);
bool pgo_perf_read_build_id(pgo_spaces *spaces, uint16_t misc, pgo_cursor *body);

/* Whether its branch stack is the latest branches, rather than none or a call stack. */
static inline bool pgo_perf_has_branches(const pgo_perf_attr *attr)
{
    return (attr->fields & PERF_SAMPLE_BRANCH_STACK) &&
           !(attr->branch_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

#endif
