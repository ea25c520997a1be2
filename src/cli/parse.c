/* Options as build scripts type them: one dash or two, "=" or a separate value, a value glued to a
 * one-letter option, and options after operands. */
#include "cli/command.h"

#include "base/number.h"
#include "base/str.h"
#include "cli/suggest.h"

#include <limits.h>
#include <math.h>
#include <strings.h>

typedef struct match {
    const cli_option *option;
    char *settings;
} match;

static match find_option(const cli_args *args, pgo_str name)
{
    for (size_t g = 0; args->command->groups[g]; g++)
        for (const cli_option *o = args->command->groups[g]->options; o->name; o++)
            if (pgo_str_is(name, o->name) || (o->alias && pgo_str_is(name, o->alias)))
                return (match){o, args->settings.items[g]};
    return (match){0};
}

static bool takes_value(const cli_option *option)
{
    return option->type != CLI_FLAG && option->type != CLI_SELECT && option->type != CLI_REST;
}

static cli_suggestion nearest_option(const cli_args *args, pgo_str name)
{
    cli_suggestion suggestion = cli_suggestion_for(name);
    cli_suggestion_consider(&suggestion, "help");
    for (const cli_group *const *group = args->command->groups; *group; group++)
        for (const cli_option *o = (*group)->options; o->name; o++)
            cli_suggestion_consider(&suggestion, o->name);
    return suggestion;
}

static bool parse_flag(const char *text, bool *flag)
{
    *flag = !text || !*text || strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    return *flag || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0;
}

static bool parse_choice(const cli_option *option, const char *text, int *choice)
{
    pgo_str rest = pgo_str_of(option->value), word;
    for (*choice = option->number; rest.size; ++*choice) {
        pgo_str_split(rest, '|', &word, &rest);
        if (pgo_str_is(word, text))
            return true;
    }
    return false;
}

/* Stores `text` as the option's value. Returns NULL, or what was expected instead. */
static const char *store(const cli_option *option, void *field, const char *text, pgo_failure *err)
{
    uint64_t number = 0;
    char *end;
    switch (option->type) {
    case CLI_FLAG:
        return parse_flag(text, field) ? NULL : "true or false";
    case CLI_SELECT:
        *(int *)field = option->number;
        return text ? "no value" : NULL;
    case CLI_CHOICE:
        return parse_choice(option, text, field) ? NULL : option->value;
    case CLI_U64:
        return pgo_str_to_u64(pgo_str_of(text), 0, field) ? NULL : "a whole number";
    case CLI_UNSIGNED:
        if (!pgo_str_to_u64(pgo_str_of(text), 0, &number) || number > UINT_MAX)
            return "a whole number below 2^32";
        *(unsigned *)field = (unsigned)number;
        return NULL;
    case CLI_INT:
        if (!pgo_str_to_u64(pgo_str_of(text + (*text == '-')), 0, &number) || number > INT_MAX)
            return "an integer";
        *(int *)field = *text == '-' ? -(int)number : (int)number;
        return NULL;
    case CLI_DOUBLE:
        *(double *)field = strtod(text, &end);
        return *text && !*end && isfinite(*(double *)field) ? NULL : "a number";
    case CLI_STRING:
        *(const char **)field = text;
        return NULL;
    case CLI_LIST:
    case CLI_REST:
        return !text || PGO_PUSH((cli_words *)field, err, text) ? NULL : "more memory";
    }
    return NULL;
}

/* Looks at `text` before it replaces what an option that reads one file holds in `field`. */
static bool check_second_input(const cli_args *args, const cli_option *option, const void *field,
                               const char *text, pgo_failure *err)
{
    bool is_input = option->role == CLI_READ || option->role == CLI_RENEWED;
    if (!is_input || option->type != CLI_STRING || !cli_given(args, option->name))
        return true;
    const char *earlier = *(const char *const *)field;
    if (*earlier == '\0' || strcmp(earlier, text) == 0)
        return true;
    if (!args->as_llvm)
        return pgo_fail(err, PGO_INVALID,
                        "--%s takes one file, but was given '%s' and '%s'; leave one out.",
                        option->name, earlier, text);
    pgo_warn(args->observer, "--%s takes one file, so '%s' is not read; '%s' takes its place",
             option->name, earlier, text);
    return true;
}

