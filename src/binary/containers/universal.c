#include "binary/containers/universal.h"

#include "binary/architecture.h"
#include "binary/fields.h"

static const uint32_t magic = 0xcafebabe, magic_of_wide_offsets = 0xcafebabf;

/* A Java class has the same magic, and then its version, which is at least 45. */
enum { MAX_SLICES = 42 };

bool pgo_universal_recognize(pgo_str head)
{
    if (head.size < 8)
        return false;
    uint32_t found = pgo_load32(head.data, true), count = pgo_load32(head.data + 4, true);
    return (found == magic || found == magic_of_wide_offsets) && count <= MAX_SLICES;
}

bool pgo_universal_list(pgo_str file, pgo_members *slices, pgo_failure *err)
{
    pgo_cursor c = pgo_cursor_over(file.data, file.size, err);
    c.big_endian = true;
    unsigned word = pgo_read_u32(&c, "magic") == magic ? 4 : 8;
    uint32_t count = pgo_read_u32(&c, "number of slices");
    if (count == 0)
        return pgo_fail(err, PGO_MALFORMED, "the universal header at byte 0 lists no slices");
    for (uint32_t i = 0; i < count && pgo_ok(err); i++) {
        uint32_t cpu = pgo_read_u32(&c, "processor type");
        uint32_t subtype = pgo_read_u32(&c, "processor subtype");
        uint64_t offset = pgo_read_sized(&c, word, "slice offset");
        uint64_t size = pgo_read_sized(&c, word, "slice size");
        pgo_take(&c, word, 1, "slice alignment");
        pgo_member slice = {.name = pgo_str_of(pgo_slice_name(cpu, subtype)),
                            .bytes = pgo_slice(file, offset, size, "slice", err)};
        (void)PGO_PUSH(slices, err, slice);
    }
    return pgo_ok(err);
}
