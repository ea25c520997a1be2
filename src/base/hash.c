#include "base/hash.h"

typedef uint32_t md5_word;

#include "base/md5_block.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void pgo_md5_digest(pgo_str message, uint8_t digest[PGO_MD5_SIZE])
{
    md5_word state[4];
    memcpy(state, md5_initial_state, sizeof state);
    for (size_t offset = 0;; offset += MD5_BLOCK) {
        uint8_t scratch[MD5_BLOCK];
        const uint8_t *block = md5_block_at(message, offset, scratch);
        md5_word words[MD5_WORDS];
        for (size_t i = 0; i < MD5_WORDS; i++)
            words[i] = pgo_le32(block + 4 * i);
        md5_compress(state, words);
        if (md5_is_last_block(message, offset))
            break;
    }
    for (size_t i = 0; i < 4; i++)
        pgo_store_le32(digest + 4 * i, state[i]);
}

uint64_t pgo_md5(pgo_str message)
{
    uint8_t digest[PGO_MD5_SIZE];
    pgo_md5_digest(message, digest);
    return pgo_le64(digest);
}

uint64_t pgo_hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}