static bool parse_request(cli_args *args, pgo_str name)
{
    if (pgo_str_is(name, "help") || pgo_str_is(name, "h") || pgo_str_is(name, "help-list"))
        args->request = CLI_HELP;
    else if (pgo_str_is(name, "help-hidden") || pgo_str_is(name, "help-list-hidden"))
        args->request = CLI_HELP_ALL;
    else if (pgo_str_is(name, "version"))
        args->request = CLI_VERSION;
    return args->request != CLI_RUN;
}

/* For a word such as "-oout", whose `name` is no option's: the one-letter option that it starts
 * with. A word that is nearly an option's name, such as "-outptu", is a slip instead. */
static match find_glued_option(const cli_args *args, const char *word, pgo_str name,
                               pgo_failure *err)
{
    cli_suggestion nearest = nearest_option(args, name);
    bool is_slip = nearest.best && nearest.distance <= 2 && name.size > 4;
    if (word[1] != '-' && !is_slip) {
        match found = find_option(args, (pgo_str){word + 1, 1});
        if (found.option && takes_value(found.option))
            return found;
    }
    pgo_failure_set(err, PGO_INVALID, "Unknown command line argument '%s'.", word);
    if (nearest.best)
        pgo_failure_append(err, " Did you mean '--%s'?", nearest.best);
    return (match){0};
}

/* Parses the option words[*at], and moves `*at` past a separate value. */
static bool parse_option(cli_args *args, const char *const *words, size_t count, size_t *at,
                         pgo_failure *err)
{
    const char *word = words[*at], *bare = word + (word[1] == '-' ? 2 : 1);
    pgo_str name, value;
    const char *text = pgo_str_split(pgo_str_of(bare), '=', &name, &value) ? value.data : NULL;
    match found = find_option(args, name);
    if (!found.option) {
        if (parse_request(args, name))
            return true;
        found = find_glued_option(args, word, name, err);
        if (!found.option)
            return false;
        text = bare + 1;
    }
    const cli_option *option = found.option;
    if (!text && takes_value(option)) {
        if (++*at == count)
            return pgo_fail(err, PGO_INVALID, "--%s requires a value: %s.", option->name,
                            option->value);
        text = words[*at];
    }
    void *field = found.settings + option->offset;
    if (text && !check_second_input(args, option, field, text, err))
        return false;
    if (option->type == CLI_REST)
        args->rest = field;
    const char *expected = store(option, field, text, err);
    if (expected)
        return pgo_fail(err, PGO_INVALID, "--%s takes %s, not '%s'.", option->name, expected, text);
    return PGO_PUSH(&args->given, err, option);
}

static bool set_defaults(cli_args *args, pgo_failure *err)
{
    for (const cli_group *const *group = args->command->groups; *group; group++) {
        void *settings = pgo_alloc(1, (*group)->size, err);
        if (!settings || !PGO_PUSH(&args->settings, err, settings)) {
            free(settings);
            return false;
        }
        if ((*group)->defaults)
            memcpy(settings, (*group)->defaults, (*group)->size);
    }
    return true;
}

bool cli_parse(cli_args *args, const char *const *words, size_t count, pgo_failure *err)
{
    bool ok = set_defaults(args, err), only_operands = false;
    for (size_t at = 0; ok && at < count && args->request == CLI_RUN; at++) {
        const char *word = words[at];
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            ok = PGO_PUSH(args->rest ? args->rest : &args->operands, err, word);
            only_operands |= args->command->runs_a_program;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else {
            ok = parse_option(args, words, count, &at, err);
        }
    }
    return ok;
}

void cli_args_free(cli_args *args)
{
    for (size_t g = 0; g < args->settings.count; g++) {
        char *settings = args->settings.items[g];
        for (const cli_option *o = args->command->groups[g]->options; o->name; o++)
            if (o->type == CLI_LIST || o->type == CLI_REST)
                free(((cli_words *)(settings + o->offset))->items);
        free(settings);
    }
    free(args->settings.items);
    free(args->operands.items);
    free(args->given.items);
}
