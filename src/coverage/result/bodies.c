#include "coverage/result/bodies.h"

#include <ctype.h>

static bool is_among(pgo_str word, const char *const *words)
{
    while (*words && !pgo_str_is(word, *words))
        words++;
    return *words != NULL;
}

static pgo_str ending_of(pgo_str name)
{
    pgo_str stem, ending;
    return pgo_str_split_last(name, '.', &stem, &ending) ? ending : pgo_str_of("");
}

bool pgo_is_source_name(pgo_str name)
{
    static const char *const endings[] = {
        "c",   "C",   "cc",  "cpp", "cxx", "c++", "cppm", "ixx", "h",   "H",  "hh",    "hpp", "hxx",
        "h++", "inl", "ipp", "tcc", "m",   "mm",  "cu",   "cuh", "hip", "rs", "swift", NULL};
    return is_among(ending_of(name), endings);
}

typedef struct scanner {
    pgo_str rest;
    uint32_t line;
    bool is_rust;
    size_t depth;  /* of braces in a body; 0 outside */
    size_t nested; /* of parentheses and brackets, outside */

    /* About the declaration so far. */
    bool is_function, is_after_attribute;
} scanner;

static void skip(scanner *s, size_t size)
{
    size = size < s->rest.size ? size : s->rest.size;
    for (size_t i = 0; i < size; i++)
        s->line += s->rest.data[i] == '\n';
    s->rest = pgo_str_after(s->rest, size);
}

static void skip_past(scanner *s, const char *end, bool has_escapes)
{
    while (s->rest.size && !pgo_str_starts(s->rest, end)) {
        size_t escape = pgo_str_starts(s->rest, "\\\r\n") ? 3 : 2;
        skip(s, has_escapes && s->rest.data[0] == '\\' ? escape : 1);
    }
    skip(s, strlen(end));
}

/* Blanks, comments, and the preprocessor's lines. */
static bool skip_space(scanner *s)
{
    if (pgo_is_blank(s->rest.data[0])) {
        skip(s, 1);
    } else if (pgo_str_starts(s->rest, "//") || (s->rest.data[0] == '#' && !s->is_rust)) {
        skip_past(s, "\n", !s->is_rust);
    } else if (pgo_str_starts(s->rest, "/*")) {
        skip(s, 2);
        skip_past(s, "*/", false);
    } else {
        return false;
    }
    return true;
}

/* A quote that is not closed at once opens a lifetime, or separates digits. */
static pgo_str take_token(scanner *s)
{
    pgo_str start = s->rest;
    size_t size = 0;
    while (size < start.size && (isalnum((uint8_t)start.data[size]) || start.data[size] == '_'))
        size++;
    skip(s, size ? size : 1);
    if (start.data[0] == '"')
        skip_past(s, "\"", true);
    else if (start.data[0] == '\'' && s->rest.size > 1 &&
             (s->rest.data[0] == '\\' || s->rest.data[1] == '\''))
        skip_past(s, "'", true);
    return (pgo_str){start.data, start.size - s->rest.size};
}

static void read_declaration(scanner *s, pgo_str token)
{
    static const char *const attributes[] = {"__attribute__", "__declspec", "alignas", "_Alignas",
                                             NULL};
    char first = token.data[0];
    if (first == '(' || first == '[') {
        s->is_function |= first == '(' && !s->nested && !s->is_rust && !s->is_after_attribute;
        s->nested++;
    } else if (first == ')' || first == ']') {
        s->nested -= s->nested != 0;
    } else if (first == '{' && s->is_function) {
        s->depth = 1;
        s->is_function = false;
    } else if (!s->nested && (first == ';' || first == '{' || first == '}')) {
        s->is_function = false;
    } else if (s->is_rust && pgo_str_is(token, "fn")) {
        s->is_function = true;
    }
    s->is_after_attribute = is_among(token, attributes);
}

bool pgo_find_function_bodies(pgo_str name, pgo_str text, pgo_line_ranges *lines, pgo_failure *err)
{
    scanner s = {text, 1, pgo_str_is(ending_of(name), "rs")};
    while (s.rest.size && pgo_ok(err)) {
        if (skip_space(&s))
            continue;
        uint32_t line = s.line;
        pgo_str token = take_token(&s);
        if (s.depth)
            s.depth += (size_t)(token.data[0] == '{') - (size_t)(token.data[0] == '}');
        else
            read_declaration(&s, token);
        if (s.depth)
            pgo_line_ranges_add(lines, line, line, err);
    }
    return pgo_ok(err);
}
