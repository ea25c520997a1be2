#include "instr/compact/layout.h"

#include "instr/malformed.h"
#include "profile/inputs.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static char *sibling_path(const char *path, uint64_t id, pgo_failure *err)
{
    const char *slash = strrchr(path, '/');
    return pgo_format(err, "%.*s%016" PRIx64 PGO_LAYOUT_SUFFIX, slash ? (int)(slash + 1 - path) : 0,
                      path, id);
}

char *pgo_compact_layout_path(const pgo_source *runs, uint64_t id, pgo_failure *err)
{
    if (!runs->path) /* a pipe, for which the working directory stands in */
        return sibling_path("", id, err);
    char *path = sibling_path(runs->path, id, err);
    if (!path || access(path, F_OK) == 0)
        return path;
    struct stat status;
    if (lstat(runs->path, &status) != 0 || !S_ISLNK(status.st_mode))
        return path;
    char target[PATH_MAX];
    if (!realpath(runs->path, target))
        return path;
    free(path);
    return sibling_path(target, id, err);
}

static bool number_records(pgo_compact_layout *layout, const uint8_t *file, pgo_failure *err)
{
    const pgo_raw_header *header = &layout->header;
    for (uint32_t i = 0; i < pgo_raw_record_count(header); i++) {
        const uint8_t *bytes = file + header->records.offset + (size_t)i * header->record_size;
        if (!PGO_PUSH(&layout->targets, err,
                      pgo_raw_pointer(header, bytes + header->function_pointer_at)))
            return false;
        pgo_shape shape = pgo_raw_decode_shape(header, bytes);
        size_t sites = pgo_site_count(&shape);
        if (sites == 0)
            continue;
        if (!PGO_PUSH(&layout->owners, err, (pgo_site_owner){layout->site_count, i, shape}))
            return false;
        layout->site_count += sites;
    }
    return true;
}

static bool number_vtables(pgo_compact_layout *layout, const uint8_t *file, pgo_failure *err)
{
    const pgo_raw_header *header = &layout->header;
    const uint8_t *end = file + header->vtables.offset + header->vtables.size, *vtable;
    for (size_t i = 0; (vtable = pgo_compact_vtable(header, file, i)) < end; i++)
        if (!PGO_PUSH(&layout->targets, err, pgo_raw_pointer(header, vtable + 8)))
            return false;
    return true;
}

static bool decode(pgo_compact_layout *layout, pgo_source *file, uint64_t id, pgo_failure *err)
{
    pgo_compact_entry entry;
    if (!pgo_compact_read_layout(file, &entry, err))
        return false;
    if (entry.layout_id != id)
        return pgo_malformed(err, "it is the layout %016" PRIx64 " under another's name",
                             entry.layout_id);
    const uint8_t *bytes = entry.payload.data - PGO_COMPACT_HEADER_SIZE;
    layout->owners.count = layout->targets.count = layout->site_count = 0;
    if (!pgo_raw_read_header(file, PGO_COMPACT_HEADER_SIZE, &layout->header, err))
        return false;
    if (!PGO_PUSH(&layout->targets, err, 0))
        return false;
    if (!number_records(layout, bytes, err))
        return false;
    if (!number_vtables(layout, bytes, err))
        return false;
    /* Each site has a byte among the values, which bounds what the records may claim. */
    if (layout->site_count > file->size - layout->header.values_offset)
        return pgo_malformed(err, "its records have more value sites than it has room for");
    return true;
}

bool pgo_compact_layout_load(pgo_compact_layout *layout, pgo_source *file, const char *path,
                             uint64_t id, pgo_failure *err)
{
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return pgo_fail(err, PGO_MALFORMED,
                        "its layout file %s is missing; a compact run cannot be read without it, "
                        "so copy that file too from the directory where the program wrote both",
                        path);
    if (pgo_source_open(file, path, err) && decode(layout, file, id, err))
        return true;
    pgo_failure_at(err, "its layout file %s", path);
    pgo_failure_advise(err, "delete the layout, and the program's next run will write it again");
    return false;
}

void pgo_compact_layout_free(pgo_compact_layout *layout)
{
    free(layout->owners.items);
    free(layout->targets.items);
    *layout = (pgo_compact_layout){0};
}
