#include <limits.h>

#include "elf_file.h"
#include "os.h"
#include "producer.h"

/* The number that follows `prefix`, or 0 if the text does not begin with that. */
static uint64_t number_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return 0;
    return pgo_rt_parse_decimal(text);
}

/* A bit for each raw version, from 9 on, of which the text names a compiler. */
static unsigned versions_named(const char *text, size_t size)
{
    unsigned versions = 0;
    for (size_t at = 0; at < size; at++) {
        uint64_t clang = number_after(text + at, "clang version ");
        uint64_t rustc = number_after(text + at, "rustc version 1.");
        if (clang == 18 || (rustc >= 78 && rustc <= 81))
            versions |= 1 << 9;
        else if (clang >= 23)
            versions |= 1 << 11;
        else if (clang >= 19 || rustc >= 82)
            versions |= 1 << 10;
    }
    return versions;
}

/* A bit for each version other than the assumed one that the module could be of. */
static unsigned rival_versions(const pgo_rt_module *m)
{
    if (pgo_rt_version_is_stated() || pgo_rt_assumed_version != 10)
        return 0;
    if (!m->format || m->format->version != 10 || !m->parts[PGO_RT_COUNTERS].size)
        return 0;
    if (!m->records)
        return 1 << 9 | 1 << 11;
    return m->has_bitmap_record ? 0 : 1 << 9;
}

int pgo_rt_settle_version(pgo_rt_module *m, char scratch[PATH_MAX])
{
    unsigned rivals = rival_versions(m);
    if (!rivals)
        return 0;
    pgo_rt_elf_file file;
    int error = pgo_rt_open_elf(&file);
    if (error)
        return error == -EMFILE ? error : 0;
    unsigned named = 0;
    const ElfW(Shdr) *comment = pgo_rt_elf_comment(&file);
    if (comment && comment->sh_size < PATH_MAX) {
        scratch[comment->sh_size] = 0;
        if (!pgo_rt_read_at(file.fd, scratch, comment->sh_size, (off_t)comment->sh_offset))
            named = versions_named(scratch, comment->sh_size) & (rivals | 1 << 10);
    }
    pgo_rt_close(file.fd);
    if (named == 1 << 9 || named == 1 << 11) {
        m->version = named == 1 << 9 ? 9 : 11;
        m->format = &pgo_rt_formats[m->version - PGO_RT_OLDEST_VERSION];
    }
    return 0;
}
