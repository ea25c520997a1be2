#include "cli/overwrite.h"

#include "base/output.h"

#include <libgen.h>

typedef struct named_file {
    const char *path, *option; /* no option for an operand */
    cli_role role;
} named_file;

typedef PGO_VEC(named_file) named_files;

static void add_words(named_files *files, const char *const *words, size_t count,
                      const char *option, cli_role role, pgo_failure *err)
{
    for (size_t i = 0; i < count; i++)
        if (words[i])
            (void)PGO_PUSH(files, err, (named_file){words[i], option, role});
}

static void gather(const cli_args *args, named_files *files, pgo_failure *err)
{
    if (!args->command->renews_operands)
        add_words(files, args->operands.items, args->operands.count, NULL, CLI_READ, err);
    for (size_t g = 0; args->command->groups[g]; g++) {
        for (const cli_option *o = args->command->groups[g]->options; o->name; o++) {
            const void *field = (const char *)args->settings.items[g] + o->offset;
            const cli_words *list = field;
            if (o->role && o->type == CLI_LIST)
                add_words(files, list->items, list->count, o->name, o->role, err);
            else if (o->role)
                add_words(files, field, 1, o->name, o->role, err);
        }
    }
}

static bool check_distinct(const char *option, const char *output, const char *input,
                           pgo_failure *err)
{
    struct stat status;
    if (stat(output, &status) != 0 || !S_ISREG(status.st_mode) ||
        !pgo_output_is_input(output, input))
        return true;
    return pgo_fail_in(err, input, PGO_INVALID,
                       "--%s would replace this input; name another file for it", option);
}

/* Neither need exist yet, so it is their directories that can be compared. Cuts both paths. */
static bool is_same_entry(char *a, char *b)
{
    if (strcmp(basename(a), basename(b)) != 0)
        return false;
    struct stat around_a, around_b;
    if (stat(dirname(a), &around_a) != 0 || stat(dirname(b), &around_b) != 0)
        return false;
    return pgo_is_same_file(&around_a, &around_b);
}

static bool have_one_target(const char *first, const char *second)
{
    pgo_failure unwritable = {0}; /* writing will tell */
    char *a = pgo_output_target(first, &unwritable), *b = pgo_output_target(second, &unwritable);
    bool is_one = a && b && is_same_entry(a, b);
    free(a);
    free(b);
    return is_one;
}

static bool check_pair(const cli_args *args, const named_file *written, const named_file *other,
                       pgo_failure *err)
{
    bool is_main = written->role == CLI_OUTPUT;
    if (other->role == CLI_READ || other->role == CLI_RENEWED) {
        if (is_main && (args->as_llvm || other->role == CLI_RENEWED))
            return true;
        return check_distinct(written->option, written->path, other->path, err);
    }
    if (is_main || other == written)
        return true;
    if (strcmp(written->path, other->path) == 0 || have_one_target(written->path, other->path))
        return pgo_fail(err, PGO_INVALID, "--%s and --%s both name '%s'", written->option,
                        other->option, other->path);
    return true;
}

bool cli_check_overwrites_no_named_file(const cli_args *args, pgo_failure *err)
{
    named_files files = {0};
    gather(args, &files, err);
    for (size_t w = 0; w < files.count; w++)
        if (files.items[w].role == CLI_OUTPUT || files.items[w].role == CLI_SIDE_OUTPUT)
            for (size_t i = 0; i < files.count && pgo_ok(err); i++)
                check_pair(args, &files.items[w], &files.items[i], err);
    free(files.items);
    return pgo_ok(err);
}

bool cli_check_overwrites_no_input(const char *output, const pgo_inputs *inputs, pgo_failure *err)
{
    for (size_t i = 0; i < inputs->list.count && pgo_ok(err); i++)
        if (inputs->list.items[i].status != PGO_INPUT_IGNORED)
            check_distinct("output", output, inputs->list.items[i].path, err);
    return pgo_ok(err);
}

bool cli_check_overwrites_no_profile(const char *output, const pgo_encoded_profile *profile,
                                     pgo_failure *err)
{
    if (profile->source.is_file)
        return check_distinct("output", output, profile->label, err);
    return cli_check_overwrites_no_input(output, &profile->sum.inputs, err);
}
