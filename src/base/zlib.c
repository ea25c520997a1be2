#include "base/zlib.h"

#include <libdeflate.h>

bool pgo_inflate_into(pgo_inflater *inflater, pgo_str packed, char *plain, size_t plain_size,
                      pgo_failure *err)
{
    if (!inflater->state)
        inflater->state = libdeflate_alloc_decompressor();
    if (!inflater->state)
        return pgo_fail(err, PGO_NO_MEMORY, "out of memory");
    return libdeflate_zlib_decompress(inflater->state, packed.data, packed.size, plain, plain_size,
                                      NULL) == LIBDEFLATE_SUCCESS;
}

bool pgo_inflate(pgo_inflater *inflater, pgo_str packed, uint64_t plain_size, pgo_buffer *out)
{
    if (plain_size / PGO_BEST_ZLIB_RATIO <= packed.size) {
        char *plain = pgo_put_space(out, plain_size);
        if (!plain)
            return false;
        if (pgo_inflate_into(inflater, packed, plain, plain_size, out->err))
            return true;
        out->size -= plain_size;
    }
    return pgo_fail(out->err, PGO_MALFORMED,
                    "failed to uncompress data (zlib): %zu bytes do not inflate to the expected "
                    "%" PRIu64,
                    packed.size, plain_size);
}

void pgo_inflater_free(pgo_inflater *inflater)
{
    libdeflate_free_decompressor(inflater->state);
    inflater->state = NULL;
}

static bool compress(pgo_str plain, int level, bool as_gzip, pgo_buffer *out)
{
    struct libdeflate_compressor *state = libdeflate_alloc_compressor(level);
    if (!state)
        return pgo_fail(out->err, PGO_NO_MEMORY, "out of memory");
    size_t bound = libdeflate_gzip_compress_bound(state, plain.size); /* the longer wrapper */
    char *packed = pgo_put_space(out, bound);
    if (packed) {
        size_t size = as_gzip
                          ? libdeflate_gzip_compress(state, plain.data, plain.size, packed, bound)
                          : libdeflate_zlib_compress(state, plain.data, plain.size, packed, bound);
        out->size -= bound - size;
    }
    libdeflate_free_compressor(state);
    return packed != NULL;
}

bool pgo_deflate(pgo_str plain, int level, pgo_buffer *out)
{
    return compress(plain, level, false, out);
}

bool pgo_gzip(pgo_str plain, int level, pgo_buffer *out)
{
    return compress(plain, level, true, out);
}
