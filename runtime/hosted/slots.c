#include <fcntl.h>

#include "gap.h"
#include "os.h"
#include "slots.h"

size_t pgo_rt_offset_of(const pgo_rt_module *m, size_t page, unsigned part)
{
    uint64_t header[PGO_RT_WORDS];
    pgo_rt_plan(m, page, header);
    uint64_t at = m->format->header_size + header[PGO_RT_IDS_SIZE] +
                  m->records * m->format->record_size + header[PGO_RT_BEFORE_COUNTERS];
    if (part == PGO_RT_BITMAP)
        at += m->parts[PGO_RT_COUNTERS].size + header[PGO_RT_AFTER_COUNTERS];
    return (size_t)at;
}

bool pgo_rt_next_profile(pgo_rt_walk *walk, pgo_rt_stored *stored)
{
    uint8_t *first = walk->contents.at, *end = first + walk->contents.size;
    while (walk->at < walk->contents.size) {
        uint8_t *start = pgo_rt_skip_gaps(walk->module, first + walk->at, end);
        if (start == end)
            break;
        pgo_rt_stored found;
        if (pgo_rt_open_stored(&found, walk->module, start, (size_t)(end - start))) {
            pgo_rt_copy(stored, &found, sizeof found);
            walk->at = (size_t)(found.end - first);
            walk->met_other = false;
            return true;
        }
        /* Another module's profile, or damage. Its end is unknown, but a slot begins on a page. */
        walk->met_other = true;
        if (walk->pooled)
            break;
        walk->at = (size_t)(start - first) + 1;
        walk->at += pgo_rt_padding(walk->at, walk->page);
    }
    return false;
}

/* A profile that was written at exit has its counters elsewhere, and cannot be mapped. */
static bool is_slot(const pgo_rt_walk *walk, const pgo_rt_stored *stored)
{
    if (pgo_rt_padding((size_t)(stored->start - walk->contents.at), walk->page))
        return false;
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++) {
        size_t offset = pgo_rt_offset_of(walk->module, walk->page, part);
        if (walk->module->parts[part].size && stored->parts[part] != stored->start + offset)
            return false;
    }
    return true;
}

/* A file system without locks grants every claim. */
static int claim_by_lock(const pgo_rt_file *file, off_t at)
{
    int error = pgo_rt_lock_range(file, PGO_RT_LOCKED_BYTES + at, 1, F_WRLCK);
    return error == -EAGAIN ? PGO_RT_BUSY : 0;
}

static int claim_by_pid(const pgo_rt_file *file, const pgo_rt_walk *walk, off_t at)
{
    uint32_t owner, self = pgo_rt_pid();
    at += (off_t)(pgo_rt_offset_of(walk->module, walk->page, PGO_RT_COUNTERS) - sizeof owner);
    int error = pgo_rt_read_at(file->fd, &owner, sizeof owner, at);
    if (error)
        return error;
    /* Our own number was left by a library since closed, or by the program before an exec. */
    bool is_anothers = owner && owner != self;
    if (is_anothers && PGO_RT_CALL(getpgid, (long)owner) != -ESRCH)
        return PGO_RT_BUSY; /* that process lives */
    return pgo_rt_write_at(file->fd, &self, sizeof self, at);
}

int pgo_rt_claim_slot(const pgo_rt_file *file, const pgo_rt_walk *walk, off_t at)
{
    if (walk->pooled && file->name)
        return claim_by_lock(file, at);
    return claim_by_pid(file, walk, at);
}

bool pgo_rt_find_free_slot(const pgo_rt_file *file, pgo_rt_walk *walk, off_t *at)
{
    pgo_rt_stored stored;
    while (pgo_rt_next_profile(walk, &stored)) {
        *at = stored.start - walk->contents.at;
        if (is_slot(walk, &stored) && !pgo_rt_claim_slot(file, walk, *at))
            return true;
    }
    return false;
}
