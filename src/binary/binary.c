#include "binary/binary.h"

#include "binary/containers/elf_compressed.h"
#include "binary/containers/table.h"

/* Narrows `binary->file` from a universal file to its only slice. */
static bool take_only_slice(pgo_binary *binary, const pgo_container *universal, pgo_failure *err)
{
    pgo_members slices = {0};
    universal->list(binary->file, &slices, err);
    if (slices.count == 1) {
        binary->file = slices.items[0].bytes;
    } else if (pgo_ok(err)) {
        pgo_failure_set(err, PGO_INCOMPATIBLE, "it is a universal file for ");
        pgo_failure_append_members(err, &slices);
        pgo_failure_advise(err, "take out one with 'lipo -thin ARCH'");
    }
    free(slices.items);
    return pgo_ok(err);
}

static bool read_headers(pgo_binary *binary, pgo_failure *err)
{
    const pgo_container *container = pgo_container_of(binary->file);
    if (container && container->has_slices) {
        if (!take_only_slice(binary, container, err))
            return false;
        container = pgo_container_of(binary->file);
    }
    if (!container)
        return pgo_container_fail_unrecognized(binary->file, err);
    if (container->list)
        return pgo_fail(err, PGO_UNRECOGNIZED,
                        "it is %s; give the linked program, or one object file", container->name);
    if (!pgo_container_read(container, binary, err))
        return false;
    if (binary->is_relocatable && container->lay_out)
        return container->lay_out(binary, err);
    return true;
}

pgo_binary *pgo_binary_open(const char *path, pgo_binary_access access, pgo_failure *err)
{
    pgo_binary_file *source = pgo_binary_file_open(path, access, err);
    if (!source)
        return NULL;
    pgo_binary *binary = PGO_NEW(pgo_binary, 1, err);
    if (!binary) {
        pgo_binary_file_close(source);
        return NULL;
    }
    *binary = (pgo_binary){.path = source->path, .file = source->bytes, .source = source};
    if (read_headers(binary, err))
        return binary;
    pgo_binary_blame(binary, err);
    pgo_binary_close(binary);
    return NULL;
}

void pgo_binary_close(pgo_binary *binary)
{
    if (!binary)
        return;
    pgo_binary_file_close(binary->source);
    pgo_arena_free(&binary->arena);
    free(binary);
}

pgo_str pgo_section_content(const pgo_binary *binary, const pgo_section *section, pgo_arena *arena,
                            pgo_failure *err)
{
    if (!section || !pgo_ok(err))
        return (pgo_str){"", 0};
    if (!section->is_compressed && !section->relocations)
        return section->stored;
    size_t size = section->stored.size;
    char *content;
    if (section->is_compressed)
        content = pgo_section_uncompress(binary, section, &size, arena, err);
    else
        content = (char *)pgo_arena_copy(arena, section->stored, err).data;
    if (content && section->relocations)
        binary->container->relocate(binary, section, content, size, err);
    if (pgo_ok(err))
        return (pgo_str){content, size};
    pgo_failure_at(err, "section %.*s", PGO_STR_ARG(section->name));
    pgo_binary_blame(binary, err);
    return (pgo_str){"", 0};
}

bool pgo_binary_is_go(const pgo_binary *binary)
{
    return pgo_binary_section(binary, ".go.buildinfo") != NULL;
}
