#include "pool.h"

#include "fold.h"
#include "gap.h"
#include "os.h"

/* Replaces the contents of a file that cannot be given a new inode. Readers see the old profile
 * until step 2 and the new one from then on, and steps 2 and 4 are each one write of a header:
 *
 *     1.  old | gap(new)          append the new profile, hidden
 *     2.  gap(old)      | new     hide all before it
 *     3.  gap(new, gap) | new     copy all but its header to the start, and begin a gap after it
 *     4.  new | gap(new)          write its header, which shows this copy and hides the other
 *     5.  new                     cut the file */
static int rewrite_in_place(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_draft *draft)
{
    size_t size = draft->sink.size, header_size = m->format->header_size;
    off_t away;
    int error = pgo_rt_append_hidden(file, m, draft, (off_t)size, &away);
    if (!error)
        error = pgo_rt_write_gap(file, m, 0, (size_t)away);
    if (error)
        return error;

    /* The run is in. If the rest fails, the file is merely longer than it need be. */
    error = pgo_rt_write_draft(draft, header_size, size, file->fd, 0);
    if (!error)
        error = pgo_rt_write_gap(file, m, (off_t)size, (size_t)away);
    if (!error)
        error = pgo_rt_write_draft(draft, 0, header_size, file->fd, 0);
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
    /* Killed writers may have left gaps on either side of the profile, or only gaps. */
    uint8_t *end = contents->at + contents->size;
    uint8_t *start = pgo_rt_skip_gaps(m, contents->at, end);
    bool has_profile = start < end;
    pgo_rt_stored stored;
    if (has_profile) {
        if (!pgo_rt_open_stored(&stored, m, start, (size_t)(end - start)))
            return pgo_rt_set_aside(file);
        if (pgo_rt_skip_gaps(m, stored.end, end) < end)
            return pgo_rt_set_aside(file);
    }

    /* Borrowed pages show changes to the file. A rewrite gives a profile at the start the bytes
     * that it has already, but may run over one that lies further on. */
    bool may_borrow = start == contents->at;
    pgo_rt_draft draft;
    pgo_rt_open_draft(&draft, may_borrow);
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
