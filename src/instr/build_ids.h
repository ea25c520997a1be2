/* The list of build ids, which raw and indexed profiles encode alike: each is a 64-bit length and
 * that many bytes. */
#ifndef PGO_INSTR_BUILD_IDS_H
#define PGO_INSTR_BUILD_IDS_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "instr/model.h"

/* Appends copies of all the ids in `section`. */
bool pgo_read_build_ids(pgo_cursor *section, bool padded, pgo_arena *arena, pgo_strs *ids);

/* The size of the list, then the padded list. */
void pgo_put_build_ids(pgo_buffer *out, const pgo_strs *ids);

#endif
