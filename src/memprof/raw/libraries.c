#include "memprof/raw/libraries.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/number.h"

#include <stdlib.h>

/* An entry of ELF's dynamic section is a u64 tag and a u64 value. */
enum { DYNAMIC_ENTRY_SIZE = 16, TAG_NEEDED = 1, TAG_RPATH = 15, TAG_RUNPATH = 29 };

static pgo_str stored(const pgo_binary *binary, const char *name)
{
    const pgo_section *section = pgo_binary_section(binary, name);
    return section ? section->stored : (pgo_str){0};
}

/* The string of the `index`th dynamic entry with that tag. The runtime exists only for
 * little-endian 64-bit targets. */
static pgo_str dynamic_string(const pgo_binary *binary, uint64_t tag, size_t index)
{
    pgo_str entries = stored(binary, ".dynamic"), strings = stored(binary, ".dynstr");
    for (size_t at = 0; at + DYNAMIC_ENTRY_SIZE <= entries.size; at += DYNAMIC_ENTRY_SIZE) {
        uint64_t offset = pgo_le64(entries.data + at + 8);
        if (pgo_le64(entries.data + at) == tag && offset < strings.size && index-- == 0)
            return (pgo_str){strings.data + offset,
                             strnlen(strings.data + offset, strings.size - offset)};
    }
    return (pgo_str){0};
}

pgo_str pgo_needed_library(const pgo_binary *binary, size_t index)
{
    return dynamic_string(binary, TAG_NEEDED, index);
}

static void put_directory(pgo_buffer *out, pgo_str directory, const pgo_binary *user)
{
    static const char *const origins[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < PGO_COUNT(origins); i++) {
        if (!pgo_str_starts(directory, origins[i]))
            continue;
        pgo_str origin, file;
        if (!pgo_str_split_last(pgo_str_of(user->path), '/', &origin, &file))
            origin = pgo_str_of(".");
        pgo_put_str(out, origin);
        directory = pgo_str_after(directory, strlen(origins[i]));
    }
    pgo_put_str(out, directory);
    pgo_put_char(out, '/');
}

static pgo_binary *open_in(pgo_str directory, pgo_str name, const pgo_binary *user,
                           pgo_arena *arena, pgo_failure *err)
{
    pgo_buffer text = {.err = err};
    if (directory.size)
        put_directory(&text, directory, user);
    pgo_put_str(&text, name);
    pgo_put_char(&text, '\0');
    const char *path = pgo_arena_copy(arena, pgo_buffer_text(&text), err).data;
    pgo_buffer_free(&text);
    pgo_failure absent = {0};
    pgo_binary *library = pgo_ok(err) ? pgo_binary_open(path, user->source->access, &absent) : NULL;
    if (absent.status == PGO_NO_MEMORY)
        pgo_failure_take(err, &absent);
    return library;
}

static pgo_binary *find_library(const pgo_binary *user, pgo_str name, pgo_arena *arena,
                                pgo_failure *err)
{
    if (memchr(name.data, '/', name.size))
        return open_in((pgo_str){0}, name, user, arena, err);
    const char *variable = getenv("LD_LIBRARY_PATH");
    const pgo_str lists[] = {dynamic_string(user, TAG_RPATH, 0),
                             pgo_str_of(variable ? variable : ""),
                             dynamic_string(user, TAG_RUNPATH, 0), pgo_str_of("$ORIGIN")};
    for (size_t i = 0; i < PGO_COUNT(lists); i++) {
        for (pgo_str directory, rest = lists[i]; rest.size && pgo_ok(err);) {
            pgo_str_split(rest, ':', &directory, &rest);
            pgo_binary *library = open_in(directory, name, user, arena, err);
            if (library)
                return library;
        }
    }
    return NULL;
}

pgo_binary *pgo_open_profiled_library(const pgo_binary *user, pgo_str name, pgo_arena *arena,
                                      pgo_failure *err)
{
    /* The runtime itself, with -shared-libsan, defines the symbol that the others call. */
    if (pgo_str_contains(name, pgo_str_of("clang_rt.memprof")))
        return NULL;
    pgo_binary *library = find_library(user, name, arena, err);
    if (!library || pgo_str_contains(stored(library, ".dynstr"), pgo_str_of("__memprof_init")))
        return library;
    pgo_binary_close(library);
    return NULL;
}
