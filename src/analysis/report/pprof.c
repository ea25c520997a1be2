/* pprof's format: the message Profile of its profile.proto, in gzip.
 *
 * Row N of the sheet is function and location N + 1, since 0 is no id. A reader takes the fields of
 * a message in any order, so each row brings its own strings. */
#include "analysis/report/sheet.h"
#include "base/parts.h"
#include "base/zlib.h"

enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION };
enum { PROFILE_FUNCTION = 5, PROFILE_STRING };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };

enum { THE_MAPPING = 1 };

/* The members of a gzip file are compressed in parallel. Go reads them all, but some viewers read
 * only the first, which therefore holds all of any profile that they could draw. */
enum { MEMBER_SIZE = 16 << 20 };

/* The strings of the heading come first, from the empty one on, and then those of each row. */
enum { STRING_TYPE = 1, STRING_UNIT, STRING_MAPPING, FIRST_ROW_STRING, STRINGS_PER_ROW = 3 };

static void put_number(pgo_buffer *out, unsigned field, uint64_t value)
{
    pgo_put_uleb(out, field << 3);
    pgo_put_uleb(out, value);
}

static void put_bytes(pgo_buffer *out, unsigned field, pgo_str bytes)
{
    pgo_put_uleb(out, field << 3 | 2);
    pgo_put_uleb(out, bytes.size);
    pgo_put_str(out, bytes);
}

/* A message of a few numbers is shorter than 128 bytes, so its size takes one. */
static size_t open_short_message(pgo_buffer *out, unsigned field)
{
    put_bytes(out, field, pgo_str_of(""));
    return out->size;
}

static void close_short_message(pgo_buffer *out, size_t start)
{
    if (pgo_ok(out->err))
        out->data[start - 1] = (char)(out->size - start);
}

static void put_heading(pgo_buffer *out, const pgo_sheet *sheet)
{
    const char *binary = sheet->options->binary;
    const char *strings[FIRST_ROW_STRING] = {
        "", [STRING_TYPE] = sheet->rollup.views[PGO_CURRENT]->sample ? "samples" : "counts",
        [STRING_UNIT] = "count", [STRING_MAPPING] = binary ? binary : sheet->subject->label};
    for (size_t i = 0; i < PGO_COUNT(strings); i++)
        put_bytes(out, PROFILE_STRING, pgo_str_of(strings[i]));
    size_t type = open_short_message(out, PROFILE_SAMPLE_TYPE);
    put_number(out, VALUE_TYPE, STRING_TYPE);
    put_number(out, VALUE_UNIT, STRING_UNIT);
    close_short_message(out, type);
    /* Without a mapping that has its functions, pprof looks for a binary to symbolize. */
    size_t mapping = open_short_message(out, PROFILE_MAPPING);
    put_number(out, MAPPING_ID, THE_MAPPING);
    put_number(out, MAPPING_FILE, STRING_MAPPING);
    put_number(out, MAPPING_HAS_FUNCTIONS, true);
    close_short_message(out, mapping);
}

static void put_function(pgo_buffer *out, const pgo_sheet *sheet, const pgo_sheet_row *row)
{
    (void)sheet;
    uint64_t id = row->number + 1, strings = FIRST_ROW_STRING + STRINGS_PER_ROW * row->number;
    put_bytes(out, PROFILE_STRING, row->label);
    put_bytes(out, PROFILE_STRING, row->function->name);
    put_bytes(out, PROFILE_STRING, row->file);
    size_t function = open_short_message(out, PROFILE_FUNCTION);
    put_number(out, FUNCTION_ID, id);
    put_number(out, FUNCTION_NAME, strings);
    put_number(out, FUNCTION_SYSTEM_NAME, strings + 1);
    put_number(out, FUNCTION_FILE, row->file.size ? strings + 2 : 0);
    put_number(out, FUNCTION_START_LINE, row->line);
    close_short_message(out, function);

    size_t location = open_short_message(out, PROFILE_LOCATION);
    put_number(out, LOCATION_ID, id);
    put_number(out, LOCATION_MAPPING, THE_MAPPING);
    size_t line = open_short_message(out, LOCATION_LINE);
    put_number(out, LINE_FUNCTION, id);
    put_number(out, LINE_NUMBER, row->line);
    close_short_message(out, line);
    close_short_message(out, location);
}

/* A stack starts at its leaf, and a value is signed. */
static void put_samples(pgo_buffer *out, const pgo_sheet *sheet)
{
    const pgo_rollup_node *nodes = sheet->rollup.nodes.items;
    pgo_buffer sample = {.err = out->err}, stack = {.err = out->err};
    for (uint32_t leaf = 0; leaf < sheet->rollup.nodes.count; leaf++) {
        if (!nodes[leaf].self[PGO_CURRENT])
            continue;
        sample.size = stack.size = 0;
        for (uint32_t id = leaf; id != PGO_ROLLUP_NONE; id = nodes[id].parent)
            pgo_put_uleb(&stack, sheet->row_of[nodes[id].function] + 1);
        put_bytes(&sample, SAMPLE_LOCATIONS, pgo_buffer_text(&stack));
        put_number(&sample, SAMPLE_VALUE, pgo_min(nodes[leaf].self[PGO_CURRENT], INT64_MAX));
        put_bytes(out, PROFILE_SAMPLE, pgo_buffer_text(&sample));
    }
    pgo_buffer_free(&sample);
    pgo_buffer_free(&stack);
}

static void put_member(void *profile, size_t part, pgo_buffer *out)
{
    pgo_str rest = pgo_str_after(*(pgo_str *)profile, part * MEMBER_SIZE);
    pgo_gzip((pgo_str){rest.data, pgo_min(rest.size, MEMBER_SIZE)}, 1, out);
}

void pgo_put_pprof(pgo_buffer *out, const pgo_sheet *sheet)
{
    pgo_buffer profile = {.err = out->err};
    put_heading(&profile, sheet);
    pgo_put_rows(&profile, sheet, put_function);
    put_samples(&profile, sheet);
    pgo_str plain = pgo_buffer_text(&profile);
    pgo_put_parts(out, sheet->options->threads, (plain.size + MEMBER_SIZE - 1) / MEMBER_SIZE,
                  put_member, &plain);
    pgo_buffer_free(&profile);
}
