/* images SEED ROUNDS: paints pictures, and saves and loads them in four formats with the stb
 * libraries. The seed picks their sizes and contents. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { LONGEST_SIDE = 192, CHANNELS = 3, FORMATS = 4 };

typedef struct file {
    int size;
    unsigned char bytes[2 * LONGEST_SIDE * LONGEST_SIDE * CHANNELS];
} file;

static int below(uint64_t *seed, int limit)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (int)(*seed >> 33) % limit;
}

/* Overlapping boxes that are flat, shaded or noisy. */
static void paint(unsigned char *pixels, int width, int height, uint64_t *seed)
{
    memset(pixels, 200, (size_t)width * height * CHANNELS);
    for (int box = 0; box < 12; box++) {
        int left = below(seed, width), top = below(seed, height);
        int shade = below(seed, 256), slope = below(seed, 3), noise = 1 + below(seed, 2) * 24;
        for (int y = top; y < height && y < top + height / 3; y++)
            for (int x = left * CHANNELS; x < width * CHANNELS && x < (left + 50) * CHANNELS; x++)
                pixels[y * width * CHANNELS + x] =
                    (unsigned char)(shade * (x % CHANNELS + 1) + slope * y + below(seed, noise));
    }
}

static void append(void *context, void *data, int size)
{
    file *out = context;
    memcpy(out->bytes + out->size, data, (size_t)size);
    out->size += size;
}

static int save(file *out, int format, const unsigned char *pixels, int width, int height)
{
    out->size = 0;
    if (format == 0)
        return stbi_write_png_to_func(append, out, width, height, CHANNELS, pixels, 0);
    if (format == 1)
        return stbi_write_jpg_to_func(append, out, width, height, CHANNELS, pixels, 85);
    if (format == 2)
        return stbi_write_tga_to_func(append, out, width, height, CHANNELS, pixels);
    return stbi_write_bmp_to_func(append, out, width, height, CHANNELS, pixels);
}

int main(int argc, char **argv)
{
    static unsigned char pixels[LONGEST_SIDE * LONGEST_SIDE * CHANNELS];
    static file saved;
    if (argc != 3)
        return 2;
    uint64_t seed = strtoull(argv[1], NULL, 10), sum = 0;
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        int width = 64 + below(&seed, 128), height = 64 + below(&seed, 128), channels;
        paint(pixels, width, height, &seed);
        for (int format = 0; format < FORMATS; format++) {
            if (!save(&saved, format, pixels, width, height))
                return 1;
            for (int wanted = 1; wanted <= 4; wanted++) {
                unsigned char *loaded = stbi_load_from_memory(saved.bytes, saved.size, &width,
                                                              &height, &channels, wanted);
                if (!loaded)
                    return 1;
                sum = sum * 31 + loaded[below(&seed, width * height)] + (uint64_t)saved.size;
                stbi_image_free(loaded);
            }
        }
    }
    printf("%llu\n", (unsigned long long)sum);
    return 0;
}
