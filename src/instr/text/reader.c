/* Text profiles, record by record.
 *
 * Nothing in the text ends a record: bitmaps and values are optional, and only the form of the next
 * line tells whether they follow. So the parser always holds one line of look-ahead, and each step
 * takes that line and advances. */
#include "instr/text/text.h"

#include "base/hash.h"
#include "base/lines.h"
#include "instr/malformed.h"
#include "instr/reader.h"

#include <strings.h>

typedef struct text_state {
    pgo_lines lines;
    pgo_str line; /* the next line that is no comment; empty at the end */
    pgo_buffer name;
    PGO_VEC(uint64_t) md5s;
} text_state;

static void advance(text_state *state)
{
    while (pgo_lines_next(&state->lines, &state->line))
        if (pgo_str_trim(state->line).data[0] != '#')
            return;
    state->line = (pgo_str){"", 0};
}

/* Fails at the current line. `problem` opens the message, and `expected` says what belongs here. */
static bool fail_here(const text_state *state, const char *problem, const char *expected)
{
    pgo_failure *err = state->lines.err;
    if (state->line.size == 0)
        return pgo_fail_as(err, PGO_TRUNCATED, PGO_TRUNCATED_DATA,
                           "expected %s after line %" PRIu64 ", found the end of the file",
                           expected, state->lines.number);
    return pgo_malformed(err, "%s at line %" PRIu64 ": expected %s, found '%.*s'", problem,
                         state->lines.number, expected, (int)pgo_min(state->line.size, 80),
                         state->line.data);
}

typedef struct field {
    const char *problem, *expected;
    unsigned base;
    uint64_t min, max;
} field;

static const field hash_field = {"function hash is not a valid integer", "the function's hash", 0,
                                 0, UINT64_MAX};
static const field counters_field = {"number of counters is not a valid integer",
                                     "the number of counters, from 1", 10, 1, INT32_MAX};
static const field count_field = {"count is invalid", "a count below 2^64", 10, 0, UINT64_MAX};
static const field bitmap_size_field = {"number of bitmap bytes is not a valid integer",
                                        "the number of bitmap bytes", 0, 0, INT32_MAX};
static const field bitmap_field = {"bitmap byte is not a valid integer", "a byte", 0, 0, UINT8_MAX};
static const field kinds_field = {"number of value kinds is invalid", "a name, or 1 to 3 kinds", 10,
                                  1, PGO_VALUE_KINDS};
static const field kind_field = {"value kind is invalid", "a kind from 0 to 2", 10, 0,
                                 PGO_VALUE_KINDS - 1};
static const field sites_field = {"number of sites is invalid", "the number of value sites", 10, 0,
                                  INT32_MAX};
static const field values_field = {"number of values is invalid", "the number of values at a site",
                                   10, 0, INT32_MAX};
static const field trace_field = {"temporal trace is invalid", "a number of traces or a weight", 0,
                                  0, UINT64_MAX};

/* Takes a line that holds one number; 0 on failure. */
static uint64_t take(text_state *state, const field *f)
{
    uint64_t number;
    bool is_number = pgo_str_to_u64(pgo_str_trim(state->line), f->base, &number);
    if (!is_number || number < f->min || number > f->max) {
        fail_here(state, f->problem, f->expected);
        return 0;
    }
    advance(state);
    return number;
}

/* An empty trace is a blank line, after which comes the next weight or the first record. */
static bool take_trace_names(text_state *state)
{
    uint64_t weight;
    state->md5s.count = 0;
    if (pgo_str_to_u64(state->line, 0, &weight))
        return true;
    for (pgo_str name, rest = state->line; rest.size;) {
        pgo_str_split(rest, ',', &name, &rest);
        name = pgo_str_trim(name);
        if (name.size && !PGO_PUSH(&state->md5s, state->lines.err, pgo_md5(name)))
            return false;
    }
    if (state->line.size == 0)
        return fail_here(state, "", "the functions of a trace");
    advance(state);
    return true;
}

static bool read_traces(pgo_instr_reader *reader, text_state *state)
{
    uint64_t count = take(state, &trace_field);
    reader->extras.traces_seen = take(state, &trace_field);
    for (; count > 0; count--) {
        pgo_temporal_trace trace = {.weight = take(state, &trace_field)};
        if (!pgo_ok(reader->err) || !take_trace_names(state))
            return false;
        trace.count = state->md5s.count;
        trace.md5s = PGO_ARENA_NEW(&reader->arena, uint64_t, trace.count, reader->err);
        if (!trace.md5s || !PGO_PUSH(&reader->extras.traces, reader->err, trace))
            return false;
        for (size_t i = 0; i < trace.count; i++)
            trace.md5s[i] = state->md5s.items[i];
    }
    return pgo_ok(reader->err);
}

