#include "analysis/show/memory.h"

#include "instr/reader.h"

static uint64_t find_section(pgo_source *source, pgo_failure *err)
{
    pgo_instr_reader reader;
    pgo_instr_reader_open(&reader, source, false, err);
    uint64_t offset = reader.memprof_offset;
    pgo_instr_reader_close(&reader);
    return offset;
}

/* A section starts with its version. */
bool pgo_memory_has_summary(pgo_source *source)
{
    pgo_failure unread = {0};
    uint64_t offset = find_section(source, &unread);
    const uint8_t *version = offset ? pgo_source_view(source, offset, 8, "version", &unread) : NULL;
    return version && pgo_le64(version) >= PGO_FIRST_SUMMARIZED_MEMPROF;
}

static pgo_memprof *read_section(pgo_source *source, pgo_str file, pgo_failure *err)
{
    uint64_t offset = find_section(source, err);
    if (offset == 0)
        pgo_failure_set(err, PGO_INVALID, "the profile has no MemProf data; leave out --memory");
    return pgo_ok(err) ? pgo_memprof_read_section(file, offset, err) : NULL;
}

bool pgo_show_memory(pgo_source *source, const char *path, pgo_profiled_binaries program,
                     const pgo_memprof_thresholds *thresholds, pgo_buffer *out)
{
    pgo_failure *err = out->err;
    pgo_str file = pgo_source_head(source, SIZE_MAX, err);
    if (pgo_memprof_is_raw(file)) {
        pgo_memprof_program *symbols = pgo_memprof_program_new(program, PGO_BINARY_MAPPED, err);
        if (symbols)
            pgo_memprof_show_raw(file, symbols, thresholds, out);
        pgo_memprof_program_free(symbols);
    } else {
        pgo_memprof *profile = pgo_memprof_is_yaml(file) ? pgo_memprof_read_yaml(file, err)
                                                         : read_section(source, file, err);
        if (profile)
            pgo_memprof_show(profile, thresholds, out);
        pgo_memprof_free(profile);
    }
    pgo_failure_in(err, path);
    return pgo_ok(err);
}
