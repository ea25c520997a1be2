#include "sample/binary/lazy_reader.h"

#include "sample/binary/layout.h"
#include "sample/reader.h"
#include "sample/unsorted.h"

/* A section of functions. */
typedef struct volume {
    const pgo_sample_section *section;
    pgo_buffer plain; /* if it is compressed, its content once that is needed */
} volume;

/* Where the record of a context is. */
typedef struct slot {
    uint64_t start, end; /* in the plain content of the volume; the last ends at UINT64_MAX */
    size_t volume;
    size_t place; /* in the list */
    enum { UNREAD, READ, DAMAGED } state;
} slot;

struct pgo_sample_lazy_reader {
    pgo_sample_reader reader;
    pgo_sample_read_options options;
    pgo_sample_file file;
    pgo_sample_unsorted loose;
    pgo_inflater inflater;
    PGO_VEC(volume) volumes;
    PGO_VEC(slot) slots; /* by volume and start */
    pgo_map slot_of;     /* the address of a context -> its place in `slots` */
    pgo_sample_contexts list;
    bool is_unusable;
};

/* The table tells of the section of functions that follows it. */
static void read_offsets(pgo_sample_lazy_reader *shelf, pgo_cursor *c)
{
    for (uint64_t left = pgo_read_uleb(c, "number of offsets"); left && pgo_ok(c->err); left--) {
        pgo_sample_context *context = pgo_sample_decode_key(&shelf->reader, c);
        slot entry = {.start = pgo_read_uleb(c, "offset"),
                      .volume = shelf->volumes.count,
                      .place = shelf->list.count};
        /* Only the whole reader sums the records of a context that has several. */
        shelf->is_unusable |= context && context->has_samples;
        if (pgo_sample_use(context) && PGO_PUSH(&shelf->list, c->err, context))
            (void)PGO_PUSH(&shelf->slots, c->err, entry);
    }
}

static bool has_slots_of(const pgo_sample_lazy_reader *shelf, size_t volume_index)
{
    return shelf->slots.count && shelf->slots.items[shelf->slots.count - 1].volume == volume_index;
}

static void read_tables(pgo_sample_lazy_reader *shelf)
{
    pgo_sample_reader *r = &shelf->reader;
    pgo_buffer plain = {.err = r->err};
    for (size_t i = 0; i < shelf->file.sections.count && pgo_ok(r->err); i++) {
        const pgo_sample_section *section = &shelf->file.sections.items[i];
        uint64_t type = section->size ? section->type : 0;
        if (type == PGO_SECTION_FUNCTIONS) {
            shelf->is_unusable |= !has_slots_of(shelf, shelf->volumes.count);
            (void)PGO_PUSH(&shelf->volumes, r->err, (volume){section});
        } else if (type >= PGO_SECTION_SUMMARY && type <= PGO_SECTION_CONTEXTS &&
                   type != PGO_SECTION_SYMBOLS) {
            pgo_cursor c = pgo_sample_section_cursor(r, section, &shelf->inflater, &plain);
            if (type == PGO_SECTION_OFFSETS)
                read_offsets(shelf, &c);
            else if (pgo_ok(r->err))
                pgo_sample_decode_section(r, section, &c);
        }
    }
    shelf->is_unusable |= has_slots_of(shelf, shelf->volumes.count);
    pgo_buffer_free(&plain);
}

static int by_position(const void *left, const void *right)
{
    const slot *a = left, *b = right;
    int order = pgo_compare(a->volume, b->volume);
    return order ? order : pgo_compare(a->start, b->start);
}

/* A record ends where the next one starts. */
static bool arrange_slots(pgo_sample_lazy_reader *shelf, pgo_failure *err)
{
    slot *slots = shelf->slots.items;
    pgo_sort(slots, shelf->slots.count, sizeof *slots, by_position);
    for (size_t i = 0; i < shelf->slots.count; i++) {
        bool is_last = i + 1 == shelf->slots.count || slots[i + 1].volume != slots[i].volume;
        slots[i].end = is_last ? UINT64_MAX : slots[i + 1].start;
        uint64_t *place =
            pgo_map_insert(&shelf->slot_of, (uintptr_t)shelf->list.items[slots[i].place], err);
        if (!place)
            return false;
        *place = i;
    }
    return true;
}