static bool read_flag(pgo_instr_reader *reader, text_state *state)
{
    static const struct {
        const char *line;
        uint64_t sets, clears;
    } flags[] = {
        {":fe"},
        {":ir", PGO_FLAG_IR},
        {":csir", PGO_FLAG_IR | PGO_FLAG_CS},
        {":entry_first", PGO_FLAG_ENTRY_FIRST},
        {":not_entry_first", 0, PGO_FLAG_ENTRY_FIRST},
        {":instrument_loop_entries", PGO_FLAG_LOOP_ENTRIES},
        {":single_byte_coverage", PGO_FLAG_BYTE_COVERAGE},
        {":temporal_prof_traces", PGO_FLAG_TEMPORAL},
    };
    pgo_str line = pgo_str_trim(state->line);
    for (size_t i = 0; i < PGO_COUNT(flags); i++) {
        if (line.size != strlen(flags[i].line) ||
            strncasecmp(line.data, flags[i].line, line.size) != 0)
            continue;
        reader->flags = (reader->flags | flags[i].sets) & ~flags[i].clears;
        advance(state);
        if (flags[i].sets == PGO_FLAG_TEMPORAL)
            return read_traces(reader, state);
        return true;
    }
    return pgo_bad_header(reader->err, PGO_MALFORMED,
                          "line %" PRIu64 ": expected a flag such as ':ir', found '%.*s'",
                          state->lines.number, PGO_STR_ARG(line));
}

static bool open_text(pgo_instr_reader *reader)
{
    text_state *state = reader->state;
    state->name.err = reader->err;
    if (!pgo_lines_start(&state->lines, reader->source, reader->err))
        return false;
    advance(state);
    while (pgo_str_starts(pgo_str_trim(state->line), ":"))
        if (!read_flag(reader, state))
            return false;
    return pgo_ok(reader->err);
}

/* Arrays grow line by line, so a wrong number cannot ask for more memory than the file is worth. */
static bool read_counters_and_bitmap(pgo_instr_reader *reader, text_state *state)
{
    pgo_record_scratch *scratch = &reader->scratch;
    pgo_shape *shape = &reader->record.shape;
    scratch->counters.count = scratch->bitmap.count = 0;
    if (pgo_str_is(state->line, "0"))
        return fail_here(state, "number of counters is zero", counters_field.expected);
    shape->counters = (uint32_t)take(state, &counters_field);
    while (pgo_ok(reader->err) && scratch->counters.count < shape->counters)
        (void)PGO_PUSH(&scratch->counters, reader->err, take(state, &count_field));

    /* Names can start with $ too, as Swift's do, but no number follows it. */
    pgo_str line = pgo_str_trim(state->line);
    if (pgo_str_starts(line, "$") && (line.size == 1 || (uint8_t)line.data[1] <= '9')) {
        state->line = line.size > 1 ? pgo_str_after(line, 1) : line;
        shape->bitmap_bytes = (uint32_t)take(state, &bitmap_size_field);
    }
    while (pgo_ok(reader->err) && scratch->bitmap.count < shape->bitmap_bytes)
        (void)PGO_PUSH(&scratch->bitmap, reader->err, (uint8_t)take(state, &bitmap_field));
    reader->record.counters = scratch->counters.items;
    reader->record.bitmap = scratch->bitmap.items;
    return pgo_ok(reader->err);
}

/* The value of a call target or a vtable is the MD5 of its name. One outside the profile stays 0.
 */
static bool name_value(pgo_instr_reader *reader, unsigned kind, pgo_str name, uint64_t *value)
{
    if (pgo_str_is(name, PGO_EXTERNAL_SYMBOL))
        return true;
    *value = pgo_md5(name);
    if (!pgo_instr_reader_learn(reader, *value, name))
        return false;
    if (kind != PGO_VTABLES)
        return true;
    pgo_str copy = pgo_arena_copy(&reader->arena, name, reader->err);
    return PGO_PUSH(&reader->extras.vtable_names, reader->err, copy);
}

