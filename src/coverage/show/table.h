/* The tables of `llvm-cov report`: totals by file or by function, as text. */
#ifndef PGO_COVERAGE_SHOW_TABLE_H
#define PGO_COVERAGE_SHOW_TABLE_H

#include "coverage/model.h"

typedef struct pgo_cov_row {
    pgo_str name;
    pgo_cov_totals totals;
} pgo_cov_row;

typedef struct pgo_cov_table {
    bool shows[PGO_COV_UNITS];
    bool has_colors;
    size_t name_width; /* starts at 0; no table is narrower than an earlier one */
} pgo_cov_table;

/* A row for each file, named by what follows the directory that all of them share. Owned. */
pgo_cov_row *pgo_cov_file_rows(const pgo_cov_files *files, pgo_failure *err);

/* Files without functions follow the others if `lists_empty`, and are otherwise left out. */
void pgo_cov_put_file_table(pgo_buffer *out, pgo_cov_table *table, const pgo_cov_row *rows,
                            size_t count, pgo_str total_label, bool lists_empty);

void pgo_cov_put_function_table(pgo_buffer *out, pgo_cov_table *table, pgo_str path,
                                const pgo_cov_row *rows, size_t count);

static inline bool pgo_cov_row_is_empty(const pgo_cov_row *row)
{
    return row->totals.of[PGO_COV_FUNCTIONS].total == 0;
}

#endif
