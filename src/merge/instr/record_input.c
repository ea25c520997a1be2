/* Staging the inputs that come record by record, indexed and text, and MemProf files. */
#include "merge/instr/state.h"

pgo_tally *pgo_stage_named_record(pgo_merge_worker *w, pgo_name *name, const pgo_record *record,
                                  pgo_failure *err)
{
    pgo_tally *tally = pgo_tally_for(&w->maker, name, record->hash, &record->shape,
                                     pgo_record_is_pseudo(record), err);
    if (!tally || !pgo_stage_record(&w->stage, tally, record, err))
        return NULL;
    w->traits.features |= tally->features;
    return tally;
}

/* Returns whether there were any. */
static bool stage_text_records(pgo_merge_worker *w, pgo_instr_reader *reader, pgo_failure *err)
{
    bool has_records = false;
    while (pgo_instr_reader_next(reader)) {
        pgo_name *name = pgo_names_add(w->merge->profile->names, pgo_md5(reader->name),
                                       reader->name, &w->maker.arena, err);
        w->traits.features |= pgo_name_features(reader->name);
        has_records = name && pgo_stage_named_record(w, name, &reader->record, err);
    }
    return has_records;
}

bool pgo_stage_record_input(pgo_merge_worker *w, pgo_failure *err)
{
    pgo_instr_reader reader;
    bool has_records = false;
    if (pgo_instr_reader_open(&reader, &w->source, false, err)) {
        if (reader.format == PGO_INSTR_INDEXED)
            has_records = pgo_stage_indexed_records(w, &reader, err);
        else
            has_records = stage_text_records(w, &reader, err);
    }
    w->input->version = reader.version;
    if (pgo_ok(err)) {
        pgo_traits_add_module(&w->traits, reader.flags, has_records);
        w->traits.indexed_versions = reader.version ? 1U << reader.version : 0;
        if (reader.memprof_offset)
            w->memprof = pgo_memprof_read_section(pgo_source_head(&w->source, SIZE_MAX, err),
                                                  reader.memprof_offset, err);
    }
    /* The reader's extras outlive it, and it frees the worker's empty ones in their place. */
    pgo_extras unused = w->extras;
    w->extras = reader.extras;
    reader.extras = unused;
    pgo_arena_adopt(&w->extras_arena, &reader.arena);
    pgo_instr_reader_close(&reader);
    return pgo_ok(err);
}

bool pgo_stage_memprof_input(pgo_merge_worker *w, bool is_raw, pgo_failure *err)
{
    pgo_str file = pgo_source_head(&w->source, SIZE_MAX, err);
    if (!pgo_ok(err))
        return false;
    w->memprof = is_raw ? pgo_memprof_read_raw(file, w->merge->program, err)
                        : pgo_memprof_read_yaml(file, err);
    if (!w->memprof)
        return false;
    w->input->version = pgo_memprof_version(w->memprof);
    w->traits.memprof_versions = is_raw ? 1U << w->input->version : 0;
    return true;
}
