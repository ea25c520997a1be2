#include "instr/compact/format.h"

#include "instr/malformed.h"

#include <libdeflate.h>

enum { MAGIC_SIZE = 8, CHECKED_FROM = 16 };

typedef enum entry_kind { RUN, GAP, LAYOUT, UNKNOWN } entry_kind;

static const char *const magics[] = {"\xffpgorun\n", "\xffpgogap\n", "\xffpgolay\n"};

static entry_kind kind_of(const void *magic, size_t size)
{
    entry_kind kind = RUN;
    while (kind < UNKNOWN && memcmp(magic, magics[kind], size) != 0)
        kind++;
    return kind;
}

bool pgo_compact_sniff(pgo_str head)
{
    /* An indexed profile starts with the same byte. */
    return head.size > 1 && kind_of(head.data, pgo_min(head.size, MAGIC_SIZE)) != UNKNOWN;
}

static const uint8_t *view_entry(pgo_source *source, uint64_t offset, uint64_t payload,
                                 pgo_failure *err)
{
    uint64_t left = source->size - offset;
    if (left >= PGO_COMPACT_HEADER_SIZE && payload <= left - PGO_COMPACT_HEADER_SIZE)
        return pgo_source_view(source, offset, PGO_COMPACT_HEADER_SIZE + payload, "entry", err);
    pgo_failure_set_as(err, PGO_TRUNCATED, PGO_TRUNCATED_DATA,
                       "the compact entry at byte %" PRIu64 " needs more than "
                       "the %" PRIu64 " bytes that are left; the file was probably copied in part",
                       offset, left);
    return NULL;
}

static bool read_header(pgo_source *source, uint64_t offset, entry_kind *kind, uint64_t *size,
                        pgo_failure *err)
{
    const uint8_t *header = view_entry(source, offset, 0, err);
    if (!header)
        return false;
    *kind = kind_of(header, MAGIC_SIZE);
    *size = pgo_le64(header + 24);
    uint32_t version = pgo_load32(header + 8, false);
    if (*kind == UNKNOWN)
        return pgo_malformed(
            err, "byte %" PRIu64 ": expected a compact entry's magic number; the file is damaged",
            offset);
    if (version == PGO_COMPACT_VERSION)
        return true;
    return pgo_fail(err, PGO_UNSUPPORTED,
                    "unsupported instrumentation profile format version: the compact entry at byte "
                    "%" PRIu64 " has version %" PRIu32
                    ", and this pgokit reads %d; use a newer one",
                    offset, version, PGO_COMPACT_VERSION);
}

static bool read_entry(pgo_source *source, uint64_t offset, entry_kind *kind,
                       pgo_compact_entry *entry, pgo_failure *err)
{
    uint64_t size;
    if (!read_header(source, offset, kind, &size, err))
        return false;
    const uint8_t *bytes = view_entry(source, offset, size, err);
    if (!bytes)
        return false;
    size_t checked = PGO_COMPACT_HEADER_SIZE - CHECKED_FROM + (*kind == GAP ? 0 : size);
    if (libdeflate_crc32(0, bytes + CHECKED_FROM, checked) != pgo_load32(bytes + 12, false))
        return pgo_malformed(
            err, "the compact entry at byte %" PRIu64 " fails its checksum; the file is damaged",
            offset);
    *entry = (pgo_compact_entry){pgo_le64(bytes + 16),
                                 {.data = bytes + PGO_COMPACT_HEADER_SIZE,
                                  .limit = size,
                                  .origin = offset + PGO_COMPACT_HEADER_SIZE,
                                  .err = err}};
    return true;
}

bool pgo_compact_next_run(pgo_source *source, uint64_t *offset, pgo_compact_entry *run,
                          pgo_failure *err)
{
    for (entry_kind kind = GAP; kind == GAP; *offset = run->payload.origin + run->payload.limit) {
        /* Zeros may lie between entries, as they may between raw profiles. */
        if (!pgo_raw_find_next(source, offset, err) || !pgo_ok(err))
            return false;
        if (!read_entry(source, *offset, &kind, run, err))
            return false;
        if (kind == LAYOUT)
            return pgo_fail(err, PGO_INVALID,
                            "this is the layout of compact profiles and holds no counts; name the "
                            "run files beside it");
    }
    return true;
}

bool pgo_compact_read_layout(pgo_source *source, pgo_compact_entry *layout, pgo_failure *err)
{
    entry_kind kind;
    if (!read_entry(source, 0, &kind, layout, err))
        return false;
    if (kind != LAYOUT || PGO_COMPACT_HEADER_SIZE + layout->payload.limit != source->size)
        return pgo_malformed(err, "expected one layout entry and nothing else");
    return true;
}
