/* How the binary and extended binary formats arrange their parts. */
#include "base/workers.h"
#include "base/zlib.h"
#include "sample/layout.h"
#include "sample/writer.h"

bool pgo_sample_write_binary(pgo_sample_writer *w, pgo_buffer *out)
{
    if (!pgo_sample_collect_names(w, out->err))
        return false;
    pgo_buffer all = {.err = out->err};
    pgo_put_uleb(&all, PGO_SAMPLE_MAGIC | PGO_SAMPLE_MAGIC_BINARY);
    pgo_put_uleb(&all, PGO_SAMPLE_VERSION);
    pgo_sample_encode_summary(w, &all);
    pgo_sample_encode_names(w, false, &all);
    pgo_sample_encode_functions(w, PGO_SAMPLE_ALL, &all, NULL);
    if (pgo_ok(out->err))
        pgo_put_block(out, all.data, all.size);
    pgo_buffer_free(&all);
    return pgo_ok(out->err);
}

/* The sections that a file can have, the slowest to make first. */
typedef enum part {
    FUNCTIONS,
    METADATA,
    CONTEXTS,
    FLAT_FUNCTIONS,
    NAMES,
    SYMBOLS,
    OFFSETS,
    FLAT_OFFSETS,
    SUMMARY,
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

static uint64_t name_flags(const pgo_sample_writer *w)
{
    /* Hashes sort first. One that was written as text would match no function. */
    if (w->options->use_md5 || (w->names.count && w->names.items[0]->is_hash))
        return PGO_NAMES_MD5 | PGO_NAMES_FIXED_LENGTH;
    for (size_t i = 0; i < w->names.count; i++)
        if (strstr(w->names.items[i]->text, ".__uniq."))
            return PGO_NAMES_UNIQUE_SUFFIX;
    return 0;
}

static void describe(sections *s)
{
    const pgo_sample_write_options *options = s->w->options;
    pgo_sample_traits traits = s->w->profile->traits;
    pgo_sample_section *rows = s->rows;
    rows[SUMMARY] = (pgo_sample_section){
        PGO_SECTION_SUMMARY, flag_if(options->partial, PGO_SUMMARY_PARTIAL) |
                                 flag_if(traits.has_contexts, PGO_SUMMARY_CONTEXTS) |
                                 flag_if(traits.flow_sensitive, PGO_SUMMARY_FLOW_SENSITIVE) |
                                 flag_if(traits.preinlined, PGO_SUMMARY_PREINLINED) |
                                 flag_if(options->vtables, PGO_SUMMARY_VTABLES)};
    rows[NAMES] = (pgo_sample_section){PGO_SECTION_NAMES, name_flags(s->w)};
    rows[CONTEXTS] = (pgo_sample_section){PGO_SECTION_CONTEXTS};
    rows[FUNCTIONS] = (pgo_sample_section){PGO_SECTION_FUNCTIONS};
    rows[OFFSETS] = (pgo_sample_section){PGO_SECTION_OFFSETS,
                                         flag_if(traits.has_contexts, PGO_OFFSETS_ORDERED)};
    rows[FLAT_FUNCTIONS] = (pgo_sample_section){PGO_SECTION_FUNCTIONS, PGO_SECTION_FLAT};
    rows[FLAT_OFFSETS] = (pgo_sample_section){PGO_SECTION_OFFSETS, PGO_SECTION_FLAT};
    rows[SYMBOLS] = (pgo_sample_section){
        PGO_SECTION_SYMBOLS, flag_if(options->compress_symbols, PGO_SECTION_COMPRESSED)};
    rows[METADATA] = (pgo_sample_section){
        PGO_SECTION_METADATA,
        flag_if(traits.has_probes, PGO_METADATA_PROBES) |
            flag_if(traits.has_contexts || traits.preinlined, PGO_METADATA_ATTRIBUTES)};
    for (size_t i = 0; i < PARTS; i++)
        rows[i].flags |= flag_if(options->compress, PGO_SECTION_COMPRESSED);
}

static void keep(sections *s, part which, pgo_buffer *plain)
{
    enum { LEVEL = 7 };
    if (!plain->size || !(s->rows[which].flags & PGO_SECTION_COMPRESSED)) {
        s->bytes[which] = *plain;
        return;
    }
    pgo_buffer packed = {.err = plain->err}, *out = &s->bytes[which];
    out->err = plain->err;
    pgo_deflate((pgo_str){plain->data, plain->size}, LEVEL, &packed);
    pgo_put_uleb(out, plain->size);
    pgo_put_uleb(out, packed.size);
    pgo_put_bytes(out, packed.data, packed.size);
    pgo_buffer_free(&packed);
    pgo_buffer_free(plain);
}

/* The summary is all that can be made without the table of names. */
static bool prepare(void *context, unsigned worker, size_t task, pgo_error *err)
{
    (void)worker;
    sections *s = context;
    if (task == 0)
        return pgo_sample_collect_names(s->w, err);
    s->bytes[SUMMARY].err = err;
    pgo_sample_encode_summary(s->w, &s->bytes[SUMMARY]);
    return pgo_ok(err);
}

static bool make_section(void *context, unsigned worker, size_t task, pgo_error *err)
{
    (void)worker;
    sections *s = context;
    const pgo_sample_writer *w = s->w;
    bool is_split = w->options->split;
    pgo_buffer out = {.err = err}, offsets = {.err = err};
    if (task == FUNCTIONS) {
        pgo_sample_encode_functions(w, is_split ? PGO_SAMPLE_WITH_CALLEES : PGO_SAMPLE_ALL, &out,
                                    &offsets);
        keep(s, OFFSETS, &offsets);
    } else if (task == FLAT_FUNCTIONS && is_split) {
        pgo_sample_encode_functions(w, PGO_SAMPLE_WITHOUT_CALLEES, &out, &offsets);
        keep(s, FLAT_OFFSETS, &offsets);
    } else if (task == METADATA) {
        pgo_sample_encode_metadata(w, &out);
    } else if (task == CONTEXTS) {
        pgo_sample_encode_contexts(w, &out);
    } else if (task == NAMES) {
        pgo_sample_encode_names(w, s->rows[NAMES].flags & PGO_NAMES_MD5, &out);
    } else if (task == SYMBOLS) {
        for (size_t i = 0; i < w->profile->symbols.count; i++)
            pgo_put_bytes(&out, w->profile->symbols.items[i]->text,
                          w->profile->symbols.items[i]->size + 1);
    }
    keep(s, (part)task, &out);
    return pgo_ok(err);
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

bool pgo_sample_write_extended(pgo_sample_writer *w, pgo_buffer *out)
{
    enum { FEW_FUNCTIONS = 64 }; /* are done before a thread has started */
    unsigned threads = w->list.count <= FEW_FUNCTIONS ? 1 : w->options->threads;
    sections s = {.w = w};
    if (pgo_parallel(threads, 2, prepare, &s, out->err)) {
        describe(&s);
        pgo_buffer summary = s.bytes[SUMMARY];
        summary.err = out->err;
        s.bytes[SUMMARY] = (pgo_buffer){0};
        keep(&s, SUMMARY, &summary);
        if (pgo_parallel(threads, SYMBOLS + 1, make_section, &s, out->err))
            put_sections(&s, w->options->split ? &split : &whole, out);
    }
    for (size_t i = 0; i < PARTS; i++)
        pgo_buffer_free(&s.bytes[i]);
    return pgo_ok(out->err);
}
