/* The file that this module was loaded from, for what the loader leaves there: the section headers,
 * and the compilers' names. For use within a job. */
#ifndef PGO_RT_ELF_FILE_H
#define PGO_RT_ELF_FILE_H

#include <link.h>

#include "../core/base.h"

#pragma GCC visibility push(hidden)

typedef struct {
    int fd;
    size_t sections;
    size_t batch; /* the first of the headers that have been read */
} pgo_rt_elf_file;

/* Where to look first. May be NULL. */
extern const char *pgo_rt_elf_path;

/* If it succeeds, close `fd`. */
int pgo_rt_open_elf(pgo_rt_elf_file *file);

/* A header, which lasts until the next call; NULL if there is none or it cannot be read. */
const ElfW(Shdr) * pgo_rt_elf_section(pgo_rt_elf_file *file, size_t index);
const ElfW(Shdr) * pgo_rt_elf_comment(pgo_rt_elf_file *file);

#pragma GCC visibility pop

#endif
