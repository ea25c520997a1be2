#include "sample/binary/lazy_reader.h"

#include "sample/binary/decode.h"
#include "sample/binary/layout.h"
#include "sample/binary/reader.h"
#include "sample/unsorted.h"

typedef struct function_section {
    const pgo_sample_section *section;
    pgo_buffer plain; /* if it is compressed, its content once that is needed */
} function_section;

/* Where the record of a context is. */
typedef struct slot {
    uint64_t start, end; /* in the plain content of the section; the last ends at UINT64_MAX */
    size_t section;
    size_t place; /* in the list */
    enum { UNREAD, READ, DAMAGED } state;
} slot;

struct pgo_sample_lazy_reader {
    pgo_sample_reader reader;
    pgo_sample_read_options options;
    pgo_sample_file file;
    pgo_sample_unsorted unsorted;
    pgo_inflater inflater;
    PGO_VEC(function_section) sections;
    PGO_VEC(slot) slots; /* by section and start */
    pgo_map slot_of;     /* the address of a context -> its place in `slots` */
    pgo_sample_contexts list;
    bool is_unusable;
};

/* The table tells of the section of functions that follows it. */
static void read_offsets(pgo_sample_lazy_reader *lazy, pgo_cursor *c)
{
    for (uint64_t left = pgo_read_uleb(c, "number of offsets"); left && pgo_ok(c->err); left--) {
        pgo_sample_context *context = pgo_sample_decode_key(&lazy->reader, c);
        slot entry = {.start = pgo_read_uleb(c, "offset"),
                      .section = lazy->sections.count,
                      .place = lazy->list.count};
        if (!context)
            return;
        /* Only the whole reader sums the records of a context that has several. */
        lazy->is_unusable |= context->has_samples;
        pgo_sample_use(context);
        if (PGO_PUSH(&lazy->list, c->err, context))
            (void)PGO_PUSH(&lazy->slots, c->err, entry);
    }
}

static bool has_slots_of(const pgo_sample_lazy_reader *lazy, size_t section)
{
    return lazy->slots.count && lazy->slots.items[lazy->slots.count - 1].section == section;
}

/* Reads all but the functions and the symbol list. Every section of functions must come after a
 * table of offsets, and every such table before a section of functions. */
static void read_tables(pgo_sample_lazy_reader *lazy)
{
    pgo_sample_reader *r = &lazy->reader;
    pgo_buffer plain = {.err = r->err};
    for (size_t i = 0; i < lazy->file.sections.count && pgo_ok(r->err); i++) {
        const pgo_sample_section *section = &lazy->file.sections.items[i];
        uint64_t type = section->size ? section->type : 0;
        if (type == PGO_SECTION_FUNCTIONS) {
            lazy->is_unusable |= !has_slots_of(lazy, lazy->sections.count);
            (void)PGO_PUSH(&lazy->sections, r->err, (function_section){section});
        } else if (type >= PGO_SECTION_SUMMARY && type <= PGO_SECTION_CONTEXTS &&
                   type != PGO_SECTION_SYMBOLS) {
            pgo_cursor c = pgo_sample_section_cursor(r, section, &lazy->inflater, &plain);
            if (type == PGO_SECTION_OFFSETS)
                read_offsets(lazy, &c);
            else if (pgo_ok(r->err))
                pgo_sample_decode_section(r, section, &c);
        }
    }
    lazy->is_unusable |= has_slots_of(lazy, lazy->sections.count);
    pgo_buffer_free(&plain);
}

static int by_position(const void *left, const void *right)
{
    const slot *a = left, *b = right;
    int order = pgo_compare(a->section, b->section);
    return order ? order : pgo_compare(a->start, b->start);
}

/* A record ends where the next one starts. */
static bool arrange_slots(pgo_sample_lazy_reader *lazy, pgo_failure *err)
{
    slot *slots = lazy->slots.items;
    pgo_sort(slots, lazy->slots.count, sizeof *slots, by_position);
    for (size_t i = 0; i < lazy->slots.count; i++) {
        bool is_last = i + 1 == lazy->slots.count || slots[i + 1].section != slots[i].section;
        slots[i].end = is_last ? UINT64_MAX : slots[i + 1].start;
        uint64_t *place =
            pgo_map_insert(&lazy->slot_of, (uintptr_t)lazy->list.items[slots[i].place], err);
        if (!place)
            return false;
        *place = i;
    }
    return true;
}

