/* What every format is written from: a rollup, and the functions of it that are shown. */
#ifndef PGO_REPORT_SHEET_H
#define PGO_REPORT_SHEET_H

#include "analysis/report/options.h"
#include "analysis/report/origins.h"
#include "analysis/rollup.h"
#include "analysis/subject.h"

typedef struct pgo_sheet {
    const pgo_render_options *options;
    const pgo_subject *subject, *baseline;
    pgo_rollup rollup;
    pgo_origins origins;
    PGO_VEC(uint32_t) rows; /* functions of the rollup, by the falling weight of their own counts */
    uint32_t *row_of;       /* for each function: its row, or PGO_ROLLUP_NONE */
    double folded_weight;   /* a page draws only the nodes that are heavier */
} pgo_sheet;

/* Free the sheet whether or not this succeeds. */
bool pgo_sheet_build(pgo_sheet *sheet, const pgo_subject *subject, const pgo_subject *baseline,
                     const pgo_render_options *options, pgo_failure *err);
void pgo_sheet_free(pgo_sheet *sheet);

typedef struct pgo_sheet_row {
    size_t number;
    uint32_t id; /* in the rollup */
    const pgo_rollup_function *function;
    pgo_str label; /* its name for a person, without any path */
    pgo_str file;  /* empty if it is unknown */
    uint32_t line; /* where it is declared; 0 if that is unknown */
} pgo_sheet_row;

/* Demangles the row's name into `room`, where the label stays until the next call. That is most of
 * the cost of a format that names every function, so formats write rows on several threads. */
pgo_sheet_row pgo_sheet_row_at(const pgo_sheet *sheet, size_t number, pgo_buffer *room);

/* Has `put` write each row, on several threads, and passes on what it wrote in order. */
typedef void pgo_put_row(pgo_buffer *out, const pgo_sheet *sheet, const pgo_sheet_row *row);
bool pgo_put_rows(pgo_buffer *out, const pgo_sheet *sheet, pgo_put_row *put);

/* A byte that says whether code ran is no number of calls. */
static inline bool pgo_sheet_has_entries(const pgo_sheet *sheet)
{
    const pgo_view *view = &sheet->subject->view;
    return view->has_entries && !(view->instr && view->instr->flags & PGO_FLAG_BYTE_COVERAGE);
}

/* Lines and counters have nothing in common, so a mixed sheet shows only the current side's. */
static inline bool pgo_sheet_has_places(const pgo_sheet *sheet, int side)
{
    return side == PGO_CURRENT || (sheet->baseline && !sheet->rollup.is_mixed);
}

static inline bool pgo_sheet_draws(const pgo_sheet *sheet, const pgo_rollup_node *node)
{
    return pgo_rollup_weight(&sheet->rollup, node->total) > sheet->folded_weight;
}

/* The formats. Failures go to out->err. */
void pgo_put_page(pgo_buffer *out, const pgo_sheet *sheet);
void pgo_put_pprof(pgo_buffer *out, const pgo_sheet *sheet);
void pgo_put_folded(pgo_buffer *out, const pgo_sheet *sheet);
void pgo_put_csv(pgo_buffer *out, const pgo_sheet *sheet);
void pgo_put_sheet_json(pgo_buffer *out, const pgo_sheet *sheet);

#endif
