#include "base/hash.h"

#include "base/number.h"

#include <md5.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t pgo_md5(pgo_str name)
{
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)name.data, name.size);
    MD5Final(digest, &context);
    return pgo_le64(digest);
}

uint64_t pgo_hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}