/* "KEY:COUNT". A name may hold colons itself, so the last one divides. */
static bool split_value(pgo_str line, pgo_str *key, uint64_t *count)
{
    pgo_str digits;
    if (!pgo_str_split_last(line, ':', key, &digits) || key->size == 0)
        return false;
    return pgo_str_to_u64(pgo_str_trim(digits), 10, count);
}

static bool read_value(pgo_instr_reader *reader, text_state *state, unsigned kind)
{
    pgo_value value = {0};
    pgo_str key;
    bool has_count = split_value(state->line, &key, &value.count);
    if (kind == PGO_MEMOP_SIZES) {
        if (!has_count || !pgo_str_to_u64(pgo_str_trim(key), 10, &value.value))
            return fail_here(state, "value is invalid", "SIZE:COUNT");
    } else {
        if (!has_count)
            return fail_here(state, "value is invalid", "NAME:COUNT");
        if (!name_value(reader, kind, key, &value.value))
            return false;
    }
    advance(state);
    if (!pgo_ok(reader->err))
        return false;
    return PGO_PUSH(&reader->scratch.values, reader->err, value);
}

/* The kinds may come in any order. Until all are read, a site's `capacity` holds the position of
 * its first value, since the array of values may move. */
static bool read_kind(pgo_instr_reader *reader, text_state *state)
{
    pgo_record_scratch *scratch = &reader->scratch;
    pgo_shape *shape = &reader->record.shape;
    unsigned kind = (unsigned)take(state, &kind_field);
    if (shape->sites[kind])
        return fail_here(state, "value kind is repeated", "each kind once");
    for (uint64_t left = take(state, &sites_field); left > 0 && pgo_ok(reader->err); left--) {
        pgo_site site = {.count = (uint32_t)take(state, &values_field),
                         .capacity = (uint32_t)scratch->values.count};
        for (uint32_t v = 0; v < site.count; v++)
            if (!read_value(reader, state, kind))
                return false;
        if (!PGO_PUSH(&scratch->sites, reader->err, site))
            return false;
        size_t place = pgo_sites_before(shape, kind) + shape->sites[kind]++;
        pgo_site *sites = scratch->sites.items;
        memmove(sites + place + 1, sites + place, (scratch->sites.count - 1 - place) * sizeof site);
        sites[place] = site;
    }
    return pgo_ok(reader->err);
}

/* Values follow only if the next line is a number, which is then that of their kinds. Anything else
 * is the next record's name. */
static bool read_values(pgo_instr_reader *reader, text_state *state)
{
    pgo_record_scratch *scratch = &reader->scratch;
    uint64_t kinds;
    scratch->sites.count = scratch->values.count = 0;
    if (!pgo_str_to_u64(pgo_str_trim(state->line), 10, &kinds) || kinds > UINT32_MAX)
        return true;
    for (kinds = take(state, &kinds_field); kinds > 0; kinds--)
        if (!read_kind(reader, state))
            return false;
    for (size_t s = 0; s < scratch->sites.count; s++) {
        pgo_site *site = &scratch->sites.items[s];
        *site =
            (pgo_site){site->count ? scratch->values.items + site->capacity : NULL, site->count};
    }
    reader->record.sites = scratch->sites.items;
    return pgo_ok(reader->err);
}

static bool read_record(pgo_instr_reader *reader, text_state *state)
{
    reader->record = (pgo_record){.hash = take(state, &hash_field)};
    if (!pgo_ok(reader->err))
        return false;
    if (!read_counters_and_bitmap(reader, state))
        return false;
    return read_values(reader, state);
}

static bool next_text(pgo_instr_reader *reader)
{
    text_state *state = reader->state;
    if (state->line.size == 0)
        return false;
    state->name.size = 0;
    pgo_put_str(&state->name, state->line); /* a copy, since the window moves on */
    reader->name = pgo_buffer_text(&state->name);
    advance(state);
    if (!read_record(reader, state)) {
        pgo_failure_in_item(reader->err, "function %.*s", PGO_STR_ARG(reader->name));
        return false;
    }
    if (!reader->symbols) /* which saves the MD5 */
        return true;
    return pgo_instr_reader_learn(reader, pgo_md5(reader->name), reader->name);
}

static void close_text(pgo_instr_reader *reader)
{
    text_state *state = reader->state;
    pgo_buffer_free(&state->name);
    free(state->md5s.items);
}

const pgo_instr_encoding pgo_text_encoding = {sizeof(text_state), open_text, next_text, close_text};
