/* The functions are taken in the order of their metadata, and found through the table of offsets.
 * The whole reader ignores that table, so it is not trusted: the records that it leads to must fill
 * their section exactly. */
#include "sample/binary/stream.h"

#include "base/cpu.h"
#include "sample/binary/decode.h"
#include "sample/binary/fields.h"
#include "sample/binary/layout.h"
#include "sample/binary/reader.h"
#include "sample/read.h"
#include "sample/unsorted.h"

/* The rows of the table of sections. Only provenance may follow. */
enum { SUMMARY, NAMES, CONTEXTS, OFFSETS, FUNCTIONS, SYMBOLS, METADATA, PROVENANCE };
static const uint64_t section_types[] = {
    PGO_SECTION_SUMMARY,   PGO_SECTION_NAMES,   PGO_SECTION_CONTEXTS, PGO_SECTION_OFFSETS,
    PGO_SECTION_FUNCTIONS, PGO_SECTION_SYMBOLS, PGO_SECTION_METADATA, PGO_SECTION_PROVENANCE};

/* Where a function's record lies in its section. */
typedef struct extent {
    uint64_t start, end; /* the end is 0 until it has been read */
} extent;

struct pgo_sample_stream {
    pgo_sample_reader reader;
    pgo_sample_read_options options;
    pgo_failure err;
    pgo_sample_unsorted unsorted;
    pgo_buffer plain_functions, plain_metadata; /* of compressed sections */
    pgo_cursor functions, metadata;
    bool has_metadata, has_attributes;
    PGO_VEC(extent) extents; /* by the place of the root */
    size_t started, root;    /* how many functions were, and the last of them */
    pgo_sample_node own;     /* the counts of the node at hand; its arrays are used again */
};

static bool give_up(pgo_sample_stream *s)
{
    return pgo_fail(&s->err, PGO_UNSUPPORTED, "the profile cannot be streamed");
}

static bool has_usual_sections(const pgo_sample_file *file)
{
    if (file->sections.count < PROVENANCE || file->sections.count > PGO_COUNT(section_types))
        return false;
    for (size_t i = 0; i < file->sections.count; i++)
        if (file->sections.items[i].type != section_types[i])
            return false;
    return true;
}

static void read_offsets(pgo_sample_stream *s, pgo_cursor *c)
{
    for (uint64_t left = length(c, 2, "offsets"); left; left--) {
        pgo_sample_use(pgo_sample_decode_key(&s->reader, c));
        if (!PGO_PUSH(&s->extents, &s->err, (extent){number(c, "offset")}))
            return;
    }
    if (s->extents.count != s->reader.profile->roots.count)
        give_up(s);
}

/* Masking discriminators would put callees out of order. */
static bool has_plain_nodes(const pgo_sample_reader *r)
{
    pgo_sample_traits traits = r->profile->traits;
    if (traits.flow_sensitive && r->options->ignored_discriminator_bits)
        return false;
    return !traits.has_contexts && !r->has_vtables;
}

static bool read_tables(pgo_sample_stream *s, pgo_inflater *inflater)
{
    pgo_sample_reader *r = &s->reader;
    for (size_t i = 0; i < r->file->sections.count && pgo_ok(&s->err); i++) {
        const pgo_sample_section *section = &r->file->sections.items[i];
        if (i == FUNCTIONS || i == METADATA || section->size == 0)
            continue;
        pgo_cursor c = pgo_sample_section_cursor(r, section, inflater, &s->plain_functions);
        if (i == OFFSETS)
            read_offsets(s, &c);
        else
            pgo_sample_decode_section(r, section, &c);
        if (pgo_cursor_more(&c) || !has_plain_nodes(r))
            give_up(s);
    }
    return pgo_ok(&s->err);
}

