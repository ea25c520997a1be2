#include "record/checksums.h"

#include "binary/debug_file.h"
#include "binary/fingerprint.h"

/* PERF_RECORD_MMAP2. The path follows, padded to eight bytes, and then the time and such. */
typedef struct mapping {
    struct perf_event_header header;
    uint32_t pid, thread;
    uint64_t start, size, offset;
    union {
        struct {
            uint64_t device, inode, generation;
        };
        struct {
            uint8_t id_size, unused[3];
            char id[20];
        };
    };
    uint32_t protection, flags;
} mapping;

/* NULL if the path leads to another file by now. The process may have its own root, or be gone. */
static pgo_binary *open_mapped(const mapping *map, const char *path, pgo_failure *err)
{
    pgo_binary *binary = pgo_binary_try(pgo_format(err, "/proc/%u/root%s", map->thread, path),
                                        PGO_BINARY_MAPPED, err);
    if (!binary)
        binary = pgo_binary_try(pgo_format(err, "%s", path), PGO_BINARY_MAPPED, err);
    if (binary && binary->source->status.st_ino == map->inode)
        return binary;
    pgo_binary_close(binary);
    return NULL;
}

/* Fills in the id, which stays empty if the file cannot be read. */
static void find_checksum(const mapping *map, const char *path, mapping *notice, pgo_map *known,
                          pgo_failure *err)
{
    enum { CHECKSUM_SIZE = 4 };
    pgo_binary *binary = open_mapped(map, path, err);
    if (!binary)
        return;
    const struct stat *file = &binary->source->status;
    const uint64_t version[] = {file->st_dev, file->st_ino, (uint64_t)file->st_ctim.tv_sec,
                                (uint64_t)file->st_ctim.tv_nsec};
    uint64_t *checksum = pgo_map_insert(known, pgo_hash_bytes(version, sizeof version), err);
    if (checksum && !*checksum) {
        pgo_fingerprint found = pgo_fingerprint_of_code(binary);
        memcpy(checksum, found.bytes, CHECKSUM_SIZE);
    }
    if (checksum && *checksum) {
        notice->id_size = CHECKSUM_SIZE;
        memcpy(notice->id, checksum, CHECKSUM_SIZE);
    }
    pgo_binary_close(binary);
}

size_t pgo_put_checksum_record(pgo_buffer *out, const struct perf_event_header *record,
                               pgo_map *known)
{
    if (record->type != PERF_RECORD_MMAP2 || record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        return 0;
    mapping map;
    memcpy(&map, record, sizeof map);
    const char *path = (const char *)record + sizeof map;
    if (path[0] != '/' || path[1] == '/')
        return 0;
    size_t path_size = strlen(path) + 1, marked_size = strlen(PGO_CHECKSUM_MARK) + path_size;
    size_t trailer_at = sizeof map + path_size + pgo_padding8(path_size);
    size_t trailer_size = record->size - trailer_at;
    size_t size = sizeof map + marked_size + pgo_padding8(marked_size) + trailer_size;
    uint16_t misc =
        PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA | PERF_RECORD_MISC_MMAP_BUILD_ID;
    mapping notice = {{PERF_RECORD_MMAP2, misc, (uint16_t)size}, map.pid, map.thread};
    find_checksum(&map, path, &notice, known, out->err);
    pgo_put_bytes(out, &notice, sizeof notice);
    pgo_put(out, PGO_CHECKSUM_MARK);
    pgo_put_bytes(out, path, path_size);
    pgo_put_repeated(out, '\0', pgo_padding8(marked_size));
    pgo_put_bytes(out, (const char *)record + trailer_at, trailer_size);
    return size;
}
