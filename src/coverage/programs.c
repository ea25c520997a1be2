#include "coverage/programs.h"

#include "base/run_both.h"
#include "base/workers.h"
#include "coverage/mapping/malformed.h"

#include <stdatomic.h>

/* The state of adding one object. */
typedef struct adding {
    pgo_cov_programs *programs;
    const pgo_cov_sections *sections;
    uint32_t object;
    pgo_cov_indexes functions; /* the object's */
    pgo_cov_indexes paths;     /* scratch */
    pgo_failure *err;
} adding;

static void *keep(adding *a, const void *items, size_t count, size_t item_size)
{
    void *copy = pgo_arena_alloc(&a->programs->arena, count, item_size, a->err);
    return copy && count ? memcpy(copy, items, count * item_size) : copy;
}

/* The two largest tables lie in the arena, for its huge pages. A failure leaves the old one. */
static void *grow_table(adding *a, void *items, size_t count, size_t *capacity, size_t wanted,
                        size_t item_size)
{
    if (wanted <= *capacity)
        return items;
    wanted = pgo_max(wanted, 2 * *capacity);
    void *grown = pgo_arena_alloc(&a->programs->arena, wanted, item_size, a->err);
    if (!grown)
        return items;
    *capacity = wanted;
    return count ? memcpy(grown, items, count * item_size) : grown;
}

static bool make_room(adding *a, size_t records)
{
    pgo_cov_programs *p = a->programs;
    p->symbols.items = grow_table(a, p->symbols.items, p->symbols.count, &p->symbols.capacity,
                                  p->symbols.count + records, sizeof(pgo_cov_symbol));
    p->functions.items =
        grow_table(a, p->functions.items, p->functions.count, &p->functions.capacity,
                   p->functions.count + records, sizeof(pgo_cov_function));
    return pgo_ok(a->err);
}

static bool take_path(void *context, pgo_str path, pgo_failure *err)
{
    adding *a = context;
    pgo_cov_programs *p = a->programs;
    uint64_t hash = pgo_hash_bytes(path.data, path.size);
    pgo_probe probe = pgo_index_probe(&p->path_index, hash);
    for (uint32_t id; pgo_index_next(&p->path_index, &probe, &id);)
        if (pgo_str_equal(p->paths.items[id], path))
            return PGO_PUSH(&a->paths, err, id);
    uint32_t id = (uint32_t)p->paths.count;
    pgo_str copy = pgo_arena_copy(&p->arena, path, err);
    if (!copy.data || !PGO_PUSH(&p->paths, err, copy))
        return false;
    return pgo_index_add(&p->path_index, hash, id, err) && PGO_PUSH(&a->paths, err, id);
}

/* The unit's files, which are read only if no earlier unit stored the same. NULL on failure. */
static const pgo_cov_path_list *add_unit(adding *a, const pgo_cov_stored_unit *unit)
{
    pgo_cov_programs *p = a->programs;
    uint64_t *number = pgo_map_insert(&p->unit_of_md5, pgo_md5(unit->files), a->err);
    if (!number)
        return NULL;
    if (*number == 0) {
        a->paths.count = 0;
        if (!pgo_cov_read_paths(unit, p->directory, take_path, a, a->err))
            return NULL;
        pgo_cov_path_list paths = {keep(a, a->paths.items, a->paths.count, sizeof(uint32_t)),
                                   a->paths.count};
        if (!paths.items || !PGO_PUSH(&p->units, a->err, paths))
            return NULL;
        *number = p->units.count;
    }
    return &p->units.items[*number - 1];
}

static bool is_same_mapping(const pgo_cov_encoded *a, const pgo_cov_encoded *b)
{
    if (a->paths.count != b->paths.count || !pgo_str_equal(a->rest, b->rest))
        return false;
    return memcmp(a->paths.items, b->paths.items, a->paths.count * sizeof(uint32_t)) == 0;
}

/* PGO_COV_NONE on failure, here and below. */
static uint32_t add_mapping(adding *a, const pgo_cov_encoded *encoded)
{
    pgo_cov_programs *p = a->programs;
    uint64_t hash = pgo_hash_bytes(encoded->rest.data, encoded->rest.size);
    for (size_t i = 0; i < encoded->paths.count; i++)
        hash = pgo_hash_u64(hash + encoded->paths.items[i]);
    pgo_probe probe = pgo_index_probe(&p->mapping_index, hash);
    for (uint32_t id; pgo_index_next(&p->mapping_index, &probe, &id);)
        if (is_same_mapping(&p->stored_mappings.items[id].encoded, encoded))
            return id;
    pgo_cov_stored_mapping stored = {*encoded, a->object};
    stored.encoded.paths.items =
        keep(a, encoded->paths.items, encoded->paths.count, sizeof(uint32_t));
    stored.encoded.rest.data = keep(a, encoded->rest.data, encoded->rest.size, 1);
    uint32_t id = (uint32_t)p->stored_mappings.count;
    if (pgo_ok(a->err) && PGO_PUSH(&p->stored_mappings, a->err, stored))
        pgo_index_add(&p->mapping_index, hash, id, a->err);
    return pgo_ok(a->err) ? id : PGO_COV_NONE;
}

