/* @FILE on the command line stands for the words in FILE. */
#ifndef CLI_RESPONSE_H
#define CLI_RESPONSE_H

#include "base/arena.h"
#include "cli/command.h"

/* Appends `word`, or the words of the response file that it names, which then live in `arena`.
 * A word that starts with @ and names no file is an ordinary word. */
bool cli_expand_word(const char *word, cli_words *words, pgo_arena *arena, pgo_failure *err);

#endif
