#include "profile/pprof.h"

#include "base/alloc.h"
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

/* The strings of the heading come first, from the empty one on, and then those of each function. */
enum { STRING_TYPE = 1, STRING_UNIT, STRING_MAPPING, HEADING_STRINGS };
enum { STRINGS_PER_FUNCTION = 3 };

static void put_number(pgo_buffer *out, unsigned field, uint64_t value)
{
    pgo_put_uleb(out, field << 3);
    pgo_put_uleb(out, value);
}

static void open_bytes(pgo_buffer *out, unsigned field, size_t size)
{
    pgo_put_uleb(out, field << 3 | 2);
    pgo_put_uleb(out, size);
}

static void put_bytes(pgo_buffer *out, unsigned field, pgo_str bytes)
{
    open_bytes(out, field, bytes.size);
    pgo_put_str(out, bytes);
}

/* A message of a few numbers is shorter than 128 bytes, so its size takes one. */
static size_t open_short_message(pgo_buffer *out, unsigned field)
{
    open_bytes(out, field, 0);
    return out->size;
}

static void close_short_message(pgo_buffer *out, size_t start)
{
    if (pgo_ok(out->err))
        out->data[start - 1] = (char)(out->size - start);
}

void pgo_pprof_put_heading(pgo_buffer *out, pgo_pprof_heading heading)
{
    const char *strings[HEADING_STRINGS] = {
        "", [STRING_TYPE] = heading.counted, [STRING_UNIT] = "count",
        [STRING_MAPPING] = heading.binary};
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

void pgo_pprof_put_function(pgo_buffer *out, uint64_t id, pgo_pprof_function function)
{
    uint64_t strings = HEADING_STRINGS + STRINGS_PER_FUNCTION * (id - 1);
    put_bytes(out, PROFILE_STRING, function.label);
    put_bytes(out, PROFILE_STRING, function.symbol);
    put_bytes(out, PROFILE_STRING, function.file);
    size_t start = open_short_message(out, PROFILE_FUNCTION);
    put_number(out, FUNCTION_ID, id);
    put_number(out, FUNCTION_NAME, strings);
    put_number(out, FUNCTION_SYSTEM_NAME, strings + 1);
    put_number(out, FUNCTION_FILE, function.file.size ? strings + 2 : 0);
    put_number(out, FUNCTION_START_LINE, function.start_line);
    close_short_message(out, start);
}

void pgo_pprof_put_location(pgo_buffer *out, uint64_t id, uint64_t function, uint64_t line)
{
    size_t location = open_short_message(out, PROFILE_LOCATION);
    put_number(out, LOCATION_ID, id);
    put_number(out, LOCATION_MAPPING, THE_MAPPING);
    size_t place = open_short_message(out, LOCATION_LINE);
    put_number(out, LINE_FUNCTION, function);
    put_number(out, LINE_NUMBER, line);
    close_short_message(out, place);
    close_short_message(out, location);
}

static size_t uleb_size(uint64_t value)
{
    size_t size = 1;
    for (; value >= 0x80; value >>= 7)
        size++;
    return size;
}

void pgo_pprof_put_sample(pgo_buffer *out, const uint64_t *locations, size_t count, uint64_t value)
{
    enum { TAG_SIZE = 1 };
    value = pgo_min(value, INT64_MAX);
    size_t stack_size = 0;
    for (size_t i = 0; i < count; i++)
        stack_size += uleb_size(locations[i]);
    open_bytes(out, PROFILE_SAMPLE,
               TAG_SIZE + uleb_size(stack_size) + stack_size + TAG_SIZE + uleb_size(value));
    open_bytes(out, SAMPLE_LOCATIONS, stack_size);
    for (size_t i = 0; i < count; i++)
        pgo_put_uleb(out, locations[i]);
    put_number(out, SAMPLE_VALUE, value);
}

static void put_member(void *profile, size_t part, pgo_buffer *out)
{
    pgo_str rest = pgo_str_after(*(pgo_str *)profile, part * MEMBER_SIZE);
    pgo_gzip((pgo_str){rest.data, pgo_min(rest.size, MEMBER_SIZE)}, 1, out);
}

void pgo_pprof_compress(pgo_buffer *out, pgo_str profile, unsigned threads)
{
    pgo_put_parts(out, threads, (profile.size + MEMBER_SIZE - 1) / MEMBER_SIZE, put_member,
                  &profile);
}
