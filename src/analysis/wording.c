#include "analysis/wording.h"

#include "binary/demangle.h"
#include "profile/static_names.h"

#include <ctype.h>
#include <stdio.h>

enum { BRIEF_WIDTH = 72 };

/* Only none and all are shown as 0% and 100%. */
pgo_words pgo_percent(double share)
{
    if (share <= 0)
        return (pgo_words){"0%"};
    if (share < 0.0005)
        return (pgo_words){"<0.1%"};
    if (share >= 1)
        return (pgo_words){"100%"};
    if (share >= 0.9995)
        return (pgo_words){">99.9%"};
    pgo_words words;
    snprintf(words.text, sizeof words.text, "%.1f%%", share * 100);
    return words;
}

pgo_words pgo_amount(double count, const char *noun)
{
    char digits[24], grouped[32], *next = grouped;
    bool is_exact = count < 1e15;
    int size = snprintf(digits, sizeof digits, is_exact ? "%.0f" : "%.3g", count);
    for (int i = 0; i <= size; i++) {
        if (is_exact && i && i < size && (size - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    pgo_words words;
    snprintf(words.text, sizeof words.text, "%s%s%.24s%s", grouped, *noun ? " " : "", noun,
             *noun && count != 1 ? "s" : "");
    return words;
}

static bool is_control(char c)
{
    return (uint8_t)c < ' ' || c == 0x7f;
}

void pgo_put_printable(pgo_buffer *out, pgo_str text)
{
    for (size_t i = 0; i < text.size; i++)
        pgo_put_char(out, (char)(is_control(text.data[i]) ? '?' : text.data[i]));
}

/* How many bytes at `at` spell the name of an operator, whose signs are no brackets. */
static size_t operator_size(const pgo_buffer *name, size_t at)
{
    pgo_str rest = {name->data + at, name->size - at};
    if (!pgo_str_starts(rest, "operator"))
        return 0;
    if (pgo_str_starts(rest, "operator()"))
        return strlen("operator()");
    size_t size = strlen("operator");
    while (size < rest.size && rest.data[size] && strchr("<>=-", rest.data[size]))
        size++;
    return size;
}

/* Empties the outermost pairs of `open` and `close`, in place. */
static void empty_brackets(pgo_buffer *name, char open, char close)
{
    size_t kept = 0, depth = 0;
    for (size_t at = 0, size; at < name->size; at += size) {
        size = pgo_max(1, operator_size(name, at));
        depth -= depth && name->data[at] == close;
        bool opens = name->data[at] == open;
        if (depth == 0) {
            memmove(name->data + kept, name->data + at, size);
            kept += size;
        }
        depth += opens;
    }
    name->size = kept;
}

void pgo_put_label(pgo_buffer *out, pgo_str name)
{
    pgo_put_demangled(out, pgo_split_static_name(name).symbol);
}

void pgo_put_brief_name(pgo_buffer *out, pgo_str name)
{
    pgo_static_name parts = pgo_split_static_name(name);
    pgo_buffer plain = {.err = out->err};
    pgo_put_label(&plain, name);
    if (plain.size > BRIEF_WIDTH && plain.data[0] != '<') /* which in Rust opens the type itself */
        empty_brackets(&plain, '<', '>');
    if (plain.size > BRIEF_WIDTH)
        empty_brackets(&plain, '(', ')');
    pgo_str text = pgo_buffer_text(&plain);
    if (text.size > BRIEF_WIDTH + BRIEF_WIDTH / 2) {
        size_t cut = text.size - BRIEF_WIDTH;
        while (cut < text.size && (text.data[cut] & 0xc0) == 0x80)
            cut++;
        pgo_put(out, "...");
        text = pgo_str_after(text, cut);
    }
    pgo_put_printable(out, name.size ? text : pgo_str_of("(unknown)"));
    pgo_buffer_free(&plain);
    if (parts.path.size) {
        pgo_put(out, " [");
        pgo_put_printable(out, parts.path);
        pgo_put_char(out, ']');
    }
}

void pgo_put_rest(pgo_buffer *out, size_t count, size_t top)
{
    if (count > top)
        pgo_putf(out, "  and %s more\n", pgo_amount((double)(count - top), "").text);
}

void pgo_put_shell_word(pgo_buffer *out, pgo_str word)
{
    /* zsh expands a leading '='. */
    bool is_plain = word.size && word.data[0] != '=';
    for (size_t i = 0; i < word.size; i++)
        is_plain &=
            isalnum((uint8_t)word.data[i]) || (word.data[i] && strchr("_./=+-", word.data[i]));
    pgo_put(out, is_plain ? "" : "'");
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] == '\'')
            pgo_put(out, "'\\''");
        else
            pgo_put_printable(out, (pgo_str){word.data + i, 1});
    }
    pgo_put(out, is_plain ? "" : "'");
}

void pgo_json_function(pgo_json *json, pgo_str name)
{
    pgo_buffer plain = {.err = json->out->err};
    pgo_put_label(&plain, name);
    pgo_json_str(json, "name", name);
    pgo_json_str(json, "demangled", pgo_buffer_text(&plain));
    pgo_buffer_free(&plain);
}