void pgo_cov_prefetch_symbols(const pgo_cov_programs *p, const uint64_t *md5s, size_t count)
{
    const pgo_index *index = &p->symbol_index;
    for (size_t i = 0; i < count; i++)
        pgo_cov_prefetch_symbol(p, md5s[i]);
    for (size_t i = 0; i < count; i++) {
        pgo_probe probe = pgo_index_probe(index, md5s[i]);
        uint32_t id;
        if (pgo_index_next(index, &probe, &id))
            pgo_prefetch(&p->symbols.items[id]);
    }
}

static pgo_cov_symbol *add_symbol(adding *a, const pgo_cov_stored_record *record)
{
    pgo_cov_programs *p = a->programs;
    pgo_cov_symbol *symbol = pgo_cov_find_symbol(p, record->md5);
    if (symbol)
        return symbol;
    pgo_cov_symbol new = {
        .md5 = record->md5, .first_function = PGO_COV_NONE, .last_object = PGO_COV_NONE};
    if (record->name.size) {
        new.name = pgo_arena_copy(&p->arena, record->name, a->err);
        new.is_named = true;
    }
    p->symbols.items[p->symbols.count++] = new;
    if (!pgo_index_add(&p->symbol_index, new.md5, p->symbols.count - 1, a->err))
        return NULL;
    return &p->symbols.items[p->symbols.count - 1];
}

static uint32_t add_function(adding *a, pgo_cov_symbol *symbol, uint64_t hash,
                             const pgo_cov_encoded *encoded)
{
    pgo_cov_programs *p = a->programs;
    for (uint32_t id = symbol->first_function; id != PGO_COV_NONE;) {
        const pgo_cov_function *known = &p->functions.items[id];
        if (known->hash == hash &&
            is_same_mapping(&p->stored_mappings.items[known->mapping].encoded, encoded))
            return id;
        id = known->next;
    }
    pgo_cov_function new = {.hash = hash,
                            .symbol = (uint32_t)(symbol - p->symbols.items),
                            .next = symbol->first_function,
                            .is_placeholder = hash == 0 && pgo_cov_is_placeholder(encoded)};
    new.mapping = add_mapping(a, encoded);
    if (new.mapping == PGO_COV_NONE)
        return PGO_COV_NONE;
    p->functions.items[p->functions.count++] = new;
    return symbol->first_function = (uint32_t)(p->functions.count - 1);
}

static bool add_record(adding *a, const pgo_cov_stored_record *record, pgo_cov_path_list unit)
{
    if (!make_room(a, 1))
        return false;
    pgo_cov_symbol *symbol = add_symbol(a, record);
    pgo_cov_encoded encoded;
    if (!symbol || !pgo_cov_resolve_paths(record->mapping, unit, &a->paths, &encoded, a->err))
        return false;
    if (symbol->last_object == a->object) {
        uint32_t *listed = &a->functions.items[symbol->position];
        bool is_placeholder = record->hash == 0 && pgo_cov_is_placeholder(&encoded);
        if (a->programs->functions.items[*listed].is_placeholder && !is_placeholder)
            *listed = add_function(a, symbol, record->hash, &encoded);
        return pgo_ok(a->err);
    }
    symbol->last_object = a->object;
    symbol->position = (uint32_t)a->functions.count;
    uint32_t function = add_function(a, symbol, record->hash, &encoded);
    return function != PGO_COV_NONE && PGO_PUSH(&a->functions, a->err, function);
}

static bool add_units(adding *a, pgo_str section, pgo_cov_object *object)
{
    const pgo_cov_sections *sections = a->sections;
    pgo_cursor c = pgo_cov_section_cursor(sections, section, a->err);
    for (pgo_cov_stored_unit unit; pgo_cov_next_unit(sections, &c, &unit);) {
        object->version = (unsigned)pgo_max(object->version, unit.version);
        object->has_names_in_records |= unit.version < PGO_COV_NAME_HASHES;
        const pgo_cov_path_list *paths = add_unit(a, &unit);
        pgo_cov_stored_record record;
        while (paths && pgo_cov_next_record_of_unit(sections, &unit, &record))
            add_record(a, &record, *paths);
    }
    pgo_failure_at(a->err, "the section of translation units");
    return pgo_ok(a->err);
}

