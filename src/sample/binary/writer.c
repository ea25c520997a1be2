/* How the binary and extended binary formats arrange their parts. */
#include "sample/binary/binary.h"

#include "base/workers.h"
#include "base/zlib.h"
#include "sample/binary/encode.h"
#include "sample/binary/layout.h"

bool pgo_sample_write_binary(pgo_sample_writer *w, pgo_buffer *out)
{
    if (!pgo_sample_collect_names(w, out->err))
        return false;
    pgo_put_uleb(out, PGO_SAMPLE_MAGIC | PGO_SAMPLE_MAGIC_BINARY);
    pgo_put_uleb(out, PGO_SAMPLE_VERSION);
    pgo_sample_encode_summary(w, out);
    pgo_sample_encode_names(w, false, out);
    pgo_sample_encode_functions(w, PGO_SAMPLE_ALL, out, NULL);
    return pgo_ok(out->err);
}

/* The sections that a file can have, the slowest to make first. */
typedef enum part {
    FUNCTIONS,
    CONTEXTS,
    METADATA,
    FLAT_FUNCTIONS,
    NAMES,
    SYMBOLS,
    OFFSETS,
    FLAT_OFFSETS,
    SUMMARY,
    PROVENANCE,
    PARTS
} part;

/* The table lists sections as a compiler reads them, and the file has them in another order. */
typedef struct layout {
    size_t count;
    part table[PARTS], file[PARTS];
} layout;

static const layout whole = {
    7,
    {SUMMARY, NAMES, CONTEXTS, OFFSETS, FUNCTIONS, SYMBOLS, METADATA},
    {SUMMARY, NAMES, CONTEXTS, FUNCTIONS, SYMBOLS, OFFSETS, METADATA},
};

static const layout split = {
    8,
    {SUMMARY, NAMES, OFFSETS, FUNCTIONS, FLAT_OFFSETS, FLAT_FUNCTIONS, SYMBOLS, METADATA},
    {SUMMARY, NAMES, FUNCTIONS, OFFSETS, FLAT_FUNCTIONS, FLAT_OFFSETS, SYMBOLS, METADATA},
};

typedef struct sections {
    pgo_sample_writer *w;
    pgo_sample_section rows[PARTS];
    pgo_buffer bytes[PARTS];
} sections;

static uint64_t flag_if(bool condition, uint64_t flag)
{
    return condition ? flag : 0;
}

static bool has_unique_names(const pgo_sample_writer *w)
{
    for (size_t i = 0; i < w->names.count; i++)
        if (strstr(w->names.items[i]->text, ".__uniq."))
            return true;
    return false;
}

static uint64_t name_flags(const pgo_sample_writer *w)
{
    /* Hashes sort first. One that was written as text would match no function. */
    bool has_hashes = w->names.count && w->names.items[0]->is_hash;
    if (!w->options->use_md5 && !has_hashes)
        return flag_if(has_unique_names(w), PGO_NAMES_UNIQUE_SUFFIX);
    uint64_t flags = PGO_NAMES_MD5 | PGO_NAMES_FIXED_LENGTH;
    if (pgo_sample_keeps(w->options, PGO_SAMPLE_UNIQUE_MD5_FLAG))
        flags |= flag_if(w->profile->traits.has_unique_md5s || has_unique_names(w),
                         PGO_NAMES_UNIQUE_SUFFIX);
    return flags;
}

/* Sets the type and the flags of every section. */
static void describe(sections *s)
{
    const pgo_sample_write_options *options = s->w->options;
    pgo_sample_traits traits = s->w->profile->traits;
    pgo_sample_section *rows = s->rows;
    bool is_partial = options->partial ||
                      (traits.is_partial && pgo_sample_keeps(options, PGO_SAMPLE_PARTIAL_FLAG));
    rows[SUMMARY] = (pgo_sample_section){
        PGO_SECTION_SUMMARY, flag_if(is_partial, PGO_SUMMARY_PARTIAL) |
                                 flag_if(traits.has_contexts, PGO_SUMMARY_CONTEXTS) |
                                 flag_if(traits.flow_sensitive, PGO_SUMMARY_FLOW_SENSITIVE) |
                                 flag_if(traits.preinlined, PGO_SUMMARY_PREINLINED) |
                                 flag_if(pgo_sample_writes_vtables(s->w), PGO_SUMMARY_VTABLES)};
    rows[NAMES] = (pgo_sample_section){PGO_SECTION_NAMES, name_flags(s->w)};
    rows[CONTEXTS] = (pgo_sample_section){PGO_SECTION_CONTEXTS};
    rows[FUNCTIONS] = (pgo_sample_section){PGO_SECTION_FUNCTIONS};
    rows[OFFSETS] = (pgo_sample_section){PGO_SECTION_OFFSETS,
                                         flag_if(traits.has_contexts, PGO_OFFSETS_ORDERED)};
    rows[FLAT_FUNCTIONS] = (pgo_sample_section){PGO_SECTION_FUNCTIONS, PGO_SECTION_FLAT};
    rows[FLAT_OFFSETS] = (pgo_sample_section){PGO_SECTION_OFFSETS, PGO_SECTION_FLAT};
    rows[SYMBOLS] = (pgo_sample_section){
        PGO_SECTION_SYMBOLS, flag_if(options->compress_symbols, PGO_SECTION_COMPRESSED)};
    rows[METADATA] =
        (pgo_sample_section){PGO_SECTION_METADATA, flag_if(traits.has_probes, PGO_METADATA_PROBES) |
                                                       flag_if(pgo_sample_writes_attributes(s->w),
                                                               PGO_METADATA_ATTRIBUTES)};
    rows[PROVENANCE] = (pgo_sample_section){PGO_SECTION_PROVENANCE};
    for (size_t i = 0; i < PARTS; i++)
        rows[i].flags |= flag_if(options->compress, PGO_SECTION_COMPRESSED);
}

