#include "pool.h"

#include "fold.h"
#include "gap.h"
#include "os.h"

/* Replaces the contents of a file that cannot be given a new inode, so that a kill at any moment
 * leaves either the old profile or the new one. Each switch is one write of a header, which a kill
 * cannot divide:
 *
 *     old | gap holding new     appended
 *     gap | new                 the first header now skips all before the new profile
 *     new | gap                 copied home under that header, which is then overwritten
 *     new                       cut */
static int rewrite_in_place(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_draft *draft)
{
    pgo_rt_gap gap;
    size_t size = draft->sink.size;
    off_t gap_at = pgo_rt_next_offset(file, 8);
    off_t away = (gap_at > (off_t)size ? gap_at : (off_t)size) + (off_t)sizeof gap.bytes;
    pgo_rt_make_gap(&gap, m, (size_t)(away - gap_at) + size);
    int error = pgo_rt_append(file, &gap, gap_at, draft, away);
    if (error)
        return error;
    pgo_rt_make_gap(&gap, m, (size_t)away);
    error = pgo_rt_write_at(file->fd, gap.bytes, gap.size, 0);
    if (error)
        return error;

    /* The run is in. If the rest fails, the file is merely longer than it need be. */
    error = pgo_rt_write_draft(draft, gap.size, size, file->fd, 0);
    if (!error)
        error = pgo_rt_write_at(file->fd, gap.bytes, gap.size, (off_t)size);
    if (!error)
        error = pgo_rt_write_draft(draft, 0, gap.size, file->fd, 0);
    if (!error)
        pgo_rt_resize(file, (off_t)size);
    return 0;
}

/* The sums are made in a private copy of the file: the program's own counts stay as they are. */
static void draft_sum(pgo_rt_draft *draft, const pgo_rt_module *m, const pgo_rt_stored *stored)
{
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++)
        pgo_rt_add_part(m, part, stored->parts[part], m->parts[part].at);
    /* Until it is written to, a private page shows changes to the file. The draft borrows large
     * pieces only, so this copies the header, which a rewrite in place changes. */
    pgo_rt_put(&draft->sink, stored->start, m->format->header_size);
    pgo_rt_fold(draft, m, stored, stored->start + m->format->header_size);
}

int pgo_rt_add_to_pool(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_span *contents)
{
    uint8_t *end = contents->at + contents->size;
    uint8_t *start = pgo_rt_skip_gaps(m, contents->at, end);
    bool has_profile = start < end; /* not if the only writer so far was killed */
    pgo_rt_stored stored;
    if (has_profile) {
        if (!pgo_rt_open_stored(&stored, m, start, (size_t)(end - start)))
            return pgo_rt_set_aside(file);
        if (pgo_rt_skip_gaps(m, stored.end, end) < end)
            return pgo_rt_set_aside(file);
    }
    pgo_rt_draft draft;
    /* A profile that a killed rewrite left further on may lie where the sum is to go. */
    pgo_rt_open_draft(&draft, start == contents->at);
    if (has_profile)
        draft_sum(&draft, m, &stored);
    else
        pgo_rt_put_profile(&draft.sink, m, 0, PGO_RT_FOR_STREAM);
    int error = draft.sink.status;
    if (!error)
        error = pgo_rt_publish(file, &draft);
    if (error == PGO_RT_IRREPLACEABLE)
        error = rewrite_in_place(file, m, &draft);
    pgo_rt_close_draft(&draft);
    return error;
}
