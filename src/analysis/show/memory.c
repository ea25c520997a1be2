/* The printer of MemProf data: a raw file, YAML, or the section of an indexed profile. */
#include "analysis/show/printer.h"
#include "instr/reader.h"

typedef struct state {
    pgo_str file;
    uint64_t section; /* its offset in an indexed profile; else 0 */
} state;

static bool find_section(state *s, pgo_source *source, pgo_failure *err)
{
    pgo_instr_reader reader;
    pgo_instr_reader_open(&reader, source, false, err);
    s->section = reader.memprof_offset;
    pgo_instr_reader_close(&reader);
    if (s->section == 0)
        pgo_failure_set(err, PGO_INVALID, "the profile has no MemProf data; leave out --memory");
    return pgo_ok(err);
}

static bool open_profile(pgo_show *show)
{
    state *s = show->state;
    pgo_source *source = &show->profile->source;
    pgo_failure *err = show->out->err;
    s->file = pgo_source_head(source, SIZE_MAX, err);
    bool is_indexed = !(1U << show->profile->content & PGO_ONLY_MEMPROF_CONTENTS);
    show->facts.has_raw_memprof =
        pgo_encoded_contents(show->profile) & 1U << PGO_CONTENT_RAW_MEMPROF;
    /* A section starts with its version. */
    if (is_indexed && find_section(s, source, err) && s->section <= s->file.size - 8)
        show->facts.has_summary =
            pgo_le64(s->file.data + s->section) >= PGO_FIRST_SUMMARIZED_MEMPROF;
    pgo_failure_in(err, show->profile->label);
    return pgo_ok(err);
}

static void put_allocations(pgo_show *show)
{
    const state *s = show->state;
    const pgo_show_options *o = show->options;
    pgo_failure *err = show->out->err;
    if (show->profile->content == PGO_CONTENT_RAW_MEMPROF) {
        pgo_memprof_program *program =
            pgo_memprof_program_new(o->load.profiled_binaries, PGO_BINARY_MAPPED, err);
        if (program)
            pgo_memprof_show_raw(s->file, program, &o->thresholds, show->out);
        pgo_memprof_program_free(program);
    } else {
        pgo_memprof *profile = s->section ? pgo_memprof_read_section(s->file, s->section, err)
                                          : pgo_memprof_read_yaml(s->file, err);
        if (profile)
            pgo_memprof_show(profile, &o->thresholds, show->out);
        pgo_memprof_free(profile);
    }
    pgo_failure_in(err, show->profile->label);
}

const pgo_show_printer pgo_memory_printer = {sizeof(state), open_profile,
                                             .put_functions = put_allocations};