static void compress(pgo_buffer *section)
{
    enum { LEVEL = 7 };
    pgo_buffer packed = {.err = section->err};
    size_t plain_size = section->size;
    pgo_deflate((pgo_str){section->data, plain_size}, LEVEL, &packed);
    section->size = 0;
    pgo_put_uleb(section, plain_size);
    pgo_put_uleb(section, packed.size);
    pgo_put_bytes(section, packed.data, packed.size);
    pgo_buffer_free(&packed);
}

/* The summary is all that can be made without the table of names. */
static bool prepare(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    sections *s = context;
    if (task == 0)
        return pgo_sample_collect_names(s->w, err);
    s->bytes[SUMMARY].err = err;
    pgo_sample_encode_summary(s->w, &s->bytes[SUMMARY]);
    return pgo_ok(err);
}

/* These take all threads, so they are made before the other sections. */
static bool make_functions(sections *s, pgo_failure *err)
{
    pgo_buffer *bytes = s->bytes;
    for (size_t i = 0; i < PARTS; i++)
        bytes[i].err = err;
    bool is_split = s->w->options->split;
    pgo_sample_encode_functions(s->w, is_split ? PGO_SAMPLE_WITH_CALLEES : PGO_SAMPLE_ALL,
                                &bytes[FUNCTIONS], &bytes[OFFSETS]);
    if (is_split)
        pgo_sample_encode_functions(s->w, PGO_SAMPLE_WITHOUT_CALLEES, &bytes[FLAT_FUNCTIONS],
                                    &bytes[FLAT_OFFSETS]);
    return pgo_ok(err);
}

static bool finish_section(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    sections *s = context;
    const pgo_sample_writer *w = s->w;
    pgo_buffer out = s->bytes[task]; /* a copy, so that workers share no cache line */
    out.err = err;
    if (task == METADATA) {
        pgo_sample_encode_metadata(w, &out);
    } else if (task == CONTEXTS) {
        pgo_sample_encode_contexts(w, &out);
    } else if (task == NAMES) {
        pgo_sample_encode_names(w, s->rows[NAMES].flags & PGO_NAMES_MD5, &out);
    } else if (task == PROVENANCE) {
        pgo_provenance_encode(&w->profile->provenance, &out);
        if (w->profile->traits.numberings & PGO_NUMBERED_BY_GCC)
            pgo_put_uleb(&out, w->profile->traits.numberings & PGO_NUMBERED_BY_GCC);
    } else if (task == SYMBOLS) {
        for (size_t i = 0; i < w->profile->symbols.count; i++)
            pgo_put_bytes(&out, w->profile->symbols.items[i]->text,
                          w->profile->symbols.items[i]->size + 1);
    }
    if (out.size && s->rows[task].flags & PGO_SECTION_COMPRESSED)
        compress(&out);
    s->bytes[task] = out;
    return pgo_ok(err);
}

static layout layout_of(const pgo_sample_writer *w)
{
    layout order = w->options->split ? split : whole;
    if (pgo_provenance_is_known(&w->profile->provenance) &&
        pgo_sample_keeps(w->options, PGO_SAMPLE_PROVENANCE)) {
        order.table[order.count] = order.file[order.count] = PROVENANCE;
        order.count++;
    }
    return order;
}

static void put_sections(sections *s, const layout *order, pgo_buffer *out)
{
    enum { START_SIZE = 9 + 1 + 8, ROW_SIZE = 4 * 8 };
    uint64_t offset = START_SIZE + order->count * ROW_SIZE;
    for (size_t i = 0; i < order->count; i++) {
        s->rows[order->file[i]].offset = offset;
        offset += s->bytes[order->file[i]].size;
    }
    pgo_put_uleb(out, PGO_SAMPLE_MAGIC | PGO_SAMPLE_MAGIC_EXTENDED);
    pgo_put_uleb(out, PGO_SAMPLE_VERSION);
    pgo_put_le64(out, order->count);
    for (size_t i = 0; i < order->count; i++) {
        const pgo_sample_section *row = &s->rows[order->table[i]];
        pgo_put_le64(out, row->type);
        pgo_put_le64(out, row->flags);
        pgo_put_le64(out, row->offset);
        pgo_put_le64(out, s->bytes[order->table[i]].size);
    }
    for (size_t i = 0; i < order->count; i++)
        pgo_put_block(out, s->bytes[order->file[i]].data, s->bytes[order->file[i]].size);
}

/* The table at the start of the file has the sections' sizes, so all are made in memory first:
 * the names and the summary, then the functions, then the rest and any compression side by side. */
bool pgo_sample_write_extended(pgo_sample_writer *w, pgo_buffer *out)
{
    if (w->options->split && w->profile->traits.has_contexts) {
        pgo_failure_set_as(out->err, PGO_UNSUPPORTED, PGO_SAMPLE_UNWRITABLE,
                           "the split layout has no table of contexts");
        pgo_failure_advise(out->err, "add --convert-sample-profile-layout=nest");
        return false;
    }
    enum { FEW_FUNCTIONS = 64 }; /* are done before a thread has started */
    unsigned threads = w->list.count <= FEW_FUNCTIONS ? 1 : w->options->threads;
    sections s = {.w = w};
    if (pgo_parallel(threads, 2, prepare, &s, out->err) && make_functions(&s, out->err)) {
        describe(&s);
        layout order = layout_of(w);
        if (pgo_parallel(threads, PARTS, finish_section, &s, out->err))
            put_sections(&s, &order, out);
    }
    for (size_t i = 0; i < PARTS; i++)
        pgo_buffer_free(&s.bytes[i]);
    return pgo_ok(out->err);
}
