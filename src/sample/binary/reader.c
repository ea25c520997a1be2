/* How the binary, compact binary and extended binary formats arrange their parts. */
#include "sample/binary/reader.h"

#include "sample/binary/binary.h"
#include "sample/binary/decode.h"
#include "sample/binary/layout.h"

static bool has_magic(pgo_source *source, uint64_t last_byte, pgo_failure *err)
{
    pgo_str head = pgo_source_head(source, 64, err);
    pgo_failure ignored;
    pgo_failure_clear(&ignored);
    pgo_cursor c = pgo_cursor_over(head.data, head.size, &ignored);
    return pgo_read_uleb(&c, "magic") == (PGO_SAMPLE_MAGIC | last_byte);
}

bool pgo_sample_sniff_binary(pgo_source *source, pgo_failure *err)
{
    return has_magic(source, PGO_SAMPLE_MAGIC_BINARY, err);
}

bool pgo_sample_sniff_compact(pgo_source *source, pgo_failure *err)
{
    return has_magic(source, PGO_SAMPLE_MAGIC_COMPACT, err);
}

bool pgo_sample_sniff_extended(pgo_source *source, pgo_failure *err)
{
    return has_magic(source, PGO_SAMPLE_MAGIC_EXTENDED, err);
}

bool pgo_sample_read_binary(pgo_sample_reader *r)
{
    bool is_compact = r->file->format == PGO_SAMPLE_COMPACT;
    pgo_cursor c = pgo_source_cursor(r->source, 0, r->source->size, "profile", r->err);
    if (!pgo_sample_decode_magic(r, &c))
        return false;
    if (!pgo_sample_decode_summary(r, &c))
        return false;
    if (!pgo_sample_decode_names(r, &c, is_compact ? PGO_SAMPLE_NAMES_MD5 : PGO_SAMPLE_NAMES_TEXT))
        return false;
    if (is_compact) {
        /* The functions end where a table of their offsets starts. */
        uint64_t end = pgo_read_u64(&c, "offset of the function table");
        c = pgo_take_cursor(&c, end - c.at, "functions");
    }
    return pgo_sample_decode_functions(r, &c);
}

/* The sections together may claim no more bytes than the file has. Else a small file could list
 * one section many times, and take time out of proportion to its size. */
static bool read_section_table(pgo_sample_reader *r)
{
    enum { MAX_START = 10 + 10 + 8, ROW_SIZE = 4 * 8 };
    uint64_t size = r->source->size;
    pgo_cursor c = pgo_source_cursor(r->source, 0, pgo_min(size, MAX_START), "header", r->err);
    pgo_sample_decode_magic(r, &c);
    uint64_t count = pgo_read_u64(&c, "number of sections");
    if (!pgo_ok(r->err))
        return false;
    c = pgo_source_cursor(r->source, c.at, pgo_mul_saturating(count, ROW_SIZE), "section table",
                          r->err);
    uint64_t claimed = 0;
    while (pgo_cursor_more(&c)) {
        pgo_sample_section section;
        section.type = pgo_read_u64(&c, "type");
        section.flags = pgo_read_u64(&c, "flags");
        section.offset = pgo_read_u64(&c, "offset");
        section.size = pgo_read_u64(&c, "size");
        if (section.size && (section.offset > size || section.size > size - section.offset))
            return pgo_fail(r->err, PGO_TRUNCATED,
                            "a section of %" PRIu64 " bytes at byte 0x%" PRIx64
                            " passes the end of the file, which has %" PRIu64,
                            section.size, section.offset, size);
        claimed += section.size;
        if (claimed > size)
            return pgo_fail(r->err, PGO_MALFORMED,
                            "the section at byte 0x%" PRIx64 " overlaps another", section.offset);
        if (!PGO_PUSH(&r->file->sections, r->err, section))
            return false;
    }
    return pgo_ok(r->err);
}

