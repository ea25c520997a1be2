#include <fcntl.h>

#include "compact.h"
#include "gap.h"
#include "os.h"
#include "pool.h"
#include "save.h"
#include "slots.h"

enum { MAX_RETRIES = 100000, MAX_PID = 1 << 22 };

static bool is_empty(const pgo_rt_module *m)
{
    return !m->parts[PGO_RT_COUNTERS].size;
}

/* The first words of a file, up to the number of counters. Zeros where it is shorter. */
typedef uint64_t file_head[PGO_RT_COUNTER_COUNT + 1];

static void read_head(const pgo_rt_file *file, file_head head)
{
    pgo_rt_fill(head, sizeof(file_head), 0);
    pgo_rt_read_at(file->fd, head, sizeof(file_head), 0);
}

/* ---- Sequences ------------------------------------------------------------------------------- */

typedef enum { PUBLISH, APPEND, SET_ASIDE } treatment;

static treatment treatment_of(const pgo_rt_file *file, bool *compact)
{
    if (file->fd < 0 || file->is_stream)
        return PUBLISH;
    if (!file->status.st_size)
        return *compact ? PUBLISH : APPEND;
    file_head head;
    read_head(file, head);
    if (*compact && head[PGO_RT_MAGIC_WORD] == PGO_RT_RUN_MAGIC)
        return APPEND;
    if (*compact && head[PGO_RT_MAGIC_WORD] == PGO_RT_GAP_MAGIC)
        return APPEND;
    if (head[PGO_RT_MAGIC_WORD] != PGO_RT_MAGIC)
        return SET_ASIDE;
    /* Raw already, as compiler-rt in a child or a library makes it. */
    *compact = false;
    /* The version and kind of an empty module may be guesses, and the first profile of a file
     * speaks for all. So an empty one gives way to any other. */
    bool is_lone_header = !head[PGO_RT_COUNTER_COUNT] && file->status.st_size <= 256;
    return is_lone_header ? PUBLISH : APPEND;
}

/* An append of more than a page begins with zeros, which readers skip only after a profile. */
static int begin_file(const pgo_rt_file *file, const pgo_rt_module *m, size_t size)
{
    if (file->status.st_size || size <= PGO_RT_SMALLEST_PAGE)
        return 0;
    int error = pgo_rt_write_gap(file, m, 0, m->format->header_size);
    if (error)
        pgo_rt_resize(file, 0);
    return error;
}

/* Drafts the run, and then makes it the whole file or appends it. A file that cannot be replaced is
 * emptied and appended to instead: what it held was not worth keeping. */
static int add_to_sequence(pgo_rt_request *r, bool compact)
{
    const pgo_rt_module *m = r->module;
    pgo_rt_file *file = &r->file;
    treatment how = treatment_of(file, &compact);
    if (how == SET_ASIDE)
        return pgo_rt_set_aside(file);
    if (how == APPEND && file->status.st_size && is_empty(m))
        return 0;

    pgo_rt_draft draft;
    pgo_rt_gap gap;
    pgo_rt_open_draft(&draft, !compact);
    int error;
    if (compact) {
        error = pgo_rt_draft_run(&draft, &gap, m, file);
    } else {
        error = pgo_rt_put_profile(&draft.sink, m, r->page, r->mark);
        pgo_rt_make_gap(&gap, m, draft.sink.size);
    }
    r->at = 0;
    if (!error && how == PUBLISH) {
        error = pgo_rt_publish(file, &draft);
        if (error == PGO_RT_IRREPLACEABLE) {
            how = APPEND;
            error = pgo_rt_resize(file, 0);
            file->status.st_size = 0;
        }
    }
    if (!error && how == APPEND && !compact)
        error = begin_file(file, m, draft.sink.size);
    if (!error && how == APPEND) {
        r->at = pgo_rt_next_offset(file, r->page ? r->page : 8);
        error = pgo_rt_append(file, &gap, r->at, &draft, r->at);
    }
    pgo_rt_close_draft(&draft);
    return error;
}

/* Emptying a file is cheaper than replacing it, and keeps all that was set on it. But a process
 * that has it mapped would die of SIGBUS, and another name for it may be someone's copy. */
static bool can_be_emptied(const pgo_rt_file *file)
{
    if (file->status.st_nlink > 1)
        return false;
    if (file->status.st_size <= PGO_RT_SMALLEST_PAGE)
        return true;
    file_head head;
    read_head(file, head);
    return head[PGO_RT_MAGIC_WORD] != PGO_RT_MAGIC || !head[PGO_RT_BEFORE_COUNTERS];
}

static int empty_file(pgo_rt_file *file)
{
    int error = pgo_rt_lock(file);
    if (error || !file->status.st_size)
        return error;
    if (!can_be_emptied(file)) {
        pgo_rt_draft nothing;
        pgo_rt_open_draft(&nothing, false);
        error = pgo_rt_publish(file, &nothing);
        if (error != PGO_RT_IRREPLACEABLE)
            return error;
    }
    return pgo_rt_resize(file, 0);
}

