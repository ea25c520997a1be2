#include "base/json.h"

#include <math.h>

/* How many bytes of `text`, which starts with one above 127, belong to one UTF-8 sequence. Unicode
 * advises one U+FFFD for each such run that is not whole. */
static size_t sequence_length(pgo_str text, bool *is_whole)
{
    uint8_t lead = (uint8_t)text.data[0];
    size_t wanted = lead > 0xf4 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 0;
    /* The second byte rules out overlong forms, surrogates and what is past U+10FFFF. */
    uint8_t least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    size_t length = 1;
    for (; length < wanted && length < text.size; length++, least = 0x80, most = 0xbf)
        if ((uint8_t)text.data[length] < least || (uint8_t)text.data[length] > most)
            break;
    *is_whole = length == wanted;
    return length;
}

static bool is_plain(uint8_t c)
{
    return c >= ' ' && c < 0x80 && c != '"' && c != '\\';
}

static void put_quoted(pgo_buffer *out, pgo_str text)
{
    pgo_put_char(out, '"');
    while (text.size) {
        size_t plain = 0;
        while (plain < text.size && is_plain((uint8_t)text.data[plain]))
            plain++;
        pgo_put_bytes(out, text.data, plain);
        text = pgo_str_after(text, plain);
        if (text.size == 0)
            break;
        uint8_t c = (uint8_t)text.data[0];
        bool is_whole = true;
        size_t length = c < 0x80 ? 1 : sequence_length(text, &is_whole);
        if (!is_whole)
            pgo_put(out, "\xef\xbf\xbd");
        else if (c == '"' || c == '\\')
            pgo_putf(out, "\\%c", c);
        else if (c == '\n' || c == '\r' || c == '\t')
            pgo_put(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
        else if (c < ' ')
            pgo_putf(out, "\\u%04x", c);
        else
            pgo_put_bytes(out, text.data, length);
        text = pgo_str_after(text, length);
    }
    pgo_put_char(out, '"');
}

static void new_line(pgo_json *json)
{
    pgo_put_char(json->out, '\n');
    pgo_put_repeated(json->out, ' ', 2 * (size_t)json->depth);
}

static void start_value(pgo_json *json, const char *key)
{
    if (json->has_members)
        pgo_put_char(json->out, ',');
    if (json->depth)
        new_line(json);
    if (key) {
        put_quoted(json->out, pgo_str_of(key));
        pgo_put(json->out, ": ");
    }
    json->has_members = true;
}

void pgo_json_open(pgo_json *json, const char *key, char bracket)
{
    start_value(json, key);
    pgo_put_char(json->out, bracket);
    json->depth++;
    json->has_members = false;
}

void pgo_json_close(pgo_json *json, char bracket)
{
    json->depth--;
    if (json->has_members)
        new_line(json);
    pgo_put_char(json->out, bracket);
    json->has_members = json->depth > 0;
    if (json->depth == 0)
        pgo_put_char(json->out, '\n');
}

void pgo_json_str(pgo_json *json, const char *key, pgo_str value)
{
    start_value(json, key);
    put_quoted(json->out, value);
}

static void put_literal(pgo_json *json, const char *key, const char *literal)
{
    start_value(json, key);
    pgo_put(json->out, literal);
}

void pgo_json_string(pgo_json *json, const char *key, const char *value)
{
    if (value)
        pgo_json_str(json, key, pgo_str_of(value));
    else
        put_literal(json, key, "null");
}

void pgo_json_u64(pgo_json *json, const char *key, uint64_t value)
{
    start_value(json, key);
    pgo_put_decimal(json->out, value);
}

void pgo_json_count(pgo_json *json, const char *key, double sum)
{
    pgo_json_u64(json, key, sum < 0x1p64 ? (uint64_t)sum : UINT64_MAX);
}

void pgo_json_double(pgo_json *json, const char *key, double value)
{
    put_literal(json, key, isfinite(value) ? "" : "null");
    if (isfinite(value))
        pgo_putf(json->out, "%.12g", value);
}

void pgo_json_bool(pgo_json *json, const char *key, bool value)
{
    put_literal(json, key, value ? "true" : "false");
}

void pgo_json_open_answer(pgo_json *json, const char *command)
{
    pgo_json_open(json, NULL, '{');
    pgo_json_string(json, "command", command);
    pgo_json_u64(json, "version", 1);
}
