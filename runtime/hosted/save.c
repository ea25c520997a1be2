#include "save.h"

#include "compact.h"
#include "fold.h"
#include "os.h"

enum { MOST_RETRIES = 100000 };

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

void pgo_rt_make_cover(pgo_rt_cover *cover, const pgo_rt_module *m, size_t size)
{
    uint64_t header[PGO_RT_WORDS] = {PGO_RT_MAGIC, m->version};
    header[PGO_RT_BEFORE_COUNTERS] = size - m->format->header_size;
    header[PGO_RT_LAST_KIND] = m->format->value_kinds - 1u;
    uint8_t *next = cover->bytes;
    pgo_rt_sink sink = {pgo_rt_write_to_buffer, &next};
    pgo_rt_put_header(&sink, m->format, header);
    cover->size = sink.size;
}

static bool can_be_mapped(const pgo_rt_request *r, const pgo_rt_stored *stored)
{
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++)
        if (r->module->parts[part].size &&
            stored->parts[part] != stored->start + pgo_rt_offset_of(r->module, r->page, part))
            return false;
    return true;
}

/* The sums are made in a private copy of the file: the program's own counts stay as they are. */
static int add_to_pool(pgo_rt_request *r, const pgo_rt_span *contents)
{
    const pgo_rt_module *m = r->module;
    pgo_rt_stored stored;
    if (!pgo_rt_open_stored(&stored, m, contents->at, contents->size) ||
        !(r->page ? can_be_mapped(r, &stored) : stored.end == contents->at + contents->size))
        return pgo_rt_set_aside(&r->file);
    if (r->page)
        return 0;
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++)
        pgo_rt_add_part(m, part, stored.parts[part], m->parts[part].at);
    pgo_rt_draft draft;
    pgo_rt_open_draft(&draft, true);
    pgo_rt_fold(&draft, m, &stored, stored.start);
    int error = pgo_rt_publish(&r->file, &draft);
    pgo_rt_close_draft(&draft);
    return error;
}

static bool is_empty(const pgo_rt_module *m)
{
    return !m->parts[PGO_RT_COUNTERS].size;
}

typedef enum { REPLACE, APPEND, SET_ASIDE } treatment;

/* The version and kind of an empty module may be guesses, and the first profile of a file speaks
 * for all. So an empty one gives way to any other. */
static treatment treatment_of(const pgo_rt_request *r, bool compact)
{
    const pgo_rt_file *file = &r->file;
    if (!file->status.st_size || file->is_stream ||
        pgo_rt_identity(&file->status) == r->settings->earlier_file)
        return REPLACE;
    uint64_t first[PGO_RT_COUNTER_COUNT + 1] = {0};
    if (PGO_RT_WIDE_CALL(pread64, pread, file->fd, first, sizeof first, (off_t)0) < 8 ||
        first[0] != (compact ? PGO_RT_RUN_MAGIC : PGO_RT_MAGIC))
        return SET_ASIDE;
    bool lone_header = !compact && !first[PGO_RT_COUNTER_COUNT] && file->status.st_size <= 256;
    return lone_header ? REPLACE : APPEND;
}

static int add_to_sequence(pgo_rt_request *r, bool compact)
{
    const pgo_rt_module *m = r->module;
    pgo_rt_file *file = &r->file;
    treatment how = treatment_of(r, compact);
    if (how == SET_ASIDE)
        return pgo_rt_set_aside(file);
    if (how == APPEND && is_empty(m))
        return 0;
    pgo_rt_draft draft;
    pgo_rt_cover cover;
    pgo_rt_open_draft(&draft, !compact);
    int error = compact ? pgo_rt_draft_run(&draft, &cover, m, file)
                        : pgo_rt_put_profile(&draft.sink, m, r->page, r->census);
    if (!error && how == APPEND) {
        if (!compact)
            pgo_rt_make_cover(&cover, m, draft.sink.size);
        r->at = pgo_rt_next_offset(file, r->page ? r->page : 8);
        error = pgo_rt_append(file, &cover, r->at, &draft, r->at);
    } else if (!error) {
        error = pgo_rt_publish(file, &draft);
    }
    pgo_rt_close_draft(&draft);
    return error;
}

int pgo_rt_update(pgo_rt_request *r, bool compact)
{
    int error = pgo_rt_hold(&r->file);
    if (error)
        return error;
    compact &= !r->file.is_stream;
    bool joins_pool = r->pooled && r->file.status.st_size;
    if (joins_pool && r->module->version & PGO_RT_TEMPORAL)
        return PGO_RT_KEEP_APART;
    if (!joins_pool)
        return add_to_sequence(r, compact);
    pgo_rt_span contents;
    error = pgo_rt_load(&r->file, 0, &contents);
    if (!error)
        error = !compact ? add_to_pool(r, &contents)
                : pgo_rt_ends_with_whole_entry(contents.at, contents.size)
                    ? add_to_sequence(r, true)
                    : pgo_rt_set_aside(&r->file);
    pgo_rt_unmap(contents.at, contents.size);
    return error;
}

static int save_by_name(pgo_rt_request *r, bool apart)
{
    bool compact = r->settings->compact && !r->page;
    pgo_rt_style style = r->page ? PGO_RT_LIVE : compact ? PGO_RT_COMPACT : PGO_RT_RAW;
    int error = pgo_rt_expand(&r->settings->pattern, style, apart, r->path);
    if (!error)
        error = pgo_rt_open_file(&r->file, r->path);
    if (error)
        return error;
    /* Each retry means that another process has written, unless the file system is very odd. */
    for (int left = MOST_RETRIES; (error = pgo_rt_update(r, compact)) == PGO_RT_RETRY && left;
         left--)
        pgo_rt_release(&r->file);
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
    int error = save_by_name(r, false);
    if (error != PGO_RT_KEEP_APART)
        return error;
    pgo_rt_close_file(&r->file);
    r->pooled = false;
    error = save_by_name(r, true);
    if (!error)
        pgo_rt_say("Note: Temporal profiles do not support profile merging at runtime. "
                   "This run is in @",
                   r->path, NULL);
    return error;
}
