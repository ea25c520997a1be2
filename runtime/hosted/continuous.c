#include <fcntl.h>
#include <sys/mman.h>

#include "counter_copy.h"
#include "fold.h"
#include "continuous.h"
#include "os.h"

#if defined(__x86_64__) || defined(__i386__)
#define LARGEST_PAGE "4096"
#else
#define LARGEST_PAGE "65536"
#endif

/* An empty piece of a section aligns the section's start and, if it is linked last, its end.
 * R keeps it through --gc-sections. */
#define PAGE_ALIGNED_PIECE(section)                                                                \
    __asm__(".pushsection " section ",\"awR\",%progbits\n.balign " LARGEST_PAGE "\n.popsection")
PAGE_ALIGNED_PIECE("__llvm_prf_cnts");
PAGE_ALIGNED_PIECE("__llvm_prf_bits");

extern int64_t __llvm_profile_counter_bias PGO_RT_WEAK, __llvm_profile_bitmap_bias PGO_RT_WEAK;

/* No descriptor is kept, because daemons close them all, and the path is absolute, because they
 * change directory. */
static struct {
    bool is_live, pooled;
    char *path;
    ino_t inode;
    off_t at;
    int64_t *biases[PGO_RT_BITMAP + 1]; /* of each part that is not mapped in place */
} live;

bool pgo_rt_is_live(void)
{
    return live.is_live;
}

/* Whether the part has whole pages to itself or, failing that, code that adds a bias. */
static bool can_move(const pgo_rt_module *m, unsigned part, size_t page, int64_t *bias)
{
    pgo_rt_span sections[PGO_RT_PARTS];
    pgo_rt_find_sections(sections);
    if (!m->parts[part].size ||
        !(((uintptr_t)sections[part].at | sections[part].size) & (page - 1)))
        return true;
    live.biases[part] = bias;
    return bias;
}

static int map_part(pgo_rt_module *m, unsigned part, int fd, uint64_t at)
{
    pgo_rt_span *span = &m->parts[part];
    if (!live.is_live) {
        uint8_t *window = pgo_rt_map_file(NULL, span->size, MAP_SHARED, fd, at);
        if (!window)
            return -errno;
        pgo_rt_add_part(m, part, window, span->at);
        if (live.biases[part]) {
            *live.biases[part] = (intptr_t)((uintptr_t)window - (uintptr_t)span->at);
            span->at = window;
            return 0;
        }
        pgo_rt_unmap(window, span->size);
    }
    /* Running functions have loaded the bias, so a second file takes the first one's address. */
    return pgo_rt_map_file(span->at, span->size, MAP_SHARED | MAP_FIXED, fd, at) ? 0 : -errno;
}

static int remember(pgo_rt_request *r)
{
    int error = pgo_rt_read_status(&r->file);
    if (error)
        return error;
    if (!live.path && !(live.path = pgo_rt_map(PATH_MAX)))
        return -ENOMEM;
    int length = r->path[0] == '/' ? 0 : PGO_RT_CALL(getcwd, live.path, (size_t)PATH_MAX - 1);
    if (length > 0)
        live.path[length - 1] = '/';
    else
        length = 0;
    pgo_rt_text text = pgo_rt_open_text(live.path + length, (size_t)(PATH_MAX - length));
    pgo_rt_add_string(&text, r->path);
    live.inode = r->file.status.st_ino;
    live.at = r->at;
    live.pooled = pgo_rt_core.shared = r->pooled;
    return 0;
}

static int attach(pgo_rt_module *m, pgo_rt_request *r)
{
    int error = remember(r);
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP && !error; part++)
        if (m->parts[part].size)
            error = map_part(m, part, r->file.fd, r->at + pgo_rt_offset_of(m, r->page, part));
    live.is_live |= !error;
    pgo_rt_core.shared &= live.is_live;
    return error;
}

int pgo_rt_go_live(const pgo_rt_settings *settings, char path[PATH_MAX])
{
    pgo_rt_module *m = pgo_rt_self(), blank;
    size_t page = (size_t)getpagesize();
    if (!can_move(m, PGO_RT_COUNTERS, page, &__llvm_profile_counter_bias) ||
        !can_move(m, PGO_RT_BITMAP, page, &__llvm_profile_bitmap_bias))
        return PGO_RT_UNALIGNED;
    if (!m->parts[PGO_RT_COUNTERS].size)
        return 0;
    int error = pgo_rt_open_blank(&blank, m);
    if (error)
        return error;
    pgo_rt_request request = {settings, &blank, page, PGO_RT_NO_VALUES, path};
    error = pgo_rt_save(&request);
    if (!error && !request.file.is_stream)
        error = attach(m, &request);
    pgo_rt_close_file(&request.file);
    pgo_rt_close_blank(&blank);
    return error;
}

