/* What the commands that answer questions share: check, diff and minimize. */
#ifndef CLI_QUESTION_H
#define CLI_QUESTION_H

#include "cli/command.h"

enum { CLI_FELL_SHORT = 3 }; /* the exit status of a gate that was not passed */

typedef struct cli_question {
    const char *output;
    uint64_t top;
    unsigned threads;
    bool as_json;
} cli_question;

extern const cli_group cli_question_group;

/* Makes `top` the number of rows to print. */
void cli_settle_top(const cli_args *args, cli_question *question);

/* The group's settings, with that done. */
const cli_question *cli_question_of(const cli_args *args);

/* The value `text` of the option `name`, "95" or "95%", as a share. NULL leaves `share` alone. */
bool cli_parse_percent(const char *name, const char *text, double *share, pgo_failure *err);

/* Whether `share` is below `limit` by more than rounding. */
static inline bool cli_is_below(double share, double limit)
{
    return share < limit - 1e-14;
}

#endif