/* The symbols move with the functions, or the list would be of names that the build lacks. */
static bool decode_symbols(pgo_sample_reader *r, pgo_cursor *c)
{
    pgo_buffer scratch = {.err = r->err};
    while (pgo_cursor_more(c)) {
        pgo_str text = pgo_read_string(c, "symbol");
        if (r->options->limits_symbols && r->profile->symbols.count >= r->options->max_symbols)
            continue;
        text = pgo_path_map_apply(r->options->paths, text, &scratch);
        const pgo_sample_name *symbol = pgo_sample_intern(r->profile->names, text, r->err);
        if (!symbol || !PGO_PUSH(&r->profile->symbols, r->err, symbol))
            break;
    }
    pgo_buffer_free(&scratch);
    return pgo_ok(r->err);
}

/* Read as if it lacked the flag, such a section could give wrong names and no error. */
static bool refuse_layout(pgo_sample_reader *r, const pgo_sample_section *section, const char *what)
{
    return pgo_fail(r->err, PGO_UNSUPPORTED,
                    "the section at byte 0x%" PRIx64 " holds %s, a layout newer than LLVM 23's; "
                    "have its producer write the default layout",
                    section->offset, what);
}

static pgo_sample_name_coding name_coding(uint64_t flags)
{
    if (flags & PGO_NAMES_FIXED_LENGTH)
        return PGO_SAMPLE_NAMES_FIXED_MD5;
    if (flags & PGO_NAMES_MD5)
        return PGO_SAMPLE_NAMES_MD5;
    return PGO_SAMPLE_NAMES_TEXT;
}

static bool decode_provenance(pgo_sample_profile *profile, pgo_cursor *c)
{
    if (!pgo_provenance_decode(&profile->provenance, c))
        return false;
    if (pgo_cursor_more(c))
        profile->traits.numberings = pgo_read_uleb(c, "numbering") & PGO_NUMBERED_BY_GCC;
    else if (pgo_provenance_is_known(&profile->provenance))
        profile->traits.numberings = PGO_NUMBERED_BY_LLVM;
    return pgo_ok(c->err);
}

bool pgo_sample_decode_section(pgo_sample_reader *r, const pgo_sample_section *section,
                               pgo_cursor *c)
{
    pgo_sample_traits *traits = &r->profile->traits;
    uint64_t flags = section->flags;
    switch (section->type) {
    case PGO_SECTION_SUMMARY:
        traits->has_contexts |= (flags & PGO_SUMMARY_CONTEXTS) != 0;
        traits->flow_sensitive |= (flags & PGO_SUMMARY_FLOW_SENSITIVE) != 0;
        traits->preinlined |= (flags & PGO_SUMMARY_PREINLINED) != 0;
        traits->is_partial |= (flags & PGO_SUMMARY_PARTIAL) != 0;
        r->has_vtables = flags & PGO_SUMMARY_VTABLES;
        return pgo_sample_decode_summary(r, c);
    case PGO_SECTION_NAMES:
        if (flags & PGO_NAMES_SEARCH_TREES)
            return refuse_layout(r, section, "names in Eytzinger order");
        traits->has_unique_md5s |= flags & PGO_NAMES_MD5 && flags & PGO_NAMES_UNIQUE_SUFFIX;
        return pgo_sample_decode_names(r, c, name_coding(flags));
    case PGO_SECTION_CONTEXTS:
        return pgo_sample_decode_contexts(r, c);
    case PGO_SECTION_FUNCTIONS:
        return pgo_sample_decode_functions(r, c);
    case PGO_SECTION_METADATA:
        traits->has_probes = flags & PGO_METADATA_PROBES;
        return pgo_sample_decode_metadata(r, c, flags & PGO_METADATA_ATTRIBUTES);
    case PGO_SECTION_PROVENANCE:
        return decode_provenance(r->profile, c);
    default:
        if (flags & PGO_SYMBOLS_MD5)
            return refuse_layout(r, section, "a symbol list of MD5s");
        return decode_symbols(r, c);
    }
}

/* The offsets only serve a compiler that loads some of the functions, and the format lets a reader
 * pass over types that it does not know. */
static bool is_needed(const pgo_sample_section *section)
{
    switch (section->type) {
    case PGO_SECTION_SUMMARY:
    case PGO_SECTION_NAMES:
    case PGO_SECTION_SYMBOLS:
    case PGO_SECTION_METADATA:
    case PGO_SECTION_CONTEXTS:
    case PGO_SECTION_FUNCTIONS:
    case PGO_SECTION_PROVENANCE:
        return section->size > 0;
    default:
        return false;
    }
}

