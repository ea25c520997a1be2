/* Reading MemProf YAML, by recursive descent: a function for each kind of mapping, which lists its
 * keys and takes them in any order. */
#include "memprof/model.h"
#include "memprof/yaml/cursor.h"

#include "base/lines.h"
#include "binary/symbols.h"

typedef struct reader {
    pgo_yaml in;
    pgo_memprof *profile;
    pgo_failure *err;
    PGO_VEC(uint32_t) frames; /* of the stack being read */
    pgo_heap_record record;   /* being read; its GUID may come last */
    pgo_data_record access;   /* being read */
} reader;

bool pgo_memprof_is_yaml(pgo_str head)
{
    pgo_str line, rest = pgo_skip_bom(head);
    for (bool more = true; more;) {
        more = pgo_str_split(rest, '\n', &line, &rest);
        line = pgo_str_trim(line);
        if (line.size && line.data[0] != '#')
            return pgo_str_starts(line, "---") && (line.size == 3 || pgo_is_blank(line.data[3]));
    }
    return false;
}

/* A GUID in hexadecimal, or a name. */
static uint64_t read_function(reader *r)
{
    uint64_t guid = 0;
    pgo_str text = pgo_yaml_text(&r->in);
    if (strspn(text.data, "0123456789") == text.size)
        pgo_yaml_refuse(&r->in, text, "is no function: use a hexadecimal GUID or a name instead");
    else if (pgo_str_starts(text, "\xc2\xa0"))
        pgo_yaml_refuse(&r->in, text, "starts with a no-break space; type a plain one");
    else if (!pgo_str_starts(text, "0x") && !pgo_str_starts(text, "0X"))
        guid = pgo_md5(pgo_symbol_canonical_name(text));
    else if (!pgo_str_to_u64(pgo_str_after(text, 2), 16, &guid))
        pgo_yaml_refuse(&r->in, text, "is not a hexadecimal number of at most 64 bits");
    return guid;
}

static uint32_t read_frame(reader *r)
{
    static const char *const keys[] = {"Function", "LineOffset", "Column", "IsInlineFrame"};
    pgo_heap_frame frame = {0};
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 4);
    while (pgo_yaml_next_key(&r->in, &map)) {
        if (map.key == 0)
            frame.function = read_function(r);
        else if (map.key == 1)
            frame.line = (uint32_t)pgo_yaml_number(&r->in, UINT32_MAX);
        else if (map.key == 2)
            frame.column = (uint32_t)pgo_yaml_number(&r->in, UINT32_MAX);
        else
            frame.is_inlined = pgo_yaml_bool(&r->in);
    }
    return pgo_memprof_add_frame(r->profile, frame, r->err);
}

static uint32_t read_stack(reader *r)
{
    for (bool is_open = false; pgo_yaml_next_item(&r->in, &is_open);)
        (void)PGO_PUSH(&r->frames, r->err, read_frame(r));
    uint32_t stack = PGO_EMPTY_STACK;
    while (r->frames.count)
        stack =
            pgo_memprof_add_stack(r->profile, r->frames.items[--r->frames.count], stack, r->err);
    return stack;
}

static uint32_t read_stats(reader *r)
{
    const char *keys[PGO_HEAP_FIELDS];
    for (size_t i = 0; i < PGO_HEAP_FIELDS; i++)
        keys[i] = pgo_heap_fields[i].name;
    pgo_heap_stats stats = {0};
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 0);
    while (pgo_yaml_next_key(&r->in, &map)) {
        uint64_t max = pgo_heap_fields[map.key].size == 4 ? UINT32_MAX : UINT64_MAX;
        pgo_heap_set(&stats, map.key, pgo_yaml_number(&r->in, max));
        r->profile->schema |= map.seen;
    }
    return pgo_memprof_add_stats(r->profile, &stats, r->err);
}

static void read_site(reader *r)
{
    static const char *const keys[] = {"Callstack", "MemInfoBlock"};
    pgo_heap_site site = {0};
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 2);
    while (pgo_yaml_next_key(&r->in, &map)) {
        if (map.key == 0)
            site.stack = read_stack(r);
        else
            site.stats = read_stats(r);
    }
    (void)PGO_PUSH(&r->record.sites, r->err, site);
}

static void read_call(reader *r)
{
    static const char *const keys[] = {"Frames", "CalleeGuids"};
    pgo_heap_call call = {.first_callee = (uint32_t)r->profile->callees.count};
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 1);
    while (pgo_yaml_next_key(&r->in, &map)) {
        if (map.key == 0)
            call.stack = read_stack(r);
        else
            for (bool is_open = false; pgo_yaml_next_item(&r->in, &is_open);)
                call.callee_count += pgo_memprof_add_callee(r->profile, read_function(r), r->err);
    }
    (void)PGO_PUSH(&r->record.calls, r->err, call);
}

