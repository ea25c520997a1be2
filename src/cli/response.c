#include "cli/response.h"

#include "base/lines.h"

#include <errno.h>
#include <unistd.h>

enum { MAX_NESTED_FILES = 16 };

static bool expand(const char *word, unsigned depth, cli_words *words, pgo_arena *arena,
                   pgo_failure *err);

/* Removes the quotes and backslashes of the word at `*text`, in place, and moves past it. */
static char *take_word(char **text)
{
    char *word = *text, *from = word, *to = word, quote = '\0';
    for (; *from && (quote || !pgo_is_blank(*from)); from++) {
        if (*from == '\\' && from[1])
            *to++ = *++from;
        else if (*from == quote)
            quote = '\0';
        else if (!quote && (*from == '"' || *from == '\''))
            quote = *from;
        else
            *to++ = *from;
    }
    *text = from + (*from != '\0');
    *to = '\0';
    return word;
}

static char *read_text(const char *path, pgo_arena *arena, pgo_failure *err)
{
    pgo_source source = {0};
    pgo_lines lines;
    pgo_str text = {0};
    if (pgo_source_open(&source, path, err) && pgo_lines_start(&lines, &source, err))
        text = pgo_arena_copy(arena, pgo_skip_bom(pgo_source_head(&source, SIZE_MAX, err)), err);
    pgo_source_free(&source);
    pgo_failure_in(err, path);
    return pgo_ok(err) ? (char *)text.data : NULL;
}

static bool expand(const char *word, unsigned depth, cli_words *words, pgo_arena *arena,
                   pgo_failure *err)
{
    if (word[0] != '@' || (access(word + 1, F_OK) != 0 && errno != ELOOP && errno != EACCES))
        return PGO_PUSH(words, err, word);
    if (depth == MAX_NESTED_FILES)
        return pgo_fail_in(err, word + 1, PGO_INVALID,
                           "response files are nested more than %d deep; does one name itself?",
                           MAX_NESTED_FILES);
    char *text = read_text(word + 1, arena, err);
    while (text && *text) {
        const char *inner = take_word(&text);
        if (*inner && !expand(inner, depth + 1, words, arena, err))
            return false;
    }
    return text != NULL;
}

bool cli_expand_word(const char *word, cli_words *words, pgo_arena *arena, pgo_failure *err)
{
    return expand(word, 0, words, arena, err);
}