static pgo_cursor inflate(pgo_cursor *c, pgo_inflater *inflater, pgo_buffer *plain)
{
    uint64_t plain_size = pgo_read_uleb(c, "size");
    uint64_t packed_size = pgo_read_uleb(c, "compressed size");
    const char *packed = (const char *)pgo_take(c, packed_size, 1, "compressed section");
    plain->size = 0;
    if (packed && !pgo_inflate(inflater, (pgo_str){packed, packed_size}, plain_size, plain))
        pgo_failure_at(c->err, "Uncompress failure");
    return pgo_cursor_over(plain->data, pgo_ok(c->err) ? plain->size : 0, c->err);
}

pgo_cursor pgo_sample_section_cursor(pgo_sample_reader *r, const pgo_sample_section *section,
                                     pgo_inflater *inflater, pgo_buffer *plain)
{
    pgo_cursor c = pgo_source_cursor(r->source, section->offset, section->size, "section", r->err);
    return section->flags & PGO_SECTION_COMPRESSED ? inflate(&c, inflater, plain) : c;
}

static void note_moved_symbols(pgo_sample_reader *r, pgo_cursor *c)
{
    pgo_buffer scratch = {.err = r->err};
    while (pgo_cursor_more(c)) {
        pgo_str symbol = pgo_read_string(c, "symbol");
        pgo_str moved = pgo_path_map_apply(r->options->paths, symbol, &scratch);
        if (moved.data == symbol.data)
            continue;
        uint64_t *md5 = pgo_map_insert(&r->moved_md5s, pgo_md5(symbol), r->err);
        if (md5)
            *md5 = pgo_md5(moved);
    }
    pgo_buffer_free(&scratch);
}

/* An MD5 hides the path in a name, but the symbol list spells the names out even then. */
static void find_moved_md5s(pgo_sample_reader *r, pgo_inflater *inflater, pgo_buffer *plain)
{
    bool has_md5s = false;
    for (size_t i = 0; i < r->file->sections.count && pgo_ok(r->err); i++) {
        const pgo_sample_section *section = &r->file->sections.items[i];
        if (section->type == PGO_SECTION_NAMES)
            has_md5s = section->flags & PGO_NAMES_MD5;
        if (!has_md5s || section->type != PGO_SECTION_SYMBOLS)
            continue;
        if (section->size == 0 || section->flags & PGO_SYMBOLS_MD5)
            continue;
        pgo_cursor c = pgo_sample_section_cursor(r, section, inflater, plain);
        note_moved_symbols(r, &c);
    }
}

/* The table lists each section after those that it refers to, so one pass in its order will do. */
bool pgo_sample_read_extended(pgo_sample_reader *r)
{
    pgo_inflater inflater = {0};
    pgo_buffer plain = {.err = r->err};
    if (read_section_table(r) && r->options->paths)
        find_moved_md5s(r, &inflater, &plain);
    for (size_t i = 0; i < r->file->sections.count && pgo_ok(r->err); i++) {
        const pgo_sample_section *section = &r->file->sections.items[i];
        if (!is_needed(section) || r->options->sections_only)
            continue;
        bool is_compressed = section->flags & PGO_SECTION_COMPRESSED;
        pgo_cursor c = pgo_sample_section_cursor(r, section, &inflater, &plain);
        if (pgo_ok(r->err))
            pgo_sample_decode_section(r, section, &c);
        if (pgo_cursor_more(&c))
            pgo_failure_set(r->err, PGO_MALFORMED,
                            "byte 0x%" PRIx64 ": %zu bytes are left at the end of a section",
                            pgo_cursor_offset(&c), pgo_cursor_left(&c));
        if (is_compressed)
            pgo_failure_at(r->err, "in the compressed section at byte 0x%" PRIx64, section->offset);
    }
    pgo_inflater_free(&inflater);
    pgo_buffer_free(&plain);
    return pgo_ok(r->err);
}