static void read_record(reader *r)
{
    static const char *const keys[] = {"GUID", "AllocSites", "CallSites"};
    r->record.sites.count = r->record.calls.count = 0;
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 1);
    while (pgo_yaml_next_key(&r->in, &map)) {
        if (map.key == 0)
            r->record.function = read_function(r);
        else if (map.key == 1)
            for (bool is_open = false; pgo_yaml_next_item(&r->in, &is_open);)
                read_site(r);
        else
            for (bool is_open = false; pgo_yaml_next_item(&r->in, &is_open);)
                read_call(r);
    }
    pgo_heap_record *record = pgo_memprof_record(r->profile, r->record.function, r->err);
    if (!record)
        return;
    for (size_t i = 0; i < r->record.sites.count; i++)
        (void)PGO_PUSH(&record->sites, r->err, r->record.sites.items[i]);
    for (size_t i = 0; i < r->record.calls.count; i++)
        (void)PGO_PUSH(&record->calls, r->err, r->record.calls.items[i]);
}

static pgo_str read_string(reader *r)
{
    pgo_str text = pgo_yaml_text(&r->in);
    if (memchr(text.data, '\1', text.size))
        pgo_yaml_refuse(&r->in, text, "has the byte 1, which an indexed profile cannot store");
    text = pgo_arena_copy(&r->profile->data.arena, text, r->err);
    return text.data ? text : pgo_str_of("");
}

/* Clang looks a variable up without the suffixes that follow its name and its ".__uniq.N". */
static pgo_str read_symbol(reader *r)
{
    static const char unique[] = ".__uniq.";
    pgo_str symbol = read_string(r);
    if (symbol.size == 0)
        pgo_yaml_refuse(&r->in, symbol, "is an empty symbol name");
    const char *marker = strstr(symbol.data, unique);
    const char *dot = strchr(marker ? marker + strlen(unique) : symbol.data, '.');
    if (dot && dot != symbol.data)
        symbol.size = (size_t)(dot - symbol.data);
    return symbol;
}

static void read_location(reader *r)
{
    static const char *const keys[] = {"FileName", "Line"};
    pgo_data_location location = {pgo_str_of("")};
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 0);
    while (pgo_yaml_next_key(&r->in, &map)) {
        if (map.key == 0)
            location.file = read_string(r);
        else
            location.line = (uint32_t)pgo_yaml_number(&r->in, UINT32_MAX);
    }
    (void)PGO_PUSH(&r->access.locations, r->err, location);
}

static void read_access(reader *r)
{
    static const char *const keys[] = {"AccessCount", "Symbol", "Hash", "Locations"};
    uint64_t hash = 0;
    r->access.symbol = pgo_str_of("");
    r->access.locations.count = 0;
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 1);
    while (pgo_yaml_next_key(&r->in, &map)) {
        if (map.key == 0)
            r->access.count = pgo_yaml_number(&r->in, UINT64_MAX);
        else if (map.key == 1)
            r->access.symbol = read_symbol(r);
        else if (map.key == 2)
            hash = pgo_yaml_number(&r->in, UINT64_MAX);
        else
            for (bool is_open = false; pgo_yaml_next_item(&r->in, &is_open);)
                read_location(r);
    }
    r->access.hash = r->access.symbol.size ? 0 : hash;
    pgo_data_access_add(&r->profile->data, &r->access, r->err);
}

static void read_data(reader *r)
{
    static const char *const keys[] = {"SampledRecords", "KnownColdSymbols", "KnownColdStrHashes"};
    pgo_data_access *data = &r->profile->data;
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 0);
    while (pgo_yaml_next_key(&r->in, &map)) {
        for (bool is_open = false; pgo_yaml_next_item(&r->in, &is_open);) {
            if (map.key == 0)
                read_access(r);
            else if (map.key == 1)
                (void)PGO_PUSH(&data->cold_symbols, r->err, read_symbol(r));
            else
                (void)PGO_PUSH(&data->cold_hashes, r->err, pgo_yaml_number(&r->in, UINT64_MAX));
        }
    }
}

/* Returns whether it had a key of ours. */
static bool read_document(reader *r)
{
    static const char *const keys[] = {"HeapProfileRecords", "DataAccessProfiles"};
    bool is_ours = false;
    pgo_yaml_map map = pgo_yaml_map_of(&r->in, keys, PGO_COUNT(keys), 0);
    while (pgo_yaml_next_key(&r->in, &map)) {
        is_ours = true;
        if (map.key == 1)
            read_data(r);
        else
            for (bool is_open = false; pgo_yaml_next_item(&r->in, &is_open);)
                read_record(r);
    }
    return is_ours;
}

pgo_memprof *pgo_memprof_read_yaml(pgo_str file, pgo_failure *err)
{
    reader r = {.profile = pgo_memprof_new(err), .err = err};
    if (!r.profile)
        return NULL;
    bool is_ours = false;
    pgo_yaml_open(&r.in, file, err);
    while (pgo_yaml_next_document(&r.in))
        is_ours |= read_document(&r);
    if (!is_ours && err->status == PGO_MALFORMED)
        err->status = PGO_UNRECOGNIZED;
    if (!r.profile->records.count && pgo_data_access_is_empty(&r.profile->data))
        pgo_failure_set(err, PGO_MALFORMED,
                        "The profile is empty. It has neither HeapProfileRecords nor "
                        "DataAccessProfiles");
    pgo_yaml_close(&r.in);
    free(r.frames.items);
    free(r.record.sites.items);
    free(r.record.calls.items);
    free(r.access.locations.items);
    return pgo_memprof_unless_failed(r.profile, err);
}
