/* compress SEED ROUNDS: makes up text, tables and noise, and packs and unpacks them with LZ4 as
 * blocks, as frames and at a high level. The seed picks their sizes and contents. */
#include "corpus.h"

#include <stdlib.h>
#include <string.h>

#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>

enum { LONGEST = 1 << 17, FAST_PASSES = 4, HIGH_LEVEL = 6 };

static char packed[2 * LONGEST], unpacked[LONGEST];

static void check(const char *original, int size, int unpacked_size)
{
    if (unpacked_size != size || memcmp(original, unpacked, size) != 0)
        abort();
}

static int as_block(const char *data, int size, int level)
{
    int packed_size = level ? LZ4_compress_HC(data, packed, size, sizeof packed, level)
                            : LZ4_compress_default(data, packed, size, sizeof packed);
    check(data, size, LZ4_decompress_safe(packed, unpacked, packed_size, sizeof unpacked));
    return packed_size;
}

static int as_frame(const char *data, int size)
{
    LZ4F_preferences_t preferences = {.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled};
    size_t packed_size = LZ4F_compressFrame(packed, sizeof packed, data, size, &preferences);
    size_t unpacked_size = sizeof unpacked;
    LZ4F_dctx *context;
    LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    LZ4F_decompress(context, unpacked, &unpacked_size, packed, &packed_size, NULL);
    LZ4F_freeDecompressionContext(context);
    check(data, size, (int)unpacked_size);
    return (int)packed_size;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t seed = strtoull(argv[1], NULL, 10), sum = 0;
    make_corpus(&seed);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        int size = 1000 + below(&seed, LONGEST - 1000);
        for (int pass = 0; pass < FAST_PASSES; pass++) {
            const char *data = corpus + below(&seed, CORPUS - size);
            sum = sum * 31 + (pass % 2 ? as_frame(data, size) : as_block(data, size, 0));
        }
        sum = sum * 31 + as_block(corpus + below(&seed, CORPUS - size), size, HIGH_LEVEL);
    }
    printf("%llu\n", (unsigned long long)sum);
    return 0;
}
