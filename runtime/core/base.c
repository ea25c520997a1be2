#include "base.h"

void pgo_rt_copy(void *to, const void *from, size_t size)
{
    uint8_t *out = to;
    const uint8_t *in = from;
    for (; size >= 8; size -= 8, out += 8, in += 8)
        *(pgo_rt_u64 *)out = *(const pgo_rt_u64 *)in;
    while (size--)
        *out++ = *in++;
}

void pgo_rt_fill(void *to, size_t size, uint64_t word)
{
    uint8_t *out = to;
    for (; size >= 8; size -= 8, out += 8)
        *(pgo_rt_u64 *)out = word;
    while (size--)
        *out++ = (uint8_t)word;
}
