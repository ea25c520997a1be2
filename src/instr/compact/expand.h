/* Turning compact runs back into the raw profiles that they stand for, one entry at a time.
 *
 *     pgo_compact_expander expander = {.runs = &source};
 *     while (pgo_compact_expand_next(&expander, &out))
 *         continue;
 *     pgo_compact_expander_free(&expander);
 */
#ifndef PGO_INSTR_COMPACT_EXPAND_H
#define PGO_INSTR_COMPACT_EXPAND_H

#include "base/buffer.h"
#include "instr/compact/run.h"

typedef struct pgo_compact_expander {
    pgo_source *runs;
    uint64_t offset; /* of the next entry */

    /* The layout of the last entry, which is usually that of the next. */
    char *layout_path;
    pgo_source layout_file;
    pgo_compact_layout layout;
    pgo_compact_run run;
} pgo_compact_expander;

/* Appends one raw profile, padded to a multiple of 8 bytes. False at the end, or on failure. */
bool pgo_compact_expand_next(pgo_compact_expander *expander, pgo_buffer *out);
void pgo_compact_expander_free(pgo_compact_expander *expander);

#endif
