/* The one libFuzzer target. It writes each input to a file and runs commands of pgokit on it in
 * this process, so what a parser lets through also reaches the merge, the writers and the views.
 * run.py chooses the parser, through the environment:
 *
 *     FUZZ_COMMANDS  one on each line; one that starts with + must succeed if the one before did,
 *                    and one that starts with llvm-cov runs under that name
 *     FUZZ_FILE      where the input goes
 *     FUZZ_SIZE_AT   if set, FUZZ_FILE is an ELF file whose last section the input replaces, and
 *                    this is the offset of that section's size field
 */
#include "base/hash.h"
#include "base/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_WORDS = 32 };

int pgokit_main(int argc, char **argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool has_exact_views;

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* The linker's --wrap sends the product's calls to these. */
#define WRAPPER(name) __asm__("__wrap_" #name)
#define ORIGINAL(name) __asm__("__real_" #name)

typedef const uint8_t *loader(pgo_source *, uint64_t, uint64_t, const char *, pgo_failure *);
loader load_exactly WRAPPER(pgo_source_load), load_window ORIGINAL(pgo_source_load);
void *map_to_heap(void *at, size_t size, int access, int flags, int fd, off_t offset)
    WRAPPER(mmap64);
int unmap_from_heap(void *block, size_t size) WRAPPER(munmap);
int ignore_advice(void *block, size_t size, int advice) WRAPPER(madvise);
uint32_t stated_checksum(uint32_t start, const uint8_t *data, size_t size)
    WRAPPER(libdeflate_crc32);

/* A small input fits one window, which would hide a read past a view or of a stale one. */
const uint8_t *load_exactly(pgo_source *source, uint64_t offset, uint64_t size, const char *what,
                            pgo_failure *err)
{
    const uint8_t *view = load_window(source, offset, size, what, err);
    if (!view || size == 0 || !has_exact_views)
        return view;
    uint8_t *copy = malloc(size);
    require(copy);
    memcpy(copy, view, size);
    free(source->storage.items);
    source->window = source->storage.items = copy;
    source->storage.capacity = size;
    source->window_end = offset + size;
    return copy;
}

/* The sanitizer does not watch the ends of a mapping. */
void *map_to_heap(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
    (void)at, (void)access, (void)flags;
    void *block = malloc(size);
    require(block && pread(fd, block, size, offset) == (ssize_t)size);
    return block;
}

int unmap_from_heap(void *block, size_t size)
{
    (void)size;
    free(block);
    return 0;
}

int ignore_advice(void *block, size_t size, int advice)
{
    (void)block, (void)size, (void)advice;
    return 0;
}

/* No mutation would get past a checksum. A compact entry has its own just before what it covers. */
uint32_t stated_checksum(uint32_t start, const uint8_t *data, size_t size)
{
    (void)start, (void)size;
    return pgo_le32(data - 4);
}

static void write_input(const char *path, const uint8_t *data, size_t size)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    const char *field = getenv("FUZZ_SIZE_AT");
    uint64_t start = 0, stated = size;
    if (field) {
        off_t at = strtol(field, NULL, 10);
        require(pread(fd, &start, 8, at - 8) == 8 && pwrite(fd, &stated, 8, at) == 8);
    }
    require(pwrite(fd, data, size, (off_t)start) == (ssize_t)size &&
            ftruncate(fd, (off_t)(start + size)) == 0 && close(fd) == 0);
}

static bool succeeds(char *command)
{
    char *words[MAX_WORDS + 1] = {"pgokit"};
    int count = pgo_str_starts(pgo_str_of(command), "llvm-cov ") ? 0 : 1;
    while (command && count < MAX_WORDS)
        words[count++] = strsep(&command, " ");
    return pgokit_main(count, words) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = getenv("FUZZ_FILE"), *script = getenv("FUZZ_COMMANDS");
    if (!path || !script) {
        fputs("start this through tests/fuzz/run.py\n", stderr);
        exit(2);
    }
    write_input(path, data, size);
    has_exact_views = pgo_hash_bytes(data, size) & 1;
    char *commands = strdup(script);
    bool ok = true;
    for (char *rest = commands, *command; (command = strsep(&rest, "\n"));) {
        if (command[0] != '+')
            ok = succeeds(command);
        else if (ok)
            require(succeeds(command + 1));
    }
    free(commands);
    return 0;
}
