/* pprof's format: the message Profile of its profile.proto, in gzip.
 *
 * Row N of the sheet is function and location N + 1, since 0 is no id. A reader takes the fields of
 * a message in any order, so each string is written where it is first needed. */
#include "base/zlib.h"
#include "report/render/sheet.h"

enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION };
enum { PROFILE_FUNCTION = 5, PROFILE_STRING };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };

enum { THE_MAPPING = 1 };

typedef struct encoder {
    pgo_buffer profile, message, inner; /* each is nested in the one before */
    uint64_t strings;
} encoder;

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

/* Empties `nested` for its next use. */
static void put_nested(pgo_buffer *out, unsigned field, pgo_buffer *nested)
{
    put_bytes(out, field, pgo_buffer_text(nested));
    nested->size = 0;
}

/* The empty string is number 0, which is also what an absent field means. */
static void put_string(encoder *e, unsigned field, pgo_str text)
{
    if (text.size == 0)
        return;
    put_bytes(&e->profile, PROFILE_STRING, text);
    put_number(&e->message, field, ++e->strings);
}

static void put_heading(encoder *e, const pgo_sheet *sheet)
{
    const pgo_render_options *options = sheet->options;
    put_bytes(&e->profile, PROFILE_STRING, pgo_str_of(""));
    put_string(e, VALUE_TYPE,
               pgo_str_of(sheet->digest.views[PGO_CURRENT]->sample ? "samples" : "counts"));
    put_string(e, VALUE_UNIT, pgo_str_of("count"));
    put_nested(&e->profile, PROFILE_SAMPLE_TYPE, &e->message);
    /* Without a mapping that has its functions, pprof looks for a binary to symbolize. */
    put_number(&e->message, MAPPING_ID, THE_MAPPING);
    put_string(e, MAPPING_FILE,
               pgo_str_of(options->binary ? options->binary : sheet->subject->label));
    put_number(&e->message, MAPPING_HAS_FUNCTIONS, true);
    put_nested(&e->profile, PROFILE_MAPPING, &e->message);
}

static void put_function(encoder *e, const pgo_sheet *sheet, size_t place)
{
    pgo_sheet_look_ahead(sheet, place);
    const pgo_sheet_row *row = &sheet->rows.items[place];
    put_number(&e->message, FUNCTION_ID, place + 1);
    put_string(e, FUNCTION_NAME, row->label);
    put_string(e, FUNCTION_SYSTEM_NAME, pgo_sheet_function(sheet, row)->name);
    put_string(e, FUNCTION_FILE, row->file);
    put_number(&e->message, FUNCTION_START_LINE, row->line);
    put_nested(&e->profile, PROFILE_FUNCTION, &e->message);

    put_number(&e->message, LOCATION_ID, place + 1);
    put_number(&e->message, LOCATION_MAPPING, THE_MAPPING);
    put_number(&e->inner, LINE_FUNCTION, place + 1);
    put_number(&e->inner, LINE_NUMBER, row->line);
    put_nested(&e->message, LOCATION_LINE, &e->inner);
    put_nested(&e->profile, PROFILE_LOCATION, &e->message);
}

/* Its stack starts at the leaf, and its value is signed. */
static void put_sample(encoder *e, const pgo_sheet *sheet, uint32_t leaf)
{
    const pgo_digest_node *nodes = sheet->digest.nodes.items;
    for (uint32_t id = leaf; id != PGO_DIGEST_NONE; id = nodes[id].parent)
        pgo_put_uleb(&e->inner, sheet->row_of[nodes[id].function] + 1);
    put_nested(&e->message, SAMPLE_LOCATIONS, &e->inner);
    put_number(&e->message, SAMPLE_VALUE, pgo_min(nodes[leaf].self[PGO_CURRENT], INT64_MAX));
    put_nested(&e->profile, PROFILE_SAMPLE, &e->message);
}

void pgo_put_pprof(pgo_buffer *out, const pgo_sheet *sheet)
{
    pgo_buffer empty = {.err = out->err};
    encoder e = {empty, empty, empty};
    put_heading(&e, sheet);
    for (size_t i = 0; i < sheet->rows.count; i++)
        put_function(&e, sheet, i);
    for (uint32_t i = 0; i < sheet->digest.nodes.count; i++)
        if (sheet->digest.nodes.items[i].self[PGO_CURRENT])
            put_sample(&e, sheet, i);
    pgo_gzip(pgo_buffer_text(&e.profile), 1, out);
    pgo_buffer_free(&e.profile);
    pgo_buffer_free(&e.message);
    pgo_buffer_free(&e.inner);
}
