/* bzip SEED ROUNDS: packs and unpacks stretches of made-up data with bzip2. The seed picks their
 * sizes and contents. */
#include "corpus.h"

#include <stdlib.h>
#include <string.h>

#include <bzlib.h>

enum { LONGEST = 1 << 17, LEVEL = 2 };

static char packed[2 * LONGEST], unpacked[LONGEST];

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t seed = strtoull(argv[1], NULL, 10), sum = 0;
    make_corpus(&seed);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        int size = 1000 + below(&seed, LONGEST - 1000);
        char *data = corpus + below(&seed, CORPUS - size);
        unsigned packed_size = sizeof packed, unpacked_size = sizeof unpacked;
        BZ2_bzBuffToBuffCompress(packed, &packed_size, data, size, LEVEL, 0, 0);
        BZ2_bzBuffToBuffDecompress(unpacked, &unpacked_size, packed, packed_size, 0, 0);
        if (unpacked_size != (unsigned)size || memcmp(data, unpacked, size) != 0)
            abort();
        sum = sum * 31 + packed_size;
    }
    printf("%llu\n", (unsigned long long)sum);
    return 0;
}
