/* Staging the inputs that come record by record, indexed and text, and MemProf files. */
#include "instr/merge/engine.h"

#include "instr/malformed.h"
#include "instr/reader.h"

enum { STAGE_DISTANCE = 8 };

/* A name's slot, the name and its tally lie apart and each is found from the one before, so they
 * are fetched in three steps while earlier records are worked on. */
typedef struct pipeline {
    const pgo_names *names;
    uint64_t md5s[STAGE_DISTANCE];
    const pgo_name *guesses[STAGE_DISTANCE];
    size_t turn;
} pipeline;

static void foresee(void *context, uint64_t md5)
{
    pipeline *p = context;
    size_t at = p->turn++ % STAGE_DISTANCE;
    if (p->guesses[at])
        pgo_prefetch_item(atomic_load_explicit(&p->guesses[at]->data, memory_order_relaxed));
    p->guesses[at] = pgo_names_guess(p->names, p->md5s[at]);
    pgo_prefetch_item(p->guesses[at]);
    p->md5s[at] = md5;
    pgo_names_prefetch(p->names, md5);
}

/* An indexed file states each name's MD5. That is computed only for a name not seen before. */
static pgo_name *intern(pgo_merge_worker *w, const pgo_instr_reader *reader, pgo_error *err)
{
    pgo_names *names = w->merge->profile->names;
    bool is_stated = reader->format == PGO_INSTR_INDEXED;
    pgo_name *name = is_stated ? pgo_names_find(names, reader->md5, reader->name) : NULL;
    if (name)
        return name;
    uint64_t md5 = pgo_md5(reader->name);
    if (!is_stated || md5 == reader->md5)
        return pgo_names_add(names, md5, reader->name, &w->maker.arena, err);
    (void)pgo_malformed(err,
                        "records section: expected the name '%.*s' to have the stored hash "
                        "%#" PRIx64 ", found %#" PRIx64 "; the file is damaged",
                        PGO_STR_ARG(reader->name), reader->md5, md5);
    return NULL;
}

static bool stage_record(pgo_merge_worker *w, const pgo_instr_reader *reader, pgo_error *err)
{
    const pgo_record *record = &reader->record;
    pgo_name *name = intern(w, reader, err);
    pgo_tally *tally = name ? pgo_tally_for(&w->maker, name, record->hash, &record->shape,
                                            pgo_record_is_pseudo(record), err)
                            : NULL;
    pgo_traits_add_shape(&w->traits, &record->shape);
    return tally && pgo_stage_record(&w->stage, tally, record, err);
}

bool pgo_stage_record_input(pgo_merge_worker *w, pgo_error *err)
{
    pgo_instr_reader reader;
    bool has_records = false;
    pgo_instr_reader_open(&reader, &w->source, false, err);
    reader.foresee = foresee;
    reader.foresee_context = &(pipeline){w->merge->profile->names};
    while (pgo_instr_reader_next(&reader) && stage_record(w, &reader, err))
        has_records = true;
    w->input->version = reader.version;
    if (pgo_ok(err)) {
        pgo_traits_add_module(&w->traits, reader.flags, has_records);
        w->traits.indexed_versions = reader.version ? 1U << reader.version : 0;
        if (reader.memprof_offset)
            w->memprof = pgo_memprof_read_section(pgo_source_head(&w->source, SIZE_MAX, err),
                                                  reader.memprof_offset, err);
    }
    pgo_extras unused = w->extras;
    w->extras = reader.extras;
    reader.extras = unused;
    pgo_arena_adopt(&w->extras_arena, &reader.arena);
    pgo_instr_reader_close(&reader);
    return pgo_ok(err);
}

bool pgo_stage_memprof_input(pgo_merge_worker *w, bool is_raw, pgo_error *err)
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
