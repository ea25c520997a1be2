/* In a raw file a *gap* is a profile without functions, whose header claims the bytes that follow
 * as padding. Readers skip those, whatever they hold.
 *
 * That makes a large change atomic. A kill may cut a long write short, but not the write of one
 * header. So a writer fills space that a gap hides, and then changes one header to show it. */
#ifndef PGO_RT_GAP_H
#define PGO_RT_GAP_H

#include "../core/module.h"
#include "file.h"

#pragma GCC visibility push(hidden)

/* The header of a gap that takes up `size` bytes. */
void pgo_rt_make_gap(pgo_rt_gap *gap, const pgo_rt_module *m, size_t size);

/* Writes that header at `at`. */
int pgo_rt_write_gap(const pgo_rt_file *file, const pgo_rt_module *m, off_t at, size_t size);

/* Appends a gap that hides the draft, and sets `*at` to the draft's offset. That lies beyond
 * `clear_of`, with room for a header between the two. After a failure the file is as it was. */
int pgo_rt_append_hidden(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_draft *draft,
                         off_t clear_of, off_t *at);

/* The first byte from `at` on that is neither zero nor in a gap of this module's, or `end`. */
uint8_t *pgo_rt_skip_gaps(const pgo_rt_module *m, uint8_t *at, const uint8_t *end);

#pragma GCC visibility pop

#endif
