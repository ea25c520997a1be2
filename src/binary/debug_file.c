#include "binary/debug_file.h"

#include "base/buffer.h"
#include "base/cursor.h"

#include <libdeflate.h>
#include <libgen.h>

typedef struct search {
    const pgo_binary *binary;
    pgo_binary_access access;
    pgo_str link; /* the name in .gnu_debuglink, or empty */
    uint32_t crc; /* of the whole file of that name */
    pgo_binary *found;
    pgo_failure *err;
} search;

char *pgo_build_id_path(const char *directory, pgo_str build_id, const char *suffix,
                        pgo_failure *err)
{
    pgo_buffer hex = {.err = err};
    pgo_put_hex_bytes(&hex, build_id);
    const char *id = pgo_buffer_text(&hex).data;
    char *path = NULL;
    if (pgo_ok(err))
        path = pgo_format(err, "%s/.build-id/%.2s/%s%s", directory, id, id + 2, suffix);
    pgo_buffer_free(&hex);
    return path;
}

bool pgo_binary_has_debug_info(const pgo_binary *binary)
{
    return pgo_binary_section(binary, ".debug_info") || pgo_binary_section(binary, ".zdebug_info");
}

pgo_binary *pgo_binary_try(char *path, pgo_binary_access access, pgo_failure *err)
{
    pgo_failure own = {0};
    pgo_binary *binary = path ? pgo_binary_open(path, access, &own) : NULL;
    if (own.status == PGO_NO_MEMORY)
        pgo_failure_take(err, &own);
    free(path);
    return binary;
}

/* The section is a name, padding to four bytes, and the checksum. A damaged one names nothing. */
static void read_link(search *s)
{
    const pgo_section *section = pgo_binary_section(s->binary, ".gnu_debuglink");
    if (!section)
        return;
    pgo_failure damage = {0};
    pgo_cursor c = pgo_cursor_over(section->stored.data, section->stored.size, &damage);
    c.big_endian = s->binary->is_big_endian;
    pgo_str name = pgo_read_string(&c, "name");
    pgo_take(&c, -c.at % 4, 1, "padding");
    s->crc = pgo_read_u32(&c, "checksum");
    if (pgo_ok(&damage))
        s->link = name;
}

static bool is_of_this_build(const search *s, const pgo_binary *file)
{
    if (s->binary->build_id.size && file->build_id.size)
        return pgo_str_equal(s->binary->build_id, file->build_id);
    return s->link.size && libdeflate_crc32(0, file->file.data, file->file.size) == s->crc;
}

/* Frees `path`. */
static void consider(search *s, char *path)
{
    if (s->found) {
        free(path);
        return;
    }
    pgo_binary *file = pgo_binary_try(path, s->access, s->err);
    if (file && pgo_binary_has_debug_info(file) && is_of_this_build(s, file))
        s->found = file;
    else
        pgo_binary_close(file);
}

static void follow_link(search *s, pgo_debug_directories directories)
{
    char *real_path = realpath(s->binary->path, NULL);
    if (!real_path)
        return;
    const char *home = dirname(real_path), *name = s->link.data;
    consider(s, pgo_format(s->err, "%s/%s", home, name));
    consider(s, pgo_format(s->err, "%s/.debug/%s", home, name));
    for (size_t i = 0; i <= directories.count; i++)
        consider(s, pgo_format(s->err, "%s%s/%s", pgo_debug_directory(directories, i), home, name));
    for (size_t i = 0; i < directories.count; i++)
        consider(s, pgo_format(s->err, "%s/%s", directories.items[i], name));
    free(real_path);
}

pgo_binary *pgo_open_debug_file(const pgo_binary *binary, pgo_debug_directories directories,
                                pgo_binary_access access, pgo_failure *err)
{
    search s = {binary, access, .err = err};
    read_link(&s);
    if (s.link.size)
        follow_link(&s, directories);
    for (size_t i = 0; binary->build_id.size && i <= directories.count; i++)
        consider(&s, pgo_build_id_path(pgo_debug_directory(directories, i), binary->build_id,
                                       ".debug", err));
    return s.found;
}
