#include "binary/container.h"

#include "base/os.h"
#include "base/same_file.h"
#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALLEST_HEADER = 52 };

pgo_str pgo_slice(pgo_str whole, uint64_t offset, uint64_t size, const char *what, pgo_failure *err)
{
    pgo_cursor c = pgo_cursor_over(whole.data, whole.size, err);
    if (size == 0 || !pgo_seek(&c, offset, what) || !pgo_take(&c, size, 1, what))
        return (pgo_str){"", 0};
    return (pgo_str){whole.data + offset, size};
}

pgo_str pgo_string_at(pgo_str table, uint64_t offset, const char *what, pgo_failure *err)
{
    pgo_cursor c = pgo_cursor_over(table.data, table.size, err);
    pgo_seek(&c, offset, what);
    return pgo_read_string(&c, what);
}

bool pgo_binary_blame(const pgo_binary *binary, pgo_failure *err)
{
    if (pgo_ok(err))
        return true;
    if (err->status == PGO_TRUNCATED || err->status == PGO_MALFORMED) {
        err->heading = "truncated or malformed object";
        pgo_failure_advise(err, "copy or build the file again");
    }
    pgo_failure_in(err, binary->path);
    return false;
}

static bool unrecognized(pgo_failure *err)
{
    return pgo_fail(err, PGO_UNRECOGNIZED,
                    "The file was not recognized as a valid object file; "
                    "give a file in ELF or PE/COFF format");
}

static void map_file(pgo_binary *binary, int fd, size_t size, pgo_failure *err)
{
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        pgo_failure_set_errno(err, "cannot map the file");
    else
        binary->file = (pgo_str){data, size};
}

static void copy_file(pgo_binary *binary, int fd, size_t size, pgo_failure *err)
{
    pgo_source source = {.fd = fd, .is_file = true, .size = size};
    binary->file = pgo_source_head(&source, size, err);
    binary->copy = source.storage.items;
}

static bool load_file(pgo_binary *binary, pgo_failure *err)
{
    int fd = open(binary->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat *status = &binary->status;
    if (fd < 0 || fstat(fd, status) != 0)
        pgo_failure_set(err, PGO_SYSTEM, "%s", strerror(errno));
    else if (!S_ISREG(status->st_mode) || status->st_size < SMALLEST_HEADER)
        unrecognized(err);
    else if (binary->access == PGO_BINARY_MAPPED)
        map_file(binary, fd, (size_t)status->st_size, err);
    else
        copy_file(binary, fd, (size_t)status->st_size, err);
    if (fd >= 0)
        close(fd);
    return pgo_ok(err);
}

static bool read_headers(pgo_binary *binary, pgo_failure *err)
{
    if (pgo_str_starts(binary->file, "\177ELF"))
        return pgo_elf_read(binary, err);
    if (pgo_str_starts(binary->file, "MZ"))
        return pgo_coff_read(binary, err);
    return unrecognized(err);
}

pgo_binary *pgo_binary_open(const char *path, pgo_binary_access access, pgo_failure *err)
{
    pgo_binary *binary = PGO_NEW(pgo_binary, 1, err);
    if (!binary)
        return NULL;
    binary->access = access;
    binary->path = pgo_arena_copy(&binary->arena, pgo_str_of(path), err).data;
    if (binary->path) {
        if (load_file(binary, err) && read_headers(binary, err))
            return binary;
        pgo_binary_blame(binary, err);
    }
    pgo_binary_close(binary);
    return NULL;
}

void pgo_binary_close(pgo_binary *binary)
{
    if (!binary)
        return;
    if (binary->access == PGO_BINARY_MAPPED && binary->file.data)
        munmap((void *)binary->file.data, binary->file.size);
    free(binary->copy);
    pgo_arena_free(&binary->arena);
    free(binary);
}

bool pgo_binary_is_unchanged(const pgo_binary *binary, pgo_failure *err)
{
    const struct stat *then = &binary->status;
    struct stat now;
    if (stat(binary->path, &now) == 0 && pgo_is_same_file(&now, then))
        pgo_check_unwritten(binary->path, then, &now, err);
    return pgo_ok(err);
}

const pgo_section *pgo_binary_section(const pgo_binary *binary, const char *name)
{
    for (size_t i = 0; i < binary->section_count; i++)
        if (pgo_str_is(binary->sections[i].name, name))
            return &binary->sections[i];
    return NULL;
}

pgo_str pgo_section_content(const pgo_binary *binary, const pgo_section *section, pgo_arena *arena,
                            pgo_failure *err)
{
    if (!section || !pgo_ok(err))
        return (pgo_str){"", 0};
    if (!section->is_compressed && !section->relocations)
        return section->stored;
    size_t size = section->stored.size;
    char *content = section->is_compressed
                        ? pgo_section_uncompress(binary, section, &size, arena, err)
                        : (char *)pgo_arena_copy(arena, section->stored, err).data;
    if (content &&
        (!section->relocations || pgo_module_relocate(binary, section, content, size, err)))
        return (pgo_str){content, size};
    pgo_failure_at(err, "section %.*s", PGO_STR_ARG(section->name));
    pgo_binary_blame(binary, err);
    return (pgo_str){"", 0};
}

static pgo_str bytes_at(const pgo_binary *binary, uint64_t address, bool wants_code)
{
    for (size_t i = 0; i < binary->section_count; i++) {
        const pgo_section *section = &binary->sections[i];
        if ((wants_code ? section->is_code : section->is_loaded) &&
            address - section->address < section->stored.size)
            return pgo_str_after(section->stored, address - section->address);
    }
    return (pgo_str){"", 0};
}

pgo_str pgo_binary_data(const pgo_binary *binary, uint64_t address)
{
    return bytes_at(binary, address, false);
}

pgo_str pgo_binary_code(const pgo_binary *binary, uint64_t address)
{
    return bytes_at(binary, address, true);
}

void pgo_binary_evict(const pgo_binary *binary, pgo_str part)
{
    /* A part that was copied or uncompressed has no file behind it, and would be lost. */
    size_t start = (uintptr_t)part.data - (uintptr_t)binary->file.data;
    if (binary->copy || start >= binary->file.size || part.size > binary->file.size - start)
        return;
    pgo_os_evict(part.data, part.size);
}
