#include "instr/build_ids.h"

#include "instr/malformed.h"

bool pgo_read_build_ids(pgo_cursor *section, bool padded, pgo_arena *arena, pgo_strs *ids)
{
    pgo_failure *err = section->err;
    while (pgo_cursor_more(section)) {
        uint64_t at = pgo_cursor_offset(section), size = pgo_read_u64(section, "binary id length");
        uint64_t room = pgo_add_saturating(size, padded ? pgo_padding8(size) : 0);
        if (size == 0)
            return pgo_malformed(err, "binary id length is 0 at byte %" PRIu64, at);
        if (room > pgo_cursor_left(section))
            return pgo_malformed(err,
                                 "not enough data to read binary id data at byte %" PRIu64
                                 ": expected %" PRIu64 " bytes, found %zu",
                                 at, room, pgo_cursor_left(section));
        const uint8_t *bytes = pgo_take(section, room, 1, "binary id");
        pgo_str id =
            bytes ? pgo_arena_copy(arena, (pgo_str){(const char *)bytes, size}, err) : (pgo_str){0};
        if (!id.data || !PGO_PUSH(ids, err, id))
            return false;
    }
    return pgo_ok(err);
}

void pgo_put_build_ids(pgo_buffer *out, const pgo_strs *ids)
{
    uint64_t size = 0;
    for (size_t i = 0; i < ids->count; i++)
        size += 8 + ids->items[i].size + pgo_padding8(ids->items[i].size);
    pgo_put_le64(out, size);
    for (size_t i = 0; i < ids->count; i++) {
        pgo_put_le64(out, ids->items[i].size);
        pgo_put_str(out, ids->items[i]);
        pgo_put_repeated(out, '\0', pgo_padding8(ids->items[i].size));
    }
}