/* Growing the tables step by step would cost more than counting the records first. */
static bool reserve_for_records(adding *a, pgo_cursor c)
{
    pgo_cov_programs *p = a->programs;
    size_t count = 0;
    for (pgo_cov_stored_record record; pgo_cov_next_record(&c, &record);)
        count++;
    size_t table_size = count * (sizeof(pgo_cov_symbol) + sizeof(pgo_cov_function));
    pgo_arena_expect(&p->arena, table_size + c.limit / 2);
    /* One to spare, since a record asks for room before it is known to need any. */
    return pgo_index_reserve(&p->symbol_index, count, a->err) && make_room(a, count + 1);
}

static bool add_record_apart(adding *a, const pgo_cov_stored_record *record, const pgo_cursor *c)
{
    const uint64_t *unit = pgo_map_find(&a->programs->unit_of_md5, record->unit_md5);
    if (unit && add_record(a, record, a->programs->units.items[*unit - 1]))
        return true;
    pgo_cov_malformed(a->err, "no filename found for function with hash=0x%" PRIx64,
                      record->unit_md5);
    pgo_failure_at(a->err, "the record whose mapping is at byte %td",
                   record->mapping.data - (const char *)c->data);
    return false;
}

/* Records are read in batches, so that the cache misses of their look-ups overlap. */
static bool add_records(adding *a, pgo_cursor c)
{
    enum { BATCH = 32 };
    pgo_cov_programs *p = a->programs;
    if (p->symbols.count == 0)
        reserve_for_records(a, c);
    while (pgo_cursor_more(&c)) {
        pgo_cov_stored_record records[BATCH];
        uint64_t md5s[BATCH];
        size_t count = 0;
        for (; count < BATCH && pgo_cov_next_record(&c, &records[count]); count++)
            md5s[count] = records[count].md5;
        pgo_cov_prefetch_symbols(p, md5s, count);
        for (size_t i = 0; i < count && pgo_ok(a->err); i++)
            add_record_apart(a, &records[i], &c);
    }
    pgo_failure_at(a->err, "the section of functions");
    return pgo_ok(a->err);
}

static void add_names(adding *a, pgo_embedded_contents sections, const char *file)
{
    for (size_t i = 0; i < sections.count; i++)
        pgo_cov_collect_names(&a->programs->name_chunks, sections.items[i].bytes, file, a->err);
}

static bool add_all_records(void *context, pgo_failure *err)
{
    adding *a = context;
    const pgo_embedded_contents *records = &a->sections->records;
    for (size_t i = 0; i < records->count && pgo_ok(err); i++)
        add_records(a, pgo_cov_section_cursor(a->sections, records->items[i].bytes, err));
    return pgo_ok(err);
}

static bool inflate_names(void *context, pgo_failure *err)
{
    (void)err;
    pgo_cov_inflate_names_ahead(&((adding *)context)->programs->name_chunks);
    return true;
}

bool pgo_cov_add_object(pgo_cov_programs *p, pgo_cov_object object,
                        const pgo_cov_sections *sections, pgo_failure *err)
{
    adding a = {
        .programs = p, .sections = sections, .object = (uint32_t)p->objects.count, .err = err};
    object.path = pgo_arena_copy(&p->arena, pgo_str_of(object.path), err).data;
    object.build_id = pgo_arena_copy(&p->arena, object.build_id, err);
    object.version = 0;
    for (size_t i = 0; i < sections->units.count && pgo_ok(err); i++)
        add_units(&a, sections->units.items[i].bytes, &object);
    if (object.version >= PGO_COV_NAME_HASHES) {
        add_names(&a, sections->names, object.path);
        add_names(&a, sections->unloaded_names, object.path);
    }
    if (p->inflates_names_ahead && pgo_cov_has_names_to_inflate(&p->name_chunks))
        pgo_run_both(2, add_all_records, inflate_names, &a, err);
    else
        add_all_records(&a, err);
    free(a.paths.items);
    object.functions = a.functions.items;
    object.function_count = a.functions.count;
    if (!pgo_ok(err) || !PGO_PUSH(&p->objects, err, object))
        free(object.functions);
    return pgo_cov_explain_damage(err);
}

enum { MAPPINGS_PER_TASK = 128, USUAL_DECODED_SIZE = 512 };

typedef struct decoding {
    pgo_cov_programs *programs;
    struct decoding_worker {
        _Alignas(64) pgo_cov_decoder *decoder;
        pgo_arena arena;
    } workers[PGO_MAX_WORKERS];
} decoding;

