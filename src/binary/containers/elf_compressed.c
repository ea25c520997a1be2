#include "binary/containers/elf_compressed.h"

#include "base/zlib.h"
#include "binary/fields.h"

#include <zstd.h>
#include <zstd_errors.h>

enum { METHOD_ZLIB = 1, METHOD_ZSTD = 2 };

/* No stream expands further, so a larger stated size is refused before memory is taken. */
enum { BEST_ZSTD_RATIO = 32768 };

static uint64_t read_header(const pgo_binary *binary, pgo_cursor *c, uint32_t *method)
{
    if (pgo_str_starts((pgo_str){(const char *)c->data, c->limit}, "ZLIB")) {
        *method = METHOD_ZLIB;
        c->big_endian = true;
        pgo_take(c, 4, 1, "magic");
        return pgo_read_u64(c, "uncompressed size");
    }
    unsigned word = binary->is_64_bit ? 8 : 4;
    *method = pgo_read_u32(c, "compression method");
    pgo_take(c, word - 4, 1, "reserved field");
    uint64_t size = pgo_read_sized(c, word, "uncompressed size");
    pgo_read_sized(c, word, "alignment");
    return size;
}

static bool expand(uint32_t method, pgo_str packed, char *plain, size_t size, pgo_failure *err)
{
    if (method == METHOD_ZSTD) {
        size_t result = ZSTD_decompress(plain, size, packed.data, packed.size);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            return pgo_fail(err, PGO_NO_MEMORY, "out of memory");
        return result == size;
    }
    pgo_inflater inflater = {0};
    bool is_whole = pgo_inflate_into(&inflater, packed, plain, size, err);
    pgo_inflater_free(&inflater);
    return is_whole;
}

char *pgo_section_uncompress(const pgo_binary *binary, const pgo_section *section, size_t *size,
                             pgo_arena *arena, pgo_failure *err)
{
    pgo_cursor c = pgo_binary_cursor(binary, section->stored, err);
    uint32_t method;
    uint64_t stated = read_header(binary, &c, &method);
    if (method != METHOD_ZLIB && method != METHOD_ZSTD)
        pgo_failure_set(err, PGO_UNSUPPORTED,
                        "unknown compression method %u; use objcopy --decompress-debug-sections",
                        method);
    if (!pgo_ok(err))
        return NULL;
    pgo_str packed = pgo_str_after(section->stored, c.at);
    uint64_t best_ratio = method == METHOD_ZLIB ? PGO_BEST_ZLIB_RATIO : BEST_ZSTD_RATIO;
    if (stated / best_ratio <= packed.size) {
        *size = stated;
        char *plain = pgo_arena_alloc(arena, stated, 1, err);
        if (plain && expand(method, packed, plain, stated, err)) {
            pgo_binary_evict(binary, packed);
            return plain;
        }
    }
    pgo_failure_set(err, PGO_MALFORMED, "%zu bytes do not uncompress to the stated %" PRIu64,
                    packed.size, stated);
    return NULL;
}
