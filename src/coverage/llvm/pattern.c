#include "coverage/llvm/pattern.h"

#include "base/buffer.h"
#include "base/lines.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <regex.h>

typedef struct pgo_llvm_pattern {
    bool is_glob;
    regex_t regex;
    char text[]; /* for regcomp or fnmatch */
} pattern;

static void free_pattern(pattern *p)
{
    if (p && !p->is_glob)
        regfree(&p->regex);
    free(p);
}

/* Takes over `text`. NULL if it is not valid, or on failure. */
static pattern *compile(pgo_buffer *text, bool is_glob)
{
    pattern *p = pgo_ok(text->err) ? pgo_alloc(1, sizeof *p + text->size + 1, text->err) : NULL;
    if (p) {
        p->is_glob = is_glob;
        memcpy(p->text, pgo_buffer_text(text).data, text->size);
    }
    pgo_buffer_free(text);
    int code = p && !is_glob ? regcomp(&p->regex, p->text, REG_EXTENDED | REG_NOSUB) : 0;
    if (code == 0)
        return p;
    if (code == REG_ESPACE)
        pgo_failure_set(text->err, PGO_NO_MEMORY, "out of memory");
    free(p);
    return NULL;
}

/* glibc reports a failed allocation as no match. */
static bool matches(const pattern *p, const char *text, pgo_failure *err)
{
    errno = 0;
    int result =
        p->is_glob ? fnmatch(p->text, text, FNM_EXTMATCH) : regexec(&p->regex, text, 0, NULL, 0);
    if (result != 0 && errno == ENOMEM)
        pgo_failure_set(err, PGO_NO_MEMORY, "out of memory");
    return result == 0;
}

/* The size of the [...] that `text` starts with; all of it if that is not closed. */
static size_t class_size(pgo_str text)
{
    size_t at = 1 + (text.size > 1 && text.data[1] == '^');
    for (at++; at < text.size && text.data[at] != ']'; at++) { /* a first ] is a member */
        const char *name_end = pgo_str_starts(pgo_str_after(text, at - 1), "[:")
                                   ? memchr(text.data + at, ']', text.size - at)
                                   : NULL;
        if (name_end)
            at = (size_t)(name_end - text.data);
    }
    return pgo_min(at + 1, text.size);
}

/* LLVM's expressions are strictly those of POSIX. glibc would give \w and the like a meaning, and
 * let an empty alternative match everything; for that, the result is false. */
static bool put_strict_regex(pgo_buffer *out, pgo_str regex)
{
    char before = '|';
    for (size_t size; regex.size; regex = pgo_str_after(regex, size)) {
        char c = regex.data[0];
        size = c == '[' ? class_size(regex) : pgo_min(c == '\\' ? 2 : 1, regex.size);
        if ((c == '|' && (before == '|' || before == '(')) || (c == ')' && before == '|'))
            return false;
        before = c;
        bool is_gnu_escape = c == '\\' && size == 2 &&
                             (isalpha((uint8_t)regex.data[1]) || strchr("<>`'", regex.data[1]));
        pgo_put_bytes(out, regex.data + is_gnu_escape, size - is_gnu_escape);
    }
    return before != '|';
}

static bool add(pgo_llvm_patterns *patterns, pattern *p, pgo_failure *err)
{
    if (p && !PGO_PUSH(patterns, err, p))
        free_pattern(p);
    return pgo_ok(err);
}

bool pgo_llvm_add_regex(pgo_llvm_patterns *patterns, const char *regex,
                        const pgo_observer *observer, pgo_failure *err)
{
    pgo_buffer text = {.err = err};
    pattern *p = put_strict_regex(&text, pgo_str_of(regex)) ? compile(&text, false) : NULL;
    pgo_buffer_free(&text);
    if (!p && *regex && pgo_ok(err))
        pgo_warn(observer, "'%s' is not an extended regular expression, so it matches nothing",
                 regex);
    return add(patterns, p, err);
}

