#include "base/pack.h"

uint64_t pgo_unpack_below(pgo_cursor *in, uint64_t limit)
{
    uint64_t number = pgo_unpack_number(in);
    if (number < limit)
        return number;
    pgo_failure_set(in->err, PGO_MALFORMED,
                    "a message from another rank is damaged before byte %zu", in->at);
    return 0;
}

pgo_str pgo_unpack_text(pgo_cursor *in)
{
    size_t size = pgo_unpack_count(in);
    const uint8_t *bytes = pgo_take(in, size, 1, "text from another rank");
    return bytes ? (pgo_str){(const char *)bytes, size} : (pgo_str){"", 0};
}

void pgo_unpack_bytes(pgo_cursor *in, void *to, size_t size)
{
    const uint8_t *bytes = pgo_take(in, size, 1, "data from another rank");
    if (bytes)
        memcpy(to, bytes, size);
}