static void open_records(pgo_sample_stream *s, pgo_inflater *inflater)
{
    pgo_sample_reader *r = &s->reader;
    const pgo_sample_section *functions = &r->file->sections.items[FUNCTIONS];
    const pgo_sample_section *metadata = &r->file->sections.items[METADATA];
    if (functions->size == 0 || s->extents.count == 0) {
        give_up(s);
        return;
    }
    s->has_metadata = metadata->size > 0;
    if (s->has_metadata) {
        /* One view holds both sections, so that neither cursor moves the window. */
        uint64_t start = pgo_min(functions->offset, metadata->offset);
        uint64_t end =
            pgo_max(functions->offset + functions->size, metadata->offset + metadata->size);
        pgo_source_view(r->source, start, end - start, "functions", &s->err);
        s->metadata = pgo_sample_section_cursor(r, metadata, inflater, &s->plain_metadata);
        r->profile->traits.has_probes = metadata->flags & PGO_METADATA_PROBES;
        s->has_attributes = metadata->flags & PGO_METADATA_ATTRIBUTES;
    }
    s->functions = pgo_sample_section_cursor(r, functions, inflater, &s->plain_functions);
}

pgo_sample_stream *pgo_sample_stream_open(pgo_source *source,
                                          const pgo_sample_read_options *options,
                                          pgo_sample_profile *profile, pgo_sample_file *file)
{
    pgo_failure ignored;
    pgo_failure_clear(&ignored);
    /* Renaming would put callees out of order. */
    if (options->remap || options->paths)
        return NULL;
    if (!pgo_sample_sniff(source, &file->format, &ignored) || file->format != PGO_SAMPLE_EXTENDED)
        return NULL;
    pgo_sample_stream *s = PGO_NEW(pgo_sample_stream, 1, &ignored);
    if (!s)
        return NULL;
    s->options = *options;
    s->options.sections_only = true;
    s->reader = (pgo_sample_reader){source, &s->options, profile, file, &s->err};
    s->plain_functions.err = s->plain_metadata.err = &s->err;
    if (!pgo_sample_read(source, &s->options, profile, file, &s->err) || !has_usual_sections(file))
        give_up(s);
    profile->unsorted = &s->unsorted;
    pgo_inflater inflater = {0};
    if (read_tables(s, &inflater))
        open_records(s, &inflater);
    pgo_inflater_free(&inflater);
    if (pgo_ok(&s->err))
        return s;
    pgo_sample_stream_close(s);
    return NULL;
}

bool pgo_sample_stream_next(pgo_sample_stream *s, size_t *root)
{
    if (!pgo_ok(&s->err) || s->started == s->extents.count)
        return false;
    s->root = s->started++;
    if (s->has_metadata) {
        const pgo_sample_name *function = name(&s->reader, &s->metadata);
        if (!function)
            return false;
        const uint64_t *place = pgo_map_find(&s->reader.profile->root_of_name, function->id);
        if (!place || s->extents.items[*place - 1].end)
            return give_up(s);
        s->root = *place - 1;
    }
    *root = s->root;
    return pgo_seek(&s->functions, s->extents.items[s->root].start, "function");
}

/* Reads all of a node but its callees into `own`, and returns how many those are. */
static uint64_t read_own(pgo_sample_stream *s)
{
    pgo_sample_node *own = &s->own;
    own->lines.count = own->targets.count = 0;
    own->total = number(&s->functions, "total");
    pgo_sample_decode_lines(&s->reader, &s->functions, own);
    if (s->unsorted.arrays.count)
        pgo_sample_unsorted_finish(&s->unsorted);
    uint64_t callees = length(&s->functions, 6, "inlined callees");
    if (!s->has_metadata)
        return callees;
    if (s->reader.profile->traits.has_probes)
        own->checksum = number(&s->metadata, "checksum");
    if (s->has_attributes)
        own->attributes = (uint32_t)number(&s->metadata, "attributes");
    if (number(&s->metadata, "inlined callees") != callees)
        give_up(s);
    return callees;
}

/* Of the next callee. The metadata has it too, mostly in the same few bytes. */
static bool read_key(pgo_sample_stream *s, pgo_sample_key *key)
{
    pgo_cursor *counts = &s->functions, *metadata = &s->metadata;
    size_t start = counts->at;
    key->at = location(&s->reader, counts, UINT32_MAX);
    key->name = name(&s->reader, counts);
    if (!key->name || !s->has_metadata)
        return key->name != NULL;
    size_t size = counts->at - start;
    if (size < 8 && counts->limit - start >= 8 && pgo_cursor_left(metadata) >= 8) {
        uint64_t difference =
            pgo_le64(counts->data + start) ^ pgo_le64(metadata->data + metadata->at);
        metadata->at += size;
        return (difference & ((UINT64_C(1) << 8 * size) - 1)) == 0 || give_up(s);
    }
    if (location(&s->reader, metadata, UINT32_MAX) != key->at)
        return give_up(s);
    return name(&s->reader, metadata) == key->name || give_up(s);
}

