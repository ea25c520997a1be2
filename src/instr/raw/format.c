#include "instr/raw/format.h"

#include "instr/malformed.h"

#define MAGIC_64 UINT64_C(0xff6c70726f667281)
#define MAGIC_32 UINT64_C(0xff6c70726f665281)

static const char cut_short[] = "the program was probably killed, or the disk was full, while the "
                                "file was written";

/* Whether `head` starts with the magic number of that width and order, or is a piece of it. */
static bool has_magic(pgo_str head, bool is_64, bool big_endian)
{
    uint64_t magic = is_64 ? MAGIC_64 : MAGIC_32;
    magic = big_endian ? htobe64(magic) : htole64(magic);
    return head.size > 0 && memcmp(head.data, &magic, pgo_min(head.size, 8)) == 0;
}

static bool read_magic(pgo_str head, pgo_raw_header *header)
{
    for (unsigned form = 0; form < 4; form++) {
        header->pointer_size = form & 1 ? 4 : 8;
        header->big_endian = form & 2;
        if (has_magic(head, header->pointer_size == 8, header->big_endian))
            return true;
    }
    return false;
}

bool pgo_raw_sniff(pgo_str head)
{
    pgo_raw_header header;
    return read_magic(head, &header);
}

static bool fail_short_header(uint64_t offset, size_t expected, size_t found, pgo_failure *err)
{
    if (offset)
        return pgo_malformed(err,
                             "not enough space for another header at byte %" PRIu64
                             ": truncated to %zu bytes; %s",
                             offset, found, cut_short);
    return pgo_bad_header(err, PGO_TRUNCATED,
                          "truncated: expected a header of at least %zu bytes, found %zu; %s",
                          expected, found, cut_short);
}

static bool read_version(uint64_t version_word, pgo_raw_header *header, pgo_failure *err)
{
    header->version = (uint32_t)version_word;
    header->flags = version_word - header->version;
    if (header->version < PGO_OLDEST_RAW_VERSION)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "raw profile version mismatch: Profile uses raw profile format version = "
                        "%u; expected version = %d or a later one\nThe file is too old, or "
                        "damaged. Merge it with the llvm-profdata of the compiler that made it; "
                        "pgokit reads the result.",
                        header->version, PGO_OLDEST_RAW_VERSION);
    if (header->version > pgo_newest_raw_version)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "raw profile version mismatch: Profile uses raw profile format version = "
                        "%u; expected version = %u, the newest that pgokit knows, or an older one "
                        "from %d on\nPLEASE update this tool to version in the raw profile, or "
                        "regenerate raw profile with expected version.",
                        header->version, pgo_newest_raw_version, PGO_OLDEST_RAW_VERSION);
    if (header->flags & ~PGO_KNOWN_FLAGS)
        return pgo_bad_header(err, PGO_UNSUPPORTED,
                              "the version word has the unknown flags %#" PRIx64
                              "; the file is damaged, or needs a newer pgokit",
                              header->flags & ~PGO_KNOWN_FLAGS);
    return true;
}

void pgo_raw_describe_records(pgo_raw_header *h)
{
    const pgo_raw_version *v = &pgo_raw_versions[h->version];
    h->pads_build_ids = v->pads_build_ids;
    h->relative_pointers = v->relative_pointers;
    h->value_kinds = v->value_kinds;
    h->counter_size = h->flags & PGO_FLAG_BYTE_COVERAGE ? 1 : 8;
    h->timestamp_size = h->flags & PGO_FLAG_TEMPORAL ? 8 / h->counter_size : 0;
    h->counter_count_at = PGO_RAW_COUNTER_POINTER_AT + v->pointers * h->pointer_size;
    h->function_pointer_at = h->counter_count_at - 2 * h->pointer_size;
    unsigned end = h->counter_count_at + 4 + (2 * v->value_kinds + 3) / 4 * 4;
    if (v->bitmap_pointer) {
        h->bitmap_pointer_at = PGO_RAW_COUNTER_POINTER_AT + v->bitmap_pointer * h->pointer_size;
        h->bitmap_size_at = end;
        end += 4;
    }
    h->record_size = end + (unsigned)pgo_padding8(end);
}

typedef struct section_plan {
    const char *name;
    pgo_extent *extent;
    uint64_t size, padding;
} section_plan;

/* The header gives only sizes, so each section starts where the one before ends. Those that a
 * version lacks have size 0. The sums saturate, so that no size can wrap round into the file. */
