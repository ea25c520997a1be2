/* From regions, which nest, to *segments*, which follow one another, and on to the counts of lines.
 *
 * A segment says what holds from its place up to the next one's: the count of the innermost region
 * there, or no count outside of all regions and inside a skipped one. The last has no count. */
#ifndef PGO_COVERAGE_SEGMENTS_H
#define PGO_COVERAGE_SEGMENTS_H

#include "base/index.h"
#include "coverage/model.h"

typedef struct pgo_cov_segment {
    pgo_cov_place place;
    uint64_t count;
    bool has_count;
    bool is_entry; /* a region that is no gap starts here */
    bool is_gap;
} pgo_cov_segment;

/* A region with its count. */
typedef struct pgo_cov_span {
    pgo_cov_place start, end;
    uint64_t count;
    pgo_cov_kind kind;
} pgo_cov_span;

/* Start at zero, and reuse. */
typedef struct pgo_cov_segments {
    PGO_VEC(pgo_cov_segment) list;

    PGO_VEC(pgo_cov_span) spans;
    PGO_VEC(struct pgo_cov_open_span) open, ended;
    pgo_index span_index;
} pgo_cov_segments;

/* These replace the list. Regions of one range and kind, as instances and uses of a macro have
 * them, count as one with their sum. */
bool pgo_cov_segment_fragment(pgo_cov_segments *segments, const pgo_cov_instance *instance,
                              uint32_t fragment, pgo_failure *err);
bool pgo_cov_segment_file(pgo_cov_segments *segments, const pgo_cov_file *file, pgo_failure *err);

/* The same for the `spans` that the caller has put there, which are reordered. */
bool pgo_cov_segment_spans(pgo_cov_segments *segments, pgo_failure *err);

void pgo_cov_segments_free(pgo_cov_segments *segments);

/* A line's count is the highest of the one that it inherits and those of the regions that start in
 * it. A line is *mapped* if it has code. */
typedef struct pgo_cov_line {
    uint32_t number;
    bool is_mapped, has_several_entries;
    uint64_t count;                      /* 0 unless it is mapped */
    const pgo_cov_segment *inherited;    /* the last before the line; or NULL */
    const pgo_cov_segment *first, *next; /* its own, and the first after those */
} pgo_cov_line;

/* A walk through lines is a pgo_cov_line that starts as this. */
static inline pgo_cov_line pgo_cov_before_lines(const pgo_cov_segments *segments)
{
    return (pgo_cov_line){.first = segments->list.items, .next = segments->list.items};
}

/* Moves on to a later line. */
void pgo_cov_move_to_line(const pgo_cov_segments *segments, pgo_cov_line *line, uint32_t number);

/* Moves on to the next line that is mapped; false if there is none. */
bool pgo_cov_next_mapped_line(const pgo_cov_segments *segments, pgo_cov_line *line);

/* The mapped lines, and those of them with a count. */
pgo_cov_ratio pgo_cov_count_lines(const pgo_cov_segments *segments);

#endif
