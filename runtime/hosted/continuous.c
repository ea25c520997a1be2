#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "continuous.h"
#include "counter_copy.h"
#include "defaults.h"
#include "fold.h"
#include "gap.h"
#include "os.h"
#include "pages.h"
#include "slots.h"

/* No descriptor is kept, because daemons close them all, and the path is absolute, because they
 * change directory. */
static struct {
    bool is_mapped, pooled;
    ino_t inode;
    int64_t *biases[PGO_RT_BITMAP + 1]; /* of each part that is not mapped in place */
    uint8_t *earlier_counts;            /* what the slot held when this process took it */
} state;
PGO_RT_LARGE char pgo_rt_mapped_path[PATH_MAX];

bool pgo_rt_is_mapped(void)
{
    return state.is_mapped;
}

static size_t page_size(void)
{
    return getauxval(AT_PAGESZ);
}

/* ---- Mapping the counters -------------------------------------------------------------------- */

/* Gives the part whole pages to itself or, failing that, notes the bias that its code adds. */
static int prepare_part(pgo_rt_module *m, unsigned part)
{
    /* Through a volatile, or the compiler takes two declarations for two addresses. */
    int64_t *volatile bias =
        part == PGO_RT_COUNTERS ? &__llvm_profile_counter_bias : &__llvm_profile_bitmap_bias;
    int error = pgo_rt_clear_pages(m, part, page_size());
    if (error != PGO_RT_UNALIGNED || bias == &pgo_rt_no_bias)
        return error;
    state.biases[part] = bias;
    return 0;
}

static void restore_earlier_counts(void)
{
    const pgo_rt_module *m = pgo_rt_self();
    pgo_rt_module earlier;
    pgo_rt_place_copy(&earlier, m, state.earlier_counts);
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++)
        pgo_rt_copy(m->parts[part].at, earlier.parts[part].at, m->parts[part].size);
}

static void leave_counters(void)
{
}

/* A reset must take away this process's counts and no others, so those are remembered. */
static void note_earlier_counts(const pgo_rt_module *m, const pgo_rt_request *r)
{
    pgo_rt_core.reset_counters = NULL;
    if (!r->has_earlier_counts)
        return;
    pgo_rt_core.reset_counters = leave_counters;
    if (!state.earlier_counts)
        state.earlier_counts = pgo_rt_allocate(pgo_rt_copy_size(m));
    if (!state.earlier_counts)
        return;
    pgo_rt_module earlier;
    pgo_rt_place_copy(&earlier, m, state.earlier_counts);
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++) {
        off_t at = r->at + (off_t)pgo_rt_offset_of(m, r->page, part);
        if (pgo_rt_read_at(r->file.fd, earlier.parts[part].at, m->parts[part].size, at))
            return;
    }
    pgo_rt_core.reset_counters = restore_earlier_counts;
}

static int map_part(pgo_rt_module *m, unsigned part, int fd, uint64_t at)
{
    pgo_rt_span *span = &m->parts[part];
    if (!state.is_mapped) {
        uint8_t *window = pgo_rt_map_file(NULL, span->size, MAP_SHARED, fd, at);
        if (!window)
            return -errno;
        pgo_rt_add_part(m, part, window, span->at);
        if (state.biases[part]) {
            *state.biases[part] = (intptr_t)((uintptr_t)window - (uintptr_t)span->at);
            span->at = window;
            return 0;
        }
        pgo_rt_unmap(window, span->size);
    }
    /* Running functions have loaded the bias, so a second file takes the first one's address. */
    return pgo_rt_map_file(span->at, span->size, MAP_SHARED | MAP_FIXED, fd, at) ? 0 : -errno;
}

static void remember_file(const pgo_rt_request *r)
{
    size_t length = r->path[0] == '/' ? 0 : pgo_rt_working_directory(pgo_rt_mapped_path);
    pgo_rt_text text = pgo_rt_open_text(pgo_rt_mapped_path + length, PATH_MAX - length);
    pgo_rt_add_string(&text, r->path);
    state.inode = r->file.status.st_ino;
    state.pooled = r->pooled;
}

static int map_slot(pgo_rt_module *m, pgo_rt_request *r)
{
    int error = pgo_rt_read_status(&r->file);
    if (error)
        return error;
    remember_file(r);
    note_earlier_counts(m, r);
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP && !error; part++)
        if (m->parts[part].size)
            error = map_part(m, part, r->file.fd, r->at + pgo_rt_offset_of(m, r->page, part));
    if (!error)
        state.is_mapped = true;
    else
        pgo_rt_core.reset_counters = state.is_mapped ? leave_counters : NULL;
    return error;
}

int pgo_rt_map_counters(const pgo_rt_settings *settings, char path[PATH_MAX])
{
    pgo_rt_module *m = pgo_rt_self(), zeroed;
    if (!m->format)
        return PGO_RT_MISMATCH;
    if (!m->parts[PGO_RT_COUNTERS].size)
        return 0;
    int error = 0;
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP && !error; part++)
        if (!state.is_mapped)
            error = prepare_part(m, part);
    if (!error)
        error = pgo_rt_open_copy(&zeroed, m);
    if (error)
        return error;
    pgo_rt_request request = {settings, &zeroed, page_size(), PGO_RT_NO_VALUES, path};
    error = pgo_rt_save(&request);
    if (!error && !request.file.is_stream)
        error = map_slot(m, &request);
    pgo_rt_close_file(&request.file);
    pgo_rt_close_copy(&zeroed);
    return error;
}

