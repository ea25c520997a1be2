#include <fcntl.h>

#include "../merge/stored.h"
#include "elf_file.h"
#include "os.h"

extern const ElfW(Ehdr) __ehdr_start PGO_RT_WEAK;

const char *pgo_rt_elf_path;

/* Section headers are read this many at a time. */
enum { BATCH = 48 };
PGO_RT_LARGE ElfW(Shdr) pgo_rt_elf_headers[BATCH];

/* The path may be a script's, or name another file by now, so the header is compared. */
static int open_if_loaded(const char *path)
{
    int fd = pgo_rt_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return fd;
    ElfW(Ehdr) header;
    if (!pgo_rt_read_at(fd, &header, sizeof header, 0) &&
        pgo_rt_same_bytes(&header, &__ehdr_start, sizeof header))
        return fd;
    pgo_rt_close(fd);
    return -ENOEXEC;
}

int pgo_rt_open_elf(pgo_rt_elf_file *file)
{
    if (!&__ehdr_start || !__ehdr_start.e_shnum)
        return -ENOEXEC;
    file->sections = __ehdr_start.e_shnum;
    file->batch = SIZE_MAX;
    file->fd = pgo_rt_elf_path ? open_if_loaded(pgo_rt_elf_path) : -ENOENT;
    if (file->fd < 0)
        file->fd = open_if_loaded("/proc/self/exe");
    return file->fd < 0 ? file->fd : 0;
}

const ElfW(Shdr) * pgo_rt_elf_section(pgo_rt_elf_file *file, size_t index)
{
    ElfW(Shdr) *headers = pgo_rt_elf_headers;
    if (index >= file->sections)
        return NULL;
    size_t first = index - index % BATCH, left = file->sections - first;
    if (file->batch != first) {
        size_t size = (left < BATCH ? left : BATCH) * sizeof *headers;
        off_t at = (off_t)(__ehdr_start.e_shoff + first * sizeof *headers);
        if (pgo_rt_read_at(file->fd, headers, size, at))
            return NULL;
        file->batch = first;
    }
    return &headers[index - first];
}

const ElfW(Shdr) * pgo_rt_elf_comment(pgo_rt_elf_file *file)
{
    static const char wanted[] = ".comment";
    const ElfW(Shdr) *section = pgo_rt_elf_section(file, __ehdr_start.e_shstrndx);
    if (!section)
        return NULL;
    off_t names = (off_t)section->sh_offset;
    for (size_t i = 0; (section = pgo_rt_elf_section(file, i)); i++) {
        char name[sizeof wanted];
        if (section->sh_type != SHT_PROGBITS || section->sh_flags & SHF_ALLOC)
            continue;
        if (!pgo_rt_read_at(file->fd, name, sizeof name, names + section->sh_name) &&
            pgo_rt_same_bytes(name, wanted, sizeof name))
            break;
    }
    return section;
}