static bool decode_some(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    decoding *d = context;
    pgo_cov_programs *p = d->programs;
    struct decoding_worker *w = &d->workers[worker];
    if (!w->decoder && !(w->decoder = pgo_cov_decoder_new(err)))
        return false;
    size_t end = pgo_min((task + 1) * MAPPINGS_PER_TASK, p->stored_mappings.count);
    for (size_t i = task * MAPPINGS_PER_TASK; i < end; i++) {
        const pgo_cov_stored_mapping *stored = &p->stored_mappings.items[i];
        if (pgo_cov_decode(w->decoder, &stored->encoded, &p->mappings[i], &w->arena, err))
            continue;
        if (stored->encoded.paths.count)
            pgo_failure_at(err, "the mapping of a function in %s",
                           p->paths.items[stored->encoded.paths.items[0]].data);
        pgo_failure_in(err, p->objects.items[stored->object].path);
        return pgo_cov_explain_damage(err);
    }
    return true;
}

/* A few bytes can claim a region of millions of lines, and writers have a record for each. Real
 * code has about one line for every ten bytes of its mappings. */
static bool check_line_count(const pgo_cov_programs *p, pgo_failure *err)
{
    enum { FREE_LINES = 1 << 21, LINES_PER_BYTE = 256 };
    uint64_t lines = 0, limit = FREE_LINES;
    size_t longest = 0;
    for (size_t i = 0; i < p->stored_mappings.count; i++) {
        lines += p->mappings[i].line_count;
        limit += LINES_PER_BYTE * (uint64_t)p->stored_mappings.items[i].encoded.rest.size;
        if (p->mappings[i].line_count > p->mappings[longest].line_count)
            longest = i;
    }
    if (lines <= limit)
        return true;
    pgo_cov_malformed(err,
                      "its functions span %" PRIu64 " lines, the longest in %s, which is past "
                      "the limit of %" PRIu64 " for mappings of their size",
                      lines, p->paths.items[p->mappings[longest].fragments[0].path].data, limit);
    pgo_failure_in(err, p->objects.items[p->stored_mappings.items[longest].object].path);
    return pgo_cov_explain_damage(err);
}

bool pgo_cov_decode_mappings(pgo_cov_programs *p, unsigned threads, pgo_failure *err)
{
    size_t count = p->stored_mappings.count;
    p->mappings = PGO_ARENA_NEW(&p->arena, pgo_cov_mapping, count, err);
    decoding d = {.programs = p};
    size_t tasks = (count + MAPPINGS_PER_TASK - 1) / MAPPINGS_PER_TASK;
    unsigned workers = pgo_worker_count(threads, tasks);
    for (size_t i = 0; i < workers; i++)
        pgo_arena_expect(&d.workers[i].arena, count * USUAL_DECODED_SIZE / workers);
    pgo_parallel(workers, tasks, decode_some, &d, err);
    for (size_t i = 0; i < workers; i++) {
        pgo_cov_decoder_free(d.workers[i].decoder);
        pgo_arena_adopt(&p->arena, &d.workers[i].arena);
    }
    return pgo_ok(err) && check_line_count(p, err);
}

static void claim_names(void *context, const uint64_t *md5s, size_t count, pgo_str **places)
{
    pgo_cov_prefetch_symbols(context, md5s, count);
    for (size_t i = 0; i < count; i++) {
        pgo_cov_symbol *symbol = pgo_cov_find_symbol(context, md5s[i]);
        bool is_first = symbol && !atomic_exchange(&symbol->is_named, true);
        places[i] = is_first ? &symbol->name : NULL;
    }
}

bool pgo_cov_read_names(pgo_cov_programs *p, unsigned threads, pgo_failure *err)
{
    if (!pgo_cov_offer_names(&p->name_chunks, threads, claim_names, p, err))
        return false;
    for (size_t i = 0; i < p->symbols.count; i++) {
        const pgo_cov_symbol *symbol = &p->symbols.items[i];
        if (symbol->name.size)
            continue;
        pgo_cov_malformed(err, "function name is empty: no name has the MD5 %#" PRIx64,
                          symbol->md5);
        pgo_failure_in(err, p->objects.items[symbol->last_object].path);
        pgo_failure_advise(err, "give the program as it was linked, with its section of names");
        return false;
    }
    return true;
}

void pgo_cov_programs_free(pgo_cov_programs *p)
{
    for (size_t i = 0; i < p->objects.count; i++)
        free(p->objects.items[i].functions);
    free(p->objects.items);
    free(p->paths.items);
    free(p->stored_mappings.items);
    free(p->units.items);
    pgo_index_free(&p->symbol_index);
    pgo_index_free(&p->path_index);
    pgo_index_free(&p->mapping_index);
    pgo_map_free(&p->unit_of_md5);
    pgo_cov_name_chunks_free(&p->name_chunks);
    pgo_arena_free(&p->arena);
    *p = (pgo_cov_programs){0};
}