/* The sum's nodes lie mostly in the order in which an earlier stream added them. */
static void fetch_ahead(const pgo_sample_node *node)
{
    for (uintptr_t ahead = 1024; ahead < 1024 + 3 * 64; ahead += 64)
        pgo_prefetch(
            (const void *)((uintptr_t)node + ahead)); /* NOLINT(performance-no-int-to-ptr) */
}

static bool pool_callees(pgo_sample_stream *s, pgo_sample_pooling *pooling, pgo_sample_nodes *to,
                         uint64_t count, unsigned depth)
{
    enum { MAX_RESERVED = 256 }; /* a false count at every level must not multiply */
    if (depth > PGO_SAMPLE_MAX_DEPTH)
        return give_up(s);
    uint32_t known = to->count, place = 0;
    if (!PGO_SAMPLE_RESERVE(to, pgo_min(count, MAX_RESERVED), pooling->arena, &s->err))
        return false;
    bool was_new = false;
    for (pgo_sample_key key = {0}; count; count--) {
        pgo_sample_key last = key;
        if (!read_key(s, &key))
            return false;
        pgo_sample_node *sum = pgo_sample_walk_to(to, known, &place, key);
        bool is_new = !sum;
        /* The walk finds nodes only in order, so two that it found need no check. */
        bool needs_check = last.name && (is_new || was_new);
        if (needs_check && pgo_sample_key_compare(last.at, last.name, key.at, key.name) >= 0)
            return give_up(s);
        was_new = is_new;
        if (is_new)
            sum = pgo_sample_append_node(to, key, pooling->arena, &s->err);
        else
            fetch_ahead(sum);
        uint64_t callees = read_own(s);
        if (!pgo_ok(&s->err))
            return false;
        sum = pgo_sample_pool_own(pooling, sum, is_new, &s->own);
        if (!sum || (callees && !pool_callees(s, pooling, &sum->callees, callees, depth + 1)))
            return false;
    }
    return PGO_SAMPLE_MERGE_RUNS(to, known, &pgo_sample_node_kind, &s->err);
}

void pgo_sample_stream_pool(pgo_sample_stream *s, pgo_sample_pooling *pooling, pgo_sample_node *to,
                            bool is_new)
{
    pgo_sample_node *root = &s->reader.profile->roots.items[s->root]->node;
    pooling->err = &s->err;
    s->own.head = number(&s->functions, "head count");
    if (name(&s->reader, &s->functions) != root->name)
        give_up(s);
    uint64_t callees = read_own(s);
    root->total = s->own.total;
    to = pgo_sample_pool_own(pooling, to, is_new, &s->own);
    s->own.head = 0;
    if (to && callees)
        pool_callees(s, pooling, &to->callees, callees, 2);
    s->extents.items[s->root].end = s->functions.at;
}

static int by_start(const void *a, const void *b)
{
    return pgo_compare(((const extent *)a)->start, ((const extent *)b)->start);
}

static bool has_read_all(pgo_sample_stream *s)
{
    if (!pgo_ok(&s->err) || pgo_cursor_left(&s->metadata))
        return false;
    pgo_sort(s->extents.items, s->extents.count, sizeof(extent), by_start);
    uint64_t end = 0;
    for (size_t i = 0; i < s->extents.count; i++) {
        if (s->extents.items[i].start != end || s->extents.items[i].end == 0)
            return false;
        end = s->extents.items[i].end;
    }
    return end == s->functions.limit;
}

bool pgo_sample_stream_close(pgo_sample_stream *s)
{
    bool is_exact = has_read_all(s);
    pgo_sample_unsorted_finish(&s->unsorted);
    s->reader.profile->unsorted = NULL;
    pgo_sample_reader_free(&s->reader);
    pgo_buffer_free(&s->plain_functions);
    pgo_buffer_free(&s->plain_metadata);
    free(s->extents.items);
    free(s);
    return is_exact;
}