pgo_sample_lazy_reader *pgo_sample_lazy_open(pgo_source *source, pgo_failure *err)
{
    pgo_sample_lazy_reader *lazy = PGO_NEW(pgo_sample_lazy_reader, 1, err);
    if (!lazy)
        return NULL;
    pgo_sample_profile *profile = pgo_sample_new(NULL, err);
    lazy->options.sections_only = true;
    lazy->reader = (pgo_sample_reader){source, &lazy->options, profile, &lazy->file, err};
    source->is_random = true;
    if (profile && pgo_sample_read(source, &lazy->options, profile, &lazy->file, err)) {
        profile->unsorted = &lazy->unsorted;
        read_tables(lazy);
        pgo_sample_unsorted_finish(&lazy->unsorted);
    }
    source->is_random = false;
    if (pgo_ok(err) && !lazy->is_unusable && arrange_slots(lazy, err))
        return lazy;
    pgo_sample_lazy_free(lazy);
    return NULL;
}

void pgo_sample_lazy_free(pgo_sample_lazy_reader *lazy)
{
    if (!lazy)
        return;
    for (size_t i = 0; i < lazy->sections.count; i++)
        pgo_buffer_free(&lazy->sections.items[i].plain);
    free(lazy->sections.items);
    free(lazy->slots.items);
    pgo_map_free(&lazy->slot_of);
    free(lazy->list.items);
    pgo_inflater_free(&lazy->inflater);
    pgo_sample_file_free(&lazy->file);
    pgo_sample_reader_free(&lazy->reader);
    pgo_sample_free(lazy->reader.profile);
    free(lazy);
}

const pgo_sample_profile *pgo_sample_lazy_profile(const pgo_sample_lazy_reader *lazy)
{
    return lazy->reader.profile;
}

const pgo_sample_contexts *pgo_sample_lazy_list(const pgo_sample_lazy_reader *lazy)
{
    return &lazy->list;
}

static pgo_cursor record_at(pgo_sample_lazy_reader *lazy, const slot *s, pgo_failure *err)
{
    function_section *functions = &lazy->sections.items[s->section];
    pgo_source *source = lazy->reader.source;
    bool is_compressed = functions->section->flags & PGO_SECTION_COMPRESSED;
    if (is_compressed && functions->plain.size == 0) {
        functions->plain.err = err;
        functions->plain.size = pgo_sample_section_cursor(&lazy->reader, functions->section,
                                                          &lazy->inflater, &functions->plain)
                                    .limit;
    }
    uint64_t size = is_compressed ? functions->plain.size : functions->section->size,
             end = pgo_min(s->end, size);
    if (s->start >= end) {
        pgo_failure_set(err, PGO_MALFORMED,
                        "the table of offsets puts a function at 0x%" PRIx64
                        ", where the section at byte 0x%" PRIx64 " has none",
                        s->start, functions->section->offset);
        return (pgo_cursor){.err = err};
    }
    if (is_compressed)
        return pgo_cursor_over(functions->plain.data + s->start, end - s->start, err);
    source->is_random = true;
    pgo_cursor c = pgo_source_cursor(source, functions->section->offset + s->start, end - s->start,
                                     "function", err);
    source->is_random = false;
    return c;
}

/* Decoding adds to the node that the record names. So the name is checked before anything is
 * added, and a record that failed partway is never tried again. */
bool pgo_sample_lazy_load(pgo_sample_lazy_reader *lazy, const pgo_sample_context *context,
                          pgo_failure *err)
{
    slot *s = &lazy->slots.items[*pgo_map_find(&lazy->slot_of, (uintptr_t)context)];
    if (s->state == READ)
        return true;
    if (s->state == DAMAGED)
        return pgo_fail(err, PGO_MALFORMED, "an earlier look-up failed partway through %s",
                        context->node.name->text);
    lazy->reader.err = err;
    pgo_cursor c = record_at(lazy, s, err), start = c;
    pgo_read_uleb(&start, "head count");
    if (pgo_ok(err) && pgo_sample_decode_key(&lazy->reader, &start) != context)
        pgo_failure_set(err, PGO_MALFORMED, "the table of offsets leads to another function");
    if (pgo_ok(err))
        s->state = pgo_sample_decode_function(&lazy->reader, &c) ? READ : DAMAGED;
    pgo_sample_unsorted_finish(&lazy->unsorted);
    if (err->status == PGO_MALFORMED || err->status == PGO_TRUNCATED)
        pgo_failure_at(err, "Malformed sample profile data: function %s", context->node.name->text);
    return pgo_ok(err);
}