int pgo_rt_begin_run(char path[PATH_MAX], bool pooled)
{
    struct stat status;
    if (pooled || pgo_rt_stat(AT_FDCWD, path, &status, 0)) {
        pgo_rt_make_directories(path); /* programs put files of their own there */
        return 0;
    }
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return 0;
    pgo_rt_file file;
    int error = pgo_rt_open_file(&file, path);
    if (!error) {
        for (int left = MAX_RETRIES; (error = empty_file(&file)) == PGO_RT_RETRY && left; left--)
            pgo_rt_unlock(&file);
    }
    pgo_rt_close_file(&file);
    return error;
}

/* ---- Choosing how to add to a file ----------------------------------------------------------- */

/* Takes a free slot, or else adds one. */
static int take_slot(pgo_rt_request *r, const pgo_rt_span *contents)
{
    pgo_rt_walk walk = {r->module, *contents, r->page, r->pooled};
    if (!(r->module->version & PGO_RT_TEMPORAL))
        r->has_earlier_counts = pgo_rt_find_free_slot(&r->file, &walk, &r->at);
    if (r->has_earlier_counts)
        return 0;
    if (r->pooled && walk.met_other)
        return pgo_rt_set_aside(&r->file);
    int error = add_to_sequence(r, false);
    if (error)
        return error;
    /* A claim fails only if a process that maps a pool of this inode outlived its truncation. */
    pgo_rt_claim_slot(&r->file, &walk, r->at);
    return 0;
}

/* Each of the three kinds of pool: slots to count in, one raw sum, or a list of compact runs. */
static int add_to_contents(pgo_rt_request *r, bool compact, const pgo_rt_span *contents)
{
    if (r->page)
        return take_slot(r, contents);
    if (!compact)
        return pgo_rt_add_to_pool(&r->file, r->module, contents);
    if (!pgo_rt_ends_with_whole_entry(contents->at, contents->size))
        return pgo_rt_set_aside(&r->file);
    return add_to_sequence(r, true);
}

int pgo_rt_update(pgo_rt_request *r, bool compact)
{
    int error = pgo_rt_lock(&r->file);
    if (error)
        return error;
    if (r->file.is_stream)
        return r->page ? 0 : add_to_sequence(r, false);
    bool joins_pool = r->pooled && r->file.status.st_size;
    if (joins_pool && r->module->version & PGO_RT_TEMPORAL)
        return PGO_RT_KEEP_APART;
    if (!joins_pool && !r->page)
        return add_to_sequence(r, compact);

    pgo_rt_span contents;
    error = pgo_rt_load(&r->file, &contents);
    if (!error)
        error = add_to_contents(r, compact, &contents);
    pgo_rt_unmap(contents.at, contents.size);
    return error;
}

/* ---- Choosing the file ----------------------------------------------------------------------- */

static int save_by_name(pgo_rt_request *r, const char *directory, uint64_t outside_pool)
{
    bool compact = r->settings->compact && !r->page;
    pgo_rt_style style = compact ? PGO_RT_COMPACT : PGO_RT_RAW;
    if (r->page)
        style = PGO_RT_CONTINUOUS;
    pgo_rt_close_file(&r->file);
    int error = pgo_rt_expand(&r->settings->pattern, directory, style, outside_pool, r->path);
    if (!error)
        error = pgo_rt_open_file(&r->file, r->path);
    if (error)
        return error;
    /* Each retry means that another process has written, unless the file system is very odd. */
    for (int left = MAX_RETRIES; (error = pgo_rt_update(r, compact)) == PGO_RT_RETRY && left;
         left--)
        pgo_rt_unlock(&r->file);
    return error;
}

static int save_in(pgo_rt_request *r, const char *directory)
{
    r->pooled = r->settings->pattern.pool_size;
    int error = save_by_name(r, directory, 0);
    /* Another user's pool is closed to us, so this user gets one too. */
    if (error == -EACCES && r->pooled && r->file.exists)
        error = save_by_name(r, directory, (uint64_t)MAX_PID + pgo_rt_user());
    if (error != PGO_RT_KEEP_APART)
        return error;
    r->pooled = false;
    error = save_by_name(r, directory, pgo_rt_pid());
    if (!error)
        pgo_rt_say("Note: Temporal profiles do not support profile merging at runtime. "
                   "This run is in @",
                   r->path, NULL);
    return error;
}

int pgo_rt_save(pgo_rt_request *r)
{
    const pgo_rt_settings *settings = r->settings;
    pgo_rt_init_file(&r->file, -1, NULL);
    r->pooled = settings->pattern.pool_size;
    if (settings->object)
        return settings->save_to_object(r);
    if (r->pooled && is_empty(r->module))
        return 0;
    const char *directory = pgo_rt_directory_left(&settings->pattern, r->path);
    int error = save_in(r, directory);
    /* A server that has changed its user may be able to write only where it has gone to. */
    if (directory && (error == -EACCES || error == -EROFS || error == -ENAMETOOLONG))
        error = save_in(r, NULL);
    return error;
}