/* fnmatch writes {a,b} as @(a|b). */
static pattern *compile_glob(pgo_str glob, pgo_failure *err)
{
    pgo_buffer text = {.err = err};
    bool is_in_braces = false;
    for (size_t size; glob.size; glob = pgo_str_after(glob, size)) {
        char c = glob.data[0];
        size = c == '[' ? class_size(glob) : pgo_min(c == '\\' ? 2 : 1, glob.size);
        if (c == '{')
            pgo_put(&text, "@(");
        else if (is_in_braces && (c == ',' || c == '}'))
            pgo_put_char(&text, c == ',' ? '|' : ')');
        else if (c == '(' || c == ')' || c == '|')
            pgo_putf(&text, "\\%c", c);
        else
            pgo_put_bytes(&text, glob.data, size);
        is_in_braces = c == '{' || (is_in_braces && c != '}');
    }
    return compile(&text, true);
}

/* The first version of the format has regular expressions, in which * stands for any text. */
static pattern *compile_entry(pgo_str entry, bool is_regex, pgo_failure *err)
{
    if (!is_regex)
        return compile_glob(entry, err);
    pgo_buffer text = {.err = err};
    pgo_put(&text, "^(");
    for (size_t i = 0; i < entry.size; i++)
        pgo_putf(&text, "%s%c", entry.data[i] == '*' ? "." : "", entry.data[i]);
    pgo_put(&text, ")$");
    pattern *p = compile(&text, false);
    if (!p)
        pgo_failure_set(err, PGO_MALFORMED, "malformed regex '%.*s'", PGO_STR_ARG(entry));
    return p;
}

typedef struct list_state {
    bool has_regexes, is_in_our_section;
} list_state;

static bool read_line(pgo_llvm_patterns *patterns, pgo_str line, list_state *state,
                      pgo_failure *err)
{
    if (line.data[0] == '#')
        return true;
    if (line.data[0] == '[') {
        if (line.data[line.size - 1] != ']')
            return pgo_fail(err, PGO_MALFORMED, "malformed section header; end it with ]");
        pattern *p =
            compile_entry((pgo_str){line.data + 1, line.size - 2}, state->has_regexes, err);
        state->is_in_our_section = p && matches(p, "llvmcov", err);
        free_pattern(p);
        return pgo_ok(err);
    }
    pgo_str prefix, entry, category;
    if (!pgo_str_split(line, ':', &prefix, &entry) || entry.size == 0)
        return pgo_fail(err, PGO_MALFORMED, "malformed line; write allowlist_fun:PATTERN");
    pgo_str_split(entry, '=', &entry, &category);
    if (!state->is_in_our_section || !pgo_str_is(prefix, "allowlist_fun") || category.size)
        return true;
    return add(patterns, compile_entry(entry, state->has_regexes, err), err);
}

bool pgo_llvm_add_allowlist(pgo_llvm_patterns *patterns, const char *path, pgo_failure *err)
{
    pgo_source source = {0};
    pgo_lines lines;
    if (pgo_source_open(&source, path, err) && pgo_lines_start(&lines, &source, err)) {
        list_state state = {.is_in_our_section = true};
        for (pgo_str line; pgo_ok(err) && pgo_lines_next(&lines, &line);) {
            state.has_regexes |= lines.number == 1 && pgo_str_is(line, "#!special-case-list-v1");
            if (!read_line(patterns, pgo_str_trim(line), &state, err))
                pgo_failure_at(err, "line %" PRIu64, lines.number);
        }
    }
    pgo_source_free(&source);
    pgo_failure_in(err, path);
    return pgo_ok(err);
}

bool pgo_llvm_patterns_match(const pgo_llvm_patterns *patterns, const char *text, pgo_failure *err)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (matches(patterns->items[i], text, err))
            return true;
    return false;
}

void pgo_llvm_patterns_free(pgo_llvm_patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        free_pattern(patterns->items[i]);
    free(patterns->items);
    *patterns = (pgo_llvm_patterns){0};
}
