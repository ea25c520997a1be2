#include "base/json.h"

#include "base/utf8.h"

#include <math.h>

static bool is_plain(uint8_t c)
{
    return c >= ' ' && c < 0x80 && c != '"' && c != '\\';
}

void pgo_put_json_string(pgo_buffer *out, pgo_str text)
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
        size_t length = c < 0x80 ? 1 : pgo_utf8_length(text, &is_whole);
        if (!is_whole)
            pgo_put(out, "\xef\xbf\xbd");
        else if (c == '"' || c == '\\')
            pgo_putf(out, "\\%c", c);
        else if (c == '\n')
            pgo_put(out, "\\n");
        else if (c == '\r')
            pgo_put(out, "\\r");
        else if (c == '\t')
            pgo_put(out, "\\t");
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
        pgo_put_json_string(json->out, pgo_str_of(key));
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
    pgo_put_json_string(json->out, value);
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
    start_value(json, key);
    if (isfinite(value))
        pgo_putf(json->out, "%.12g", value);
    else
        pgo_put(json->out, "null");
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
