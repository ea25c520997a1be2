/* What every format is written from: a digest, and the functions of it that are shown. */
#ifndef PGO_REPORT_SHEET_H
#define PGO_REPORT_SHEET_H

#include "report/digest.h"
#include "report/render/origins.h"
#include "report/render/render.h"

typedef struct pgo_sheet_row {
    uint32_t function; /* in the digest */
    uint32_t line;     /* where it is declared; 0 if that is unknown */
    pgo_str label;     /* its name for a person, without any path */
    pgo_str file;      /* empty if it is unknown */
} pgo_sheet_row;

typedef struct pgo_sheet {
    const pgo_render_options *options;
    const pgo_subject *subject, *baseline;
    pgo_digest digest;
    pgo_origins origins;
    uint32_t *ranking;           /* see pgo_digest_rank */
    PGO_VEC(pgo_sheet_row) rows; /* in that order */
    uint32_t *row_of;            /* for each function: its row, or PGO_DIGEST_NONE */
    double folded_weight;        /* a page draws only the nodes that are heavier */
    pgo_arena arena;
} pgo_sheet;

/* Free the sheet whether or not this succeeds. */
bool pgo_sheet_build(pgo_sheet *sheet, const pgo_subject *subject, const pgo_subject *baseline,
                     const pgo_render_options *options, pgo_error *err);
void pgo_sheet_free(pgo_sheet *sheet);

static inline const pgo_digest_function *pgo_sheet_function(const pgo_sheet *sheet,
                                                            const pgo_sheet_row *row)
{
    return &sheet->digest.functions.items[row->function];
}

/* Names lie all over memory, so a walk of the rows fetches them early. */
static inline void pgo_sheet_look_ahead(const pgo_sheet *sheet, size_t row)
{
    enum { AHEAD = 8 };
    if (row + AHEAD < sheet->rows.count)
        pgo_prefetch_item(pgo_sheet_function(sheet, &sheet->rows.items[row + AHEAD])->name.data);
}

static inline bool pgo_sheet_draws(const pgo_sheet *sheet, const pgo_digest_node *node)
{
    return pgo_digest_weight(&sheet->digest, node->total) > sheet->folded_weight;
}

/* The formats. Failures go to out->err. */
void pgo_put_page(pgo_buffer *out, const pgo_sheet *sheet);
void pgo_put_pprof(pgo_buffer *out, const pgo_sheet *sheet);
void pgo_put_folded(pgo_buffer *out, const pgo_sheet *sheet);
void pgo_put_csv(pgo_buffer *out, const pgo_sheet *sheet);
void pgo_put_sheet_json(pgo_buffer *out, const pgo_sheet *sheet);

#endif