/* Gives the last profile of the file a new tail: its names and all that follows them.
 *
 * Other processes may be counting in the file, so it cannot be replaced. But the header says how
 * much padding comes before the names, and one word can be changed at a stroke. The new tail is
 * appended under a cover and switched to; then it is copied home, switched back to, and the file
 * is cut. At each step the file is a valid profile, with either the old values or the new. */
static int replace_tail(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_stored *stored,
                        const pgo_rt_draft *tail)
{
    size_t size = tail->sink.size;
    size_t word = m->format->bitmap_size_at ? PGO_RT_AFTER_BITMAP : PGO_RT_AFTER_COUNTERS;
    off_t word_at = live.at + 8 * (off_t)word;
    off_t home = live.at + (stored->parts[PGO_RT_NAMES] - stored->start), end = home + (off_t)size;
    off_t cover_at = pgo_rt_next_offset(file, 8);
    pgo_rt_cover cover;
    off_t away = (cover_at > end ? cover_at : end) + (off_t)sizeof cover.bytes;
    uint64_t padding = ((const pgo_rt_u64 *)stored->start)[word];
    uint64_t longer = padding + (uint64_t)(away - home);

    pgo_rt_make_cover(&cover, m, (size_t)(away - cover_at) + size);
    int error = pgo_rt_append(file, &cover, cover_at, tail, away);
    if (error || (error = pgo_rt_write_at(file->fd, &longer, 8, word_at)))
        return error;
    /* The values are in. If the rest fails, the file is merely longer than it need be. */
    pgo_rt_make_cover(&cover, m, (size_t)(away - home));
    size_t unchanged = (size_t)(stored->values - stored->parts[PGO_RT_NAMES]);
    if (!pgo_rt_write_draft(tail, unchanged, size, file->fd, home) &&
        !pgo_rt_write_at(file->fd, cover.bytes, cover.size, end) &&
        !pgo_rt_write_at(file->fd, &padding, 8, word_at))
        pgo_rt_resize(file, end);
    return 0;
}

/* With another module's profile in the way, the values go at the end, beside blank counters. */
static int append_values(pgo_rt_file *file, const pgo_rt_module *m, pgo_rt_draft *draft)
{
    pgo_rt_module blank;
    int error = pgo_rt_open_blank(&blank, m);
    if (error)
        return error;
    pgo_rt_put_profile(&draft->sink, &blank, 0, PGO_RT_FOR_STREAM);
    pgo_rt_cover cover;
    pgo_rt_make_cover(&cover, m, draft->sink.size);
    off_t at = pgo_rt_next_offset(file, 8);
    error = pgo_rt_append(file, &cover, at, draft, at);
    pgo_rt_close_blank(&blank);
    return error;
}

static int add_values(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_span *contents)
{
    pgo_rt_stored stored;
    if (!pgo_rt_open_stored(&stored, m, contents->at, contents->size))
        return -EBADMSG;
    pgo_rt_draft draft;
    pgo_rt_open_draft(&draft, true);
    int error;
    /* Whatever follows the profile of a pool is a cover that a killed process left. */
    if (live.pooled || stored.end == contents->at + contents->size) {
        pgo_rt_fold(&draft, m, &stored, stored.parts[PGO_RT_NAMES]);
        error = replace_tail(file, m, &stored, &draft);
    } else {
        error = append_values(file, m, &draft);
    }
    pgo_rt_close_draft(&draft);
    return error;
}

int pgo_rt_flush_live(char path[PATH_MAX])
{
    const pgo_rt_module *m = pgo_rt_self();
    if (!pgo_rt_take_census(m, PGO_RT_FOR_STREAM))
        return 0;
    pgo_rt_copy(path, live.path, PATH_MAX);
    pgo_rt_file file;
    pgo_rt_init_file(&file, AT_FDCWD, path);
    pgo_rt_span contents = {0};
    int error = pgo_rt_hold(&file);
    if (!error)
        error = file.status.st_ino == live.inode && file.status.st_size > live.at
                    ? pgo_rt_load(&file, live.at, &contents)
                    : -ENOENT;
    if (!error)
        error = add_values(&file, m, &contents);
    if (!error)
        pgo_rt_clear_values(m);
    pgo_rt_unmap(contents.at, contents.size);
    pgo_rt_release(&file);
    return error;
}