void pgo_rt_share_slot(void)
{
    pgo_rt_core.reset_counters = leave_counters;
}

void pgo_rt_unmap_windows(void)
{
    const pgo_rt_module *m = pgo_rt_self();
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++) {
        if (!state.biases[part] || !*state.biases[part])
            continue;
        *state.biases[part] = 0;
        pgo_rt_unmap(m->parts[part].at, m->parts[part].size);
    }
}

bool pgo_rt_has_windows(void)
{
    return state.is_mapped && (state.biases[PGO_RT_COUNTERS] || state.biases[PGO_RT_BITMAP]);
}

/* ---- Adding the values ----------------------------------------------------------------------- */

/* Gives the last profile of the file, at `start`, a new tail: its names and all that follows them.
 *
 * Other processes may be counting in the file, so it cannot be replaced. But the header says how
 * much padding comes before the names, and one word can be changed at a stroke. The new tail is
 * appended in a gap and switched to; then it is copied home, switched back to, and the file
 * is cut. At each step the file is a valid profile, with either the old values or the new. */
static int replace_tail(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_stored *stored,
                        off_t start, const pgo_rt_draft *tail)
{
    size_t size = tail->sink.size;
    size_t word = m->format->bitmap_size_at ? PGO_RT_AFTER_BITMAP : PGO_RT_AFTER_COUNTERS;
    off_t word_at = start + 8 * (off_t)word;
    off_t home = start + (stored->parts[PGO_RT_NAMES] - stored->start), end = home + (off_t)size;
    uint64_t padding = ((const pgo_rt_u64 *)stored->start)[word];

    off_t away;
    int error = pgo_rt_append_hidden(file, m, tail, end, &away);
    if (error)
        return error;
    size_t distance = (size_t)(away - home);
    uint64_t longer_padding = padding + distance;
    error = pgo_rt_write_at(file->fd, &longer_padding, 8, word_at);
    if (error)
        return error;

    /* The values are in. If the rest fails, the file is merely longer than it need be. */
    size_t unchanged = (size_t)(stored->values - stored->parts[PGO_RT_NAMES]);
    error = pgo_rt_write_draft(tail, unchanged, size, file->fd, home);
    if (!error)
        error = pgo_rt_write_gap(file, m, end, distance);
    if (!error)
        error = pgo_rt_write_at(file->fd, &padding, 8, word_at);
    if (!error)
        pgo_rt_resize(file, end);
    return 0;
}

/* With another module's profile in the way, the values go in a new one whose counters are zero. */
static int append_values(pgo_rt_file *file, const pgo_rt_module *m, pgo_rt_draft *draft)
{
    pgo_rt_module zeroed;
    int error = pgo_rt_open_copy(&zeroed, m);
    if (error)
        return error;
    pgo_rt_put_profile(&draft->sink, &zeroed, 0, PGO_RT_FOR_STREAM);
    pgo_rt_gap gap;
    pgo_rt_make_gap(&gap, m, draft->sink.size);
    off_t at = pgo_rt_next_offset(file, page_size());
    error = pgo_rt_append(file, &gap, at, draft, at);
    pgo_rt_close_copy(&zeroed);
    return error;
}

/* Readers sum a file's profiles, so the values may join any of this module's. Only the last of
 * the file has room to grow. */
static int add_values(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_span *contents)
{
    pgo_rt_walk walk = {m, *contents, page_size(), state.pooled};
    pgo_rt_stored last;
    if (!pgo_rt_next_profile(&walk, &last))
        return -EBADMSG;
    while (pgo_rt_next_profile(&walk, &last))
        continue;
    pgo_rt_draft draft;
    pgo_rt_open_draft(&draft, true);
    int error;
    if (walk.met_other) {
        error = append_values(file, m, &draft);
    } else {
        pgo_rt_fold(&draft, m, &last, last.parts[PGO_RT_NAMES]);
        error = replace_tail(file, m, &last, last.start - contents->at, &draft);
    }
    pgo_rt_close_draft(&draft);
    return error;
}

int pgo_rt_flush_values(char path[PATH_MAX])
{
    const pgo_rt_module *m = pgo_rt_self();
    if (!pgo_rt_mark_values(m, PGO_RT_FOR_STREAM))
        return 0;
    pgo_rt_copy(path, pgo_rt_mapped_path, PATH_MAX);
    pgo_rt_file file;
    pgo_rt_init_file(&file, AT_FDCWD, path);
    pgo_rt_span contents = {0};
    int error = pgo_rt_lock(&file);
    if (!error && file.status.st_ino != state.inode)
        error = -ENOENT;
    if (!error)
        error = pgo_rt_load(&file, &contents);
    if (!error)
        error = add_values(&file, m, &contents);
    if (!error)
        pgo_rt_forget_written_values(m);
    pgo_rt_unmap(contents.at, contents.size);
    pgo_rt_unlock(&file);
    return error;
}
