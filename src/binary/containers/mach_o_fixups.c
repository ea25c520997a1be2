#include "binary/containers/mach_o_fixups.h"

#include "binary/fields.h"

enum { NO_CHAIN = 0xffff };

/* How a pointer of 64 bits is packed. `next` counts strides from one pointer to the next. */
typedef struct pointer_format {
    uint16_t number;
    uint8_t stride, next_bits, target_bits, bind_bit;
    bool counts_from_base;  /* else its target is an address */
    bool has_authenticated; /* with the top bit set, the target is 32 bits from the base */
} pointer_format;

enum { NEXT_SHIFT = 51 };

static const pointer_format formats[] = {
    {1, 8, 11, 43, 62, false, true},  /* arm64e */
    {2, 4, 12, 36, 63, false, false}, /* the first for x86-64 and arm64 */
    {6, 4, 12, 36, 63, true, false},  /* their later one */
    {7, 4, 11, 43, 62, true, true},   /* arm64e, in the kernel */
    {9, 8, 11, 43, 62, true, true},   /* arm64e, in newer programs */
    {12, 8, 11, 43, 62, true, true},  /* the same, with more imports */
};

static uint64_t low_bits(uint64_t value, unsigned count)
{
    return value & ((UINT64_C(1) << count) - 1);
}

static uint64_t target_of(const pgo_binary *binary, const pointer_format *format, uint64_t packed)
{
    if (packed >> format->bind_bit & 1)
        return 0;
    if (format->has_authenticated && packed >> 63)
        return binary->image_base + low_bits(packed, 32);
    uint64_t target = low_bits(packed, format->target_bits);
    if (format->counts_from_base)
        target += binary->image_base;
    return target | low_bits(packed >> format->target_bits, 8) << 56;
}

/* A cursor at the list of where a segment's chains start. False if it has none. */
static bool seek_starts(const pgo_binary *binary, size_t segment, pgo_cursor *c, pgo_failure *err)
{
    pgo_str fixups = pgo_slice(binary->file, binary->tables.fixups_offset,
                               binary->tables.fixups_size, "chained fixups", err);
    *c = pgo_binary_cursor(binary, fixups, err);
    c->origin = binary->tables.fixups_offset;
    pgo_read_u32(c, "version of the fixups");
    uint64_t table = pgo_read_u32(c, "offset of the chain starts");
    pgo_seek(c, table, "chain starts");
    if (segment >= pgo_read_u32(c, "number of segments"))
        return false;
    pgo_take(c, segment, 4, "offsets of chain starts");
    uint32_t offset = pgo_read_u32(c, "offset of a segment's chain starts");
    if (offset == 0)
        return false;
    return pgo_seek(c, table + offset, "chain starts of a segment");
}

bool pgo_mach_o_find_fixups(pgo_binary *binary, pgo_failure *err)
{
    if (binary->tables.fixups_size == 0)
        return true;
    /* Sections are in the order of their segments. */
    size_t segment = 0;
    for (size_t i = 0; i < binary->section_count && pgo_ok(err); i++) {
        pgo_section *section = &binary->sections[i];
        if (section->stored.size == 0)
            continue;
        for (; segment < binary->segment_count; segment++)
            if (section->address - binary->segments[segment].address <
                binary->segments[segment].memory_size)
                break;
        pgo_cursor starts;
        if (segment < binary->segment_count && seek_starts(binary, segment, &starts, err))
            section->relocations = (uint32_t)segment + 1;
    }
    return pgo_ok(err);
}

static const pointer_format *find_format(uint16_t number, pgo_failure *err)
{
    for (size_t i = 0; i < PGO_COUNT(formats); i++)
        if (formats[i].number == number)
            return &formats[i];
    pgo_failure_set(err, PGO_UNSUPPORTED,
                    "its pointers are chained in format %u, which is not read; link with "
                    "-Wl,-no_fixup_chains",
                    number);
    return NULL;
}

/* A chain may start in an earlier section, so it is followed in the file. It ends with its page. */
static void follow_chain(const pgo_binary *binary, const pointer_format *format, uint64_t offset,
                         uint64_t page_end, pgo_str stored, char *content, pgo_failure *err)
{
    uint64_t section_offset = (uint64_t)(stored.data - binary->file.data);
    while (offset < page_end) {
        pgo_str field = pgo_slice(binary->file, offset, 8, "chained pointer", err);
        if (field.size == 0)
            return;
        uint64_t packed = pgo_le64(field.data), at = offset - section_offset;
        if (at < stored.size && stored.size - at >= 8)
            pgo_store_le64(content + at, target_of(binary, format, packed));
        uint64_t next = low_bits(packed >> NEXT_SHIFT, format->next_bits);
        if (next == 0)
            return;
        offset += next * format->stride;
    }
    pgo_failure_set(err, PGO_MALFORMED, "a chain of pointers leaves its page at byte %" PRIu64,
                    offset);
}

bool pgo_mach_o_relocate(const pgo_binary *binary, const pgo_section *section, char *content,
                         size_t size, pgo_failure *err)
{
    const pgo_segment *segment = &binary->segments[section->relocations - 1];
    pgo_cursor c;
    seek_starts(binary, section->relocations - 1, &c, err);
    pgo_read_u32(&c, "size of the chain starts");
    uint64_t page_size = pgo_read_u16(&c, "page size");
    const pointer_format *format = find_format(pgo_read_u16(&c, "pointer format"), err);
    pgo_take(&c, 12, 1, "segment offset and greatest pointer");
    uint16_t page_count = pgo_read_u16(&c, "number of pages");
    if (!format)
        return false;

    uint64_t start = section->address - segment->address;
    for (uint64_t page = 0; page < page_count && pgo_ok(err); page++) {
        uint16_t first = pgo_read_u16(&c, "start of a chain");
        uint64_t page_start = page * page_size;
        if (first == NO_CHAIN || page_start + page_size <= start || page_start >= start + size)
            continue;
        uint64_t offset = segment->offset + page_start;
        follow_chain(binary, format, offset + first, offset + page_size, section->stored, content,
                     err);
    }
    return pgo_ok(err);
}
