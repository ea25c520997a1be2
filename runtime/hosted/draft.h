/* A draft is the future contents of a file, complete before the file is touched, so that its size
 * is known and it can be written in any order, or again elsewhere.
 *
 * Most of a profile lies in memory already, in a few large sections, and copying those would cost
 * as much as writing them. So a draft is a list of pieces, of two kinds in turn: a stretch of
 * scratch memory, where small things are copied one after another, and a large thing that is
 * *borrowed*: left where it lies. One system call writes them all. */
#ifndef PGO_RT_DRAFT_H
#define PGO_RT_DRAFT_H

#include <sys/types.h>

#include "../core/raw.h"

#pragma GCC visibility push(hidden)

/* Each part of a profile and what comes before it, and the values. */
enum { PGO_RT_MAX_PIECES = 2 * PGO_RT_PARTS + 2 };

typedef struct {
    pgo_rt_sink sink; /* adds to the draft; holds its size, and -ENOMEM */
    bool borrows;     /* otherwise the whole draft is in `scratch` */
    uint8_t *scratch;
    size_t used, capacity; /* of scratch, which moves when it grows */
    size_t last;           /* the piece that is being added to, always one of scratch */
    pgo_rt_span pieces[PGO_RT_MAX_PIECES]; /* `at` is NULL for the next bytes of scratch */
} pgo_rt_draft;

/* One at a time, within a job. */
void pgo_rt_open_draft(pgo_rt_draft *draft, bool borrows);
void pgo_rt_close_draft(pgo_rt_draft *draft);

/* For building in place: room for `size` more bytes, at least 1, or NULL; then how many to keep. */
uint8_t *pgo_rt_reserve(pgo_rt_draft *draft, size_t size);
void pgo_rt_commit(pgo_rt_draft *draft, size_t size);

/* An offset that means wherever the descriptor stands: for pipes and devices. */
#define PGO_RT_STREAM ((off_t)-1)

int pgo_rt_write_at(int fd, const void *bytes, size_t size, off_t at);

/* Writes bytes `from` up to `to` of a draft that begins at offset `at` of the file. */
int pgo_rt_write_draft(const pgo_rt_draft *draft, size_t from, size_t to, int fd, off_t at);

#pragma GCC visibility pop

#endif
