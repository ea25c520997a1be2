#include "memprof/yaml/text.h"

#include "base/alloc.h"

enum { KEY_WIDTH = 16, FLOW_WIDTH = 80 };

#define DIGITS "0123456789"

void pgo_put_yaml_key(pgo_buffer *out, const char *before, const char *key)
{
    size_t size = strlen(key);
    pgo_put(out, before);
    pgo_put_bytes(out, key, size);
    pgo_put_char(out, ':');
    pgo_put_repeated(out, ' ', size < KEY_WIDTH ? KEY_WIDTH - size : 1);
}

/* Passes up to `max` bytes that are in `set`, and says whether there were any. */
static bool skip(pgo_str *text, const char *set, size_t max)
{
    size_t count = 0;
    while (count < text->size && count < max && text->data[count] && strchr(set, text->data[count]))
        count++;
    *text = pgo_str_after(*text, count);
    return count > 0;
}

/* By the core schema of YAML 1.2. One with a sign is quoted for that alone. */
static bool is_number(pgo_str text)
{
    if (pgo_str_starts(text, "0x") || pgo_str_starts(text, "0o")) {
        const char *digits = text.data[1] == 'x' ? DIGITS "abcdefABCDEF" : "01234567";
        text = pgo_str_after(text, 2);
        return skip(&text, digits, SIZE_MAX) && text.size == 0;
    }
    bool has_digits = skip(&text, DIGITS, SIZE_MAX);
    if (skip(&text, ".", 1))
        has_digits |= skip(&text, DIGITS, SIZE_MAX);
    if (skip(&text, "eE", 1)) {
        skip(&text, "+-", 1);
        has_digits &= skip(&text, DIGITS, SIZE_MAX);
    }
    return has_digits && text.size == 0;
}

static bool is_plain(pgo_str text)
{
    static const char *const reserved[] = {"",     "null",  "Null",  "NULL", "true", "True",
                                           "TRUE", ".nan",  ".NaN",  ".NAN", ".inf", ".Inf",
                                           ".INF", "false", "False", "FALSE"};
    for (size_t i = 0; i < PGO_COUNT(reserved); i++)
        if (pgo_str_is(text, reserved[i]))
            return false;
    if (is_number(text))
        return false;
    if (pgo_str_trim(text).size != text.size || strchr("-,", text.data[0]))
        return false;
    skip(&text, DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-^., \t", SIZE_MAX);
    return text.size == 0;
}

static void put_double_quoted(pgo_buffer *out, pgo_str text)
{
    static const char escaped[] = "\\\"\a\b\t\n\v\f\r\x1b", letters[] = "\\\"abtnvfre0";
    pgo_put_char(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        const char *known = strchr(escaped, c);
        if (known)
            pgo_putf(out, "\\%c", letters[known - escaped]);
        else if (c < ' ' || c == 0x7f)
            pgo_putf(out, "\\x%02X", c);
        else
            pgo_put_char(out, (char)c);
    }
    pgo_put_char(out, '"');
}

void pgo_put_yaml_string(pgo_buffer *out, pgo_str text)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if ((c < ' ' && c != '\t') || c > '~') {
            put_double_quoted(out, text);
            return;
        }
    }
    const char *quote = is_plain(text) ? "" : "'";
    pgo_put(out, quote);
    for (size_t i = 0; i < text.size; i++)
        pgo_put_repeated(out, text.data[i], text.data[i] == '\'' ? 2 : 1);
    pgo_put(out, quote);
}

void pgo_yaml_flow_text(pgo_yaml_flow *flow, const char *label, pgo_str value)
{
    if (flow->column)
        pgo_put(flow->out, ", ");
    else
        flow->column = flow->indent;
    flow->column += 2; /* for the comma or the bracket, and a space */
    if (flow->column > FLOW_WIDTH) {
        flow->column = flow->indent + 2;
        pgo_put_char(flow->out, '\n');
        pgo_put_repeated(flow->out, ' ', flow->column);
    }
    pgo_put(flow->out, label);
    pgo_put_str(flow->out, value);
    flow->column += strlen(label) + value.size;
}

void pgo_yaml_flow_number(pgo_yaml_flow *flow, const char *label, uint64_t value, unsigned base)
{
    char digits[20], *end = digits + sizeof digits, *start = end;
    do {
        *--start = DIGITS "abcdef"[base == 16 ? value % 16 : value % 10];
        value = base == 16 ? value / 16 : value / 10;
    } while (value);
    pgo_yaml_flow_text(flow, label, (pgo_str){start, (size_t)(end - start)});
}