pgo_sample_lazy_reader *pgo_sample_lazy_open(pgo_source *source, pgo_failure *err)
{
    pgo_sample_lazy_reader *shelf = PGO_NEW(pgo_sample_lazy_reader, 1, err);
    if (!shelf)
        return NULL;
    pgo_sample_profile *profile = pgo_sample_new(NULL, err);
    shelf->options.sections_only = true;
    shelf->reader = (pgo_sample_reader){source, &shelf->options, profile, &shelf->file, err};
    source->is_random = true;
    if (profile && pgo_sample_read(source, &shelf->options, profile, &shelf->file, err)) {
        profile->loose = &shelf->loose;
        read_tables(shelf);
        pgo_sample_unsorted_finish(&shelf->loose);
    }
    source->is_random = false;
    if (pgo_ok(err) && !shelf->is_unusable && arrange_slots(shelf, err))
        return shelf;
    pgo_sample_lazy_free(shelf);
    return NULL;
}

void pgo_sample_lazy_free(pgo_sample_lazy_reader *shelf)
{
    if (!shelf)
        return;
    for (size_t i = 0; i < shelf->volumes.count; i++)
        pgo_buffer_free(&shelf->volumes.items[i].plain);
    free(shelf->volumes.items);
    free(shelf->slots.items);
    pgo_map_free(&shelf->slot_of);
    free(shelf->list.items);
    pgo_inflater_free(&shelf->inflater);
    pgo_sample_file_free(&shelf->file);
    free(shelf->reader.names.items);
    free(shelf->reader.contexts.items);
    pgo_sample_free(shelf->reader.profile);
    free(shelf);
}

const pgo_sample_profile *pgo_sample_lazy_profile(const pgo_sample_lazy_reader *shelf)
{
    return shelf->reader.profile;
}

const pgo_sample_contexts *pgo_sample_lazy_list(const pgo_sample_lazy_reader *shelf)
{
    return &shelf->list;
}

static pgo_cursor record_at(pgo_sample_lazy_reader *shelf, const slot *s, pgo_failure *err)
{
    volume *v = &shelf->volumes.items[s->volume];
    pgo_source *source = shelf->reader.source;
    bool is_compressed = v->section->flags & PGO_SECTION_COMPRESSED;
    if (is_compressed && v->plain.size == 0) {
        v->plain.err = err;
        v->plain.size =
            pgo_sample_section_cursor(&shelf->reader, v->section, &shelf->inflater, &v->plain)
                .limit;
    }
    uint64_t size = is_compressed ? v->plain.size : v->section->size, end = pgo_min(s->end, size);
    if (s->start >= end) {
        pgo_failure_set(err, PGO_MALFORMED,
                        "the table of offsets puts a function at 0x%" PRIx64
                        ", where the section at byte 0x%" PRIx64 " has none",
                        s->start, v->section->offset);
        return (pgo_cursor){.err = err};
    }
    if (is_compressed)
        return pgo_cursor_over(v->plain.data + s->start, end - s->start, err);
    source->is_random = true;
    pgo_cursor c =
        pgo_source_cursor(source, v->section->offset + s->start, end - s->start, "function", err);
    source->is_random = false;
    return c;
}

bool pgo_sample_lazy_load(pgo_sample_lazy_reader *shelf, const pgo_sample_context *context,
                          pgo_failure *err)
{
    slot *s = &shelf->slots.items[*pgo_map_find(&shelf->slot_of, (uintptr_t)context)];
    if (s->state == READ)
        return true;
    if (s->state == DAMAGED)
        return pgo_fail(err, PGO_MALFORMED, "an earlier look-up failed partway through %s",
                        context->node.name->text);
    shelf->reader.err = err;
    pgo_cursor c = record_at(shelf, s, err), start = c;
    pgo_read_uleb(&start, "head count");
    if (pgo_ok(err) && pgo_sample_decode_key(&shelf->reader, &start) != context)
        pgo_failure_set(err, PGO_MALFORMED, "the table of offsets leads to another function");
    if (pgo_ok(err))
        s->state = pgo_sample_decode_function(&shelf->reader, &c) ? READ : DAMAGED;
    pgo_sample_unsorted_finish(&shelf->loose);
    if (err->status == PGO_MALFORMED || err->status == PGO_TRUNCATED)
        pgo_failure_at(err, "Malformed sample profile data: function %s", context->node.name->text);
    return pgo_ok(err);
}
