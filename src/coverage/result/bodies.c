#include "coverage/result/bodies.h"

#include "base/lines.h"
#include "coverage/result/markers.h"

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
    bool is_function;
    bool has_trailer; /* a return type or a constraint, after the parameters */
    pgo_str previous; /* token */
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

/* After the prefix of a string without escapes: Rust's r#"..."#, or C++'s R"word(...)word". */
static void skip_raw_string(scanner *s, pgo_str prefix)
{
    static const char *const of_rust[] = {"r", "br", "cr", NULL};
    static const char *const of_cxx[] = {"R", "LR", "uR", "UR", "u8R", NULL};
    enum { MAX_DELIMITER = 16 };
    if (s->rest.size == 0 || (s->rest.data[0] != '"' && s->rest.data[0] != '#'))
        return;
    if (!is_among(prefix, s->is_rust ? of_rust : of_cxx))
        return;
    char end[MAX_DELIMITER + 3] = {s->is_rust ? '"' : ')'};
    size_t size = 1;
    for (size_t i = !s->is_rust; i < s->rest.size && size <= MAX_DELIMITER + 1; i++) {
        char c = s->rest.data[i];
        if (c == (s->is_rust ? '"' : '(')) {
            end[size] = s->is_rust ? '\0' : '"';
            skip(s, i + 1);
            skip_past(s, end, false);
            return;
        }
        if (s->is_rust && c != '#')
            return;
        end[size++] = c;
    }
}

/* A quote that is not closed at once opens a lifetime, or separates digits. */
static pgo_str take_token(scanner *s)
{
    pgo_str start = s->rest;
    size_t size = 0;
    while (size < start.size && (isalnum((uint8_t)start.data[size]) || start.data[size] == '_'))
        size++;
    skip(s, size ? size : 1);
    if (size)
        skip_raw_string(s, (pgo_str){start.data, size});
    else if (start.data[0] == '"')
        skip_past(s, "\"", true);
    else if (start.data[0] == '\'' && s->rest.size > 1 &&
             (s->rest.data[0] == '\\' || s->rest.data[1] == '\''))
        skip_past(s, "'", true);
    return (pgo_str){start.data, start.size - s->rest.size};
}

/* Whether the token shows that parentheses before it held no function's parameters. */
static bool rules_out_function(const scanner *s, pgo_str token)
{
    static const char *const words[] = {"=", "class", "struct", "union", "enum", "namespace", NULL};
    if (s->is_rust)
        return false;
    return is_among(token, words) || (pgo_str_is(token, ">") && !s->has_trailer);
}

static void read_declaration(scanner *s, pgo_str token)
{
    static const char *const operators[] = {"__attribute__", "__declspec", "alignas", "_Alignas",
                                            "decltype",      "sizeof",     "alignof", NULL};
    char first = token.data[0];
    if (first == '(' || first == '[') {
        if (first == '(' && !s->nested && !s->is_rust && !is_among(s->previous, operators))
            s->is_function = true;
        s->nested++;
    } else if (first == ')' || first == ']') {
        s->nested -= s->nested != 0;
    } else if (first == '{' && s->is_function && !s->nested) {
        s->depth = 1;
        s->is_function = s->has_trailer = false;
    } else if (s->nested) {
        /* Parameters and sizes tell nothing. */
    } else if (first == ';' || first == '{' || first == '}' || rules_out_function(s, token)) {
        s->is_function = s->has_trailer = false;
    } else if (s->is_function && (first == '-' || pgo_str_is(token, "requires"))) {
        s->has_trailer = true;
    } else if (s->is_rust && pgo_str_is(s->previous, "fn")) {
        s->is_function = true;
    }
    s->previous = token;
}

/* Leaves in `body` the lines of the next one. False at the end of the text. */
static bool next_body(scanner *s, pgo_line_ranges *body, pgo_failure *err)
{
    body->count = 0;
    while (s->rest.size && pgo_ok(err) && (s->depth || body->count == 0)) {
        if (skip_space(s))
            continue;
        uint32_t line = s->line;
        pgo_str token = take_token(s);
        if (s->depth)
            s->depth += (size_t)(token.data[0] == '{') - (size_t)(token.data[0] == '}');
        else
            read_declaration(s, token);
        if (s->depth || body->count)
            pgo_line_ranges_add(body, line, line, err);
    }
    return body->count != 0 && pgo_ok(err);
}

static void find_mapped_lines(pgo_line_ranges *lines, const pgo_result_items *items,
                              pgo_failure *err)
{
    for (const pgo_result_function *f = items->functions;
         f < items->functions + items->function_count; f++)
        (void)PGO_PUSH(lines, err, (pgo_line_range){f->first_line, f->last_line});
    for (const pgo_result_line *line = items->lines; line < items->lines + items->line_count;
         line++)
        (void)PGO_PUSH(lines, err, (pgo_line_range){line->number, line->number});
    pgo_line_ranges_settle(lines);
}

bool pgo_find_uncompiled(pgo_line_ranges *lines, pgo_str name, const pgo_cov_source *source,
                         const pgo_result_items *mapped, bool obeys_markers, pgo_failure *err)
{
    pgo_str text = {source->text, source->starts.items[pgo_cov_line_count(source)]};
    scanner s = {pgo_skip_bom(text), 1, pgo_str_is(ending_of(name), "rs"), .previous = {"", 0}};
    pgo_line_ranges known = {0}, body = {0};
    pgo_cov_markers markers = {0};
    if (mapped)
        find_mapped_lines(&known, mapped, err);
    if (obeys_markers)
        pgo_cov_find_markers(&markers, source, err);
    while (next_body(&s, &body, err)) {
        if (pgo_line_ranges_meet(&known, body.items[0].first, s.line))
            continue;
        for (const pgo_line_range *r = body.items; r < body.items + body.count; r++)
            for (uint32_t line = r->first; line <= r->last; line++)
                if (!pgo_line_ranges_have(&markers.all, line))
                    pgo_line_ranges_add(lines, line, line, err);
    }
    pgo_cov_markers_free(&markers);
    free(known.items);
    free(body.items);
    return pgo_ok(err);
}

static bool may_have_token(const pgo_cov_source *source, uint32_t line, uint32_t column)
{
    if (line == 0 || column == 0)
        return true;
    if (line > pgo_cov_line_count(source))
        return false;
    pgo_str text = pgo_cov_line_text(source, line);
    if (column <= text.size && !pgo_is_blank(text.data[column - 1]))
        return true;
    /* Compilers differ in whether a column is a byte or a character. */
    for (size_t i = 0; i < text.size; i++)
        if ((uint8_t)text.data[i] >= 0x80)
            return true;
    return false;
}

bool pgo_source_fits_items(const pgo_cov_source *source, const pgo_result_items *items)
{
    for (const pgo_result_function *f = items->functions;
         f < items->functions + items->function_count; f++) {
        if (f->end <= f->start)
            continue;
        if (!may_have_token(source, pgo_cov_line_of(f->start), pgo_cov_column_of(f->start)) ||
            !may_have_token(source, pgo_cov_line_of(f->end), pgo_cov_column_of(f->end) - 1))
            return false;
    }
    return items->line_count == 0 ||
           items->lines[items->line_count - 1].number <= pgo_cov_line_count(source) + 1;
}
