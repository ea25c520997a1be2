/* Finding the word that a mistyped one was meant to be. */
#ifndef CLI_SUGGEST_H
#define CLI_SUGGEST_H

#include "base/str.h"

typedef struct cli_suggestion {
    pgo_str typed;
    const char *best; /* NULL while no candidate is close */
    size_t distance;  /* in edits */
} cli_suggestion;

cli_suggestion cli_suggestion_for(pgo_str typed);
void cli_suggestion_consider(cli_suggestion *suggestion, const char *candidate);

#endif