static bool place_sections(const uint64_t *w, uint64_t at, uint64_t file_size, pgo_raw_header *h,
                           pgo_failure *err)
{
    uint64_t vtable_size = h->pointer_size == 8 ? 24 : 16;
    const section_plan plans[] = {
        {"binary id", &h->build_ids, w[PGO_WORD_IDS_SIZE], 0},
        {"records", &h->records, pgo_mul_saturating(w[PGO_WORD_RECORDS], h->record_size),
         w[PGO_WORD_PAD_BEFORE_COUNTERS]},
        {"counters", &h->counters, pgo_mul_saturating(w[PGO_WORD_COUNTERS], h->counter_size),
         w[PGO_WORD_PAD_AFTER_COUNTERS]},
        {"bitmap", &h->bitmaps, w[PGO_WORD_BITMAP_BYTES],
         pgo_add_saturating(w[PGO_WORD_PAD_AFTER_BITMAPS], w[PGO_WORD_PAD_AFTER_UNIFORM])},
        {"names", &h->names, w[PGO_WORD_NAMES_SIZE], pgo_padding8(w[PGO_WORD_NAMES_SIZE])},
        {"vtable", &h->vtables, pgo_mul_saturating(w[PGO_WORD_VTABLES], vtable_size), 0},
        {"vtable names", &h->vtable_names, w[PGO_WORD_VTABLE_NAMES_SIZE],
         pgo_padding8(w[PGO_WORD_VTABLE_NAMES_SIZE])},
    };
    for (const section_plan *plan = plans; plan < plans + PGO_COUNT(plans); plan++) {
        *plan->extent = (pgo_extent){at, plan->size};
        at = pgo_add_saturating(at, pgo_add_saturating(plan->size, plan->padding));
        if (at > file_size)
            return pgo_fail_as(err, PGO_TRUNCATED, PGO_TRUNCATED_DATA,
                               "the %s section should end at byte %" PRIu64
                               ", but the file has %" PRIu64 " bytes; %s",
                               plan->name, at, file_size, cut_short);
    }
    h->values_offset = at;
    if (pgo_max(pgo_max(w[PGO_WORD_RECORDS], w[PGO_WORD_COUNTERS]), w[PGO_WORD_BITMAP_BYTES]) >
        INT32_MAX)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "too much profile data: the limit is 2^31 records, counters or bitmap "
                        "bytes in one module");
    return true;
}

/* The version's row says which word is which. They are sorted into an array by kind, in which those
 * that the version lacks stay 0, and from there on all versions are read alike. */
bool pgo_raw_read_header(pgo_source *source, uint64_t offset, pgo_raw_header *header,
                         pgo_failure *err)
{
    *header = (pgo_raw_header){0};
    size_t found = pgo_min(source->size - offset, 16 + 8 * PGO_MAX_RAW_WORDS);
    pgo_cursor c = pgo_source_cursor(source, offset, found, "header", err);
    if (!c.data)
        return false;
    if (found >= 16 && !read_magic((pgo_str){(const char *)c.data, found}, header))
        return pgo_fail(err, PGO_MALFORMED,
                        "invalid instrumentation profile data (bad magic): expected another "
                        "profile or the end of the file at byte %" PRIu64 "; two processes may "
                        "have written the file at once (put %%p or %%m in its name)",
                        offset);
    if (found < 16)
        return fail_short_header(offset, 16, found, err);
    c.big_endian = header->big_endian;
    c.at = 8;
    if (!read_version(pgo_read_u64(&c, "version"), header, err))
        return false;

    const pgo_raw_version *version = &pgo_raw_versions[header->version];
    size_t size = 16 + 8 * strlen((const char *)version->words);
    if (found < size)
        return fail_short_header(offset, size, found, err);
    uint64_t words[PGO_WORD_KINDS] = {0};
    for (const uint8_t *w = version->words; *w != PGO_WORD_END; w++)
        words[*w] = pgo_read_u64(&c, "header");
    if (version->pads_build_ids && words[PGO_WORD_IDS_SIZE] % 8)
        return pgo_bad_header(err, PGO_MALFORMED,
                              "expected a multiple of 8 as the size of the binary ids, found "
                              "%" PRIu64,
                              words[PGO_WORD_IDS_SIZE]);
    if (words[PGO_WORD_UNIFORM_COUNTERS])
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "the profile has %" PRIu64 " uniformity counters, which pgokit cannot "
                        "read; use the llvm-profdata of the compiler that made it",
                        words[PGO_WORD_UNIFORM_COUNTERS]);
    header->counters_base = words[PGO_WORD_COUNTERS_BASE];
    header->bitmaps_base = words[PGO_WORD_BITMAPS_BASE];
    header->names_address = words[PGO_WORD_NAMES_AT];
    pgo_raw_describe_records(header);
    return place_sections(words, offset + size, source->size, header, err);
}

bool pgo_raw_find_next(pgo_source *source, uint64_t *offset, pgo_failure *err)
{
    for (; *offset < source->size; ++*offset) {
        const uint8_t *byte = pgo_source_view(source, *offset, 1, "padding", err);
        if (!byte || *byte)
            return byte != NULL;
    }
    return false;
}
