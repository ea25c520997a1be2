/* How the parts of a listing are spelled: as text, or as HTML. view.h walks the source and calls
 * these.
 *
 * A *view* is a run of source lines with their counts. Under a line come the views of the macros
 * that it uses and of the instances that end in it, and then its branches and decisions. */
#ifndef PGO_COVERAGE_SHOW_STYLE_H
#define PGO_COVERAGE_SHOW_STYLE_H

#include "coverage/listing.h"
#include "coverage/segments.h"
#include "coverage/show/options.h"

/* Where a view is being written. */
typedef struct pgo_cov_pen {
    pgo_buffer *out;
    pgo_buffer *dump; /* NULL unless options->dumps */
    const pgo_cov_show_options *options;
    unsigned depth;       /* of the indentation */
    bool has_inner_views; /* under any of its lines */
} pgo_cov_pen;

typedef struct pgo_cov_shown_line {
    pgo_cov_line counts;
    pgo_str text;
    uint32_t macro_column; /* of the use that is expanded next, to be highlighted; or 0 */
    bool has_markers;      /* show the counts of regions that differ from the line's */
} pgo_cov_shown_line;

typedef struct pgo_cov_style {
    const char *extension; /* of its files */
    const char *view_end, *inner_start, *inner_end;

    /* `folders_down` is how far the page is under the index; SIZE_MAX if it stands alone. */
    void (*start_page)(const pgo_cov_pen *pen, size_t folders_down);
    const char *page_end;
    void (*put_title)(const pgo_cov_pen *pen);

    /* `name` has NULL data for none. */
    void (*start_view)(const pgo_cov_pen *pen, pgo_str name);
    void (*start_line)(const pgo_cov_pen *pen, const pgo_cov_shown_line *line);
    void (*repeat_line)(const pgo_cov_pen *pen, const pgo_cov_shown_line *line);
    void (*end_line)(const pgo_cov_pen *pen);

    /* These get a pen one deeper than the line's. */
    void (*put_divider)(const pgo_cov_pen *pen);
    void (*start_instance)(const pgo_cov_pen *pen);
    void (*put_idle_instance)(const pgo_cov_pen *pen, pgo_str name);
    void (*put_branches)(const pgo_cov_pen *pen, const pgo_cov_item *branches, size_t count);
    void (*put_decision)(const pgo_cov_pen *pen, pgo_cov_item decision);
} pgo_cov_style;

extern const pgo_cov_style pgo_cov_text_style, pgo_cov_html_style;

/* What both styles spell alike. */

/* 1.23k and so on. Returns the size, which is at most 5. */
size_t pgo_cov_abbreviate(uint64_t count, char text[8]);
void pgo_cov_put_count(pgo_buffer *out, uint64_t count);

static inline uint64_t pgo_cov_shown_count(const pgo_cov_pen *pen, uint64_t count)
{
    return pen->options->shows_only_bits ? count != 0 : count;
}

/* Whether the text from `segment`, which may be NULL, on is marked as never run. A gap only carries
 * such a mark on. */
static inline bool pgo_cov_is_missed(const pgo_cov_segment *segment, bool follows_missed)
{
    return segment && segment->has_count && segment->count == 0 &&
           (!segment->is_gap || follows_missed);
}

/* LINE:COLUMN */
void pgo_cov_put_place(pgo_buffer *out, pgo_cov_place place);
void pgo_cov_put_branch_percent(pgo_buffer *out, pgo_cov_item branch, bool side);

/* The conditions, the test vectors and the pairs, each line after `depth` margins. */
void pgo_cov_put_decision_table(pgo_buffer *out, unsigned depth, pgo_cov_item item);
float pgo_cov_decision_percent(pgo_cov_item decision);

static inline void pgo_cov_put_margins(pgo_buffer *out, unsigned depth)
{
    for (unsigned i = 0; i < depth; i++)
        pgo_put(out, "  |");
}

/* For the dump. `end` is 0 for the end of the line. */
void pgo_cov_dump_highlight(const pgo_cov_pen *pen, uint32_t line, size_t start, size_t end);
void pgo_cov_dump_marker(const pgo_cov_pen *pen, const pgo_cov_segment *segment);

#endif
