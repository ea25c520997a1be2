#include "instr/raw/copy.h"

#include "instr/raw/module.h"

/* No header gives the size of the value data, but each of its blocks begins with its own. */
static uint64_t end_of_profile(pgo_source *source, const pgo_raw_header *header, pgo_failure *err)
{
    pgo_raw_module module = {.source = source, .next_values = header->values_offset};
    while (module.next_values < source->size && pgo_raw_module_has_values(&module, err)) {
        const uint8_t *size = pgo_source_view(source, module.next_values, 4, "value data", err);
        if (!size)
            break;
        module.next_values += pgo_max(8, pgo_load32(size, header->big_endian));
    }
    return module.next_values;
}

static void copy_bytes(pgo_source *source, uint64_t start, uint64_t end, pgo_buffer *out)
{
    for (uint64_t at = start, size; at < end && pgo_ok(out->err); at += size) {
        size = pgo_min(end - at, PGO_WINDOW_SIZE);
        const uint8_t *bytes = pgo_source_view(source, at, size, "file", out->err);
        if (bytes)
            pgo_put_block(out, bytes, size);
    }
    pgo_put_repeated(out, 0, (start - end) % 8);
}

void pgo_raw_copy_profiles(pgo_source *source, bool keeps_all, pgo_buffer *out)
{
    for (uint64_t at = 0; pgo_ok(out->err) && pgo_raw_find_next(source, &at, out->err);) {
        pgo_raw_header header;
        if (!pgo_raw_read_header(source, at, &header, out->err))
            return;
        uint64_t end = end_of_profile(source, &header, out->err);
        if (keeps_all || header.records.size || header.counters.size)
            copy_bytes(source, at, end, out);
        at = end;
    }
}
