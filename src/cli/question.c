#include "cli/question.h"

#include <string.h>

enum { DEFAULT_TOP = 5 };

#define AT(field) offsetof(cli_question, field)

/* clang-format off */
static const cli_option options[] = {
    {"json", CLI_FLAG, AT(as_json), NULL, "Answer in JSON"},
    {"top", CLI_U64, AT(top), "N", "Show N rows of each list (5, or all in JSON); 0 shows all"},
    {"output", CLI_STRING, AT(output), "FILE", "Write there instead of to standard output", "o",
     .role = CLI_OUTPUT},
    {"num-threads", CLI_UNSIGNED, AT(threads), "N", "Use N threads instead of all cores", "j"},
    {0},
};
/* clang-format on */

const cli_group cli_question_group = {"The answer", options, sizeof(cli_question),
                                      &(cli_question){.output = "-"}};

void cli_settle_top(const cli_args *args, cli_question *question)
{
    if (question->top == 0)
        question->top = question->as_json || cli_given(args, "top") ? SIZE_MAX : DEFAULT_TOP;
}

const cli_question *cli_question_of(const cli_args *args)
{
    cli_question *question = cli_settings(args, &cli_question_group);
    cli_settle_top(args, question);
    return question;
}

bool cli_parse_percent(const char *name, const char *text, double *share, pgo_failure *err)
{
    if (!text)
        return true;
    char *end;
    *share = strtod(text, &end) / 100;
    bool is_number = end != text && (*end == '\0' || strcmp(end, "%") == 0);
    if (is_number && *share >= 0 && *share <= 1)
        return true;
    return pgo_fail(err, PGO_INVALID, "--%s takes a percentage from 0 to 100, not '%s'", name,
                    text);
}
