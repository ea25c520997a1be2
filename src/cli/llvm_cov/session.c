#include "cli/llvm_cov/session.h"

#include "binary/architecture.h"
#include "cli/llvm_cov/demangler.h"
#include "coverage/llvm/policy.h"

#include <unistd.h>

#define AT(field) offsetof(cli_cov_settings, field)

static const cli_option options[] = {
    {"instr-profile", CLI_STRING, AT(profile), "FILE", "The indexed profile", .role = CLI_READ},
    {"empty-profile", CLI_FLAG, AT(has_empty_profile), NULL, "Use no profile: nothing ran"},
    {"object", CLI_LIST, AT(objects), "FILE", "One more program, library, object file or archive"},
    {"sources", CLI_REST, AT(sources), NULL, "All later operands are source files or directories"},
    {"arch", CLI_LIST, AT(architectures), "NAME",
     "The slice of universal files; give it once, or once for each object"},
    {"debug-file-directory", CLI_LIST, AT(debug_directories), "DIR",
     "Where to find programs by the build ids in the profile"},
    {"debuginfod", CLI_FLAG, AT(uses_debuginfod), NULL,
     "Also ask the servers in DEBUGINFOD_URLS for them (if that is set)"},
    {"check-binary-ids", CLI_FLAG, AT(checks_build_ids), NULL,
     "Fail if a build id in the profile has no program"},
    {"compilation-dir", CLI_STRING, AT(compilation_directory), "DIR",
     "The directory that relative paths in the programs start from"},
    {"path-equivalence", CLI_LIST, AT(equivalences), "FROM,TO",
     "Read the sources that were compiled in FROM from TO"},
    {"ignore-filename-regex", CLI_LIST, AT(ignored), "REGEX", "Leave out the files that match"},

    {"name", CLI_LIST, AT(names), "TEXT", "show: only the functions with this in their names"},
    {"name-regex", CLI_LIST, AT(name_regexes), "REGEX", "show: only those whose names match"},
    {"name-allowlist", CLI_LIST, AT(allowlists), "FILE",
     "show: only those that the file's allowlist_fun: lines match"},
    {"region-coverage-lt", CLI_DOUBLE, AT(region_below), "PERCENT",
     "show: only those with less of their regions covered"},
    {"region-coverage-gt", CLI_DOUBLE, AT(region_above), "PERCENT", "The same, with more"},
    {"line-coverage-lt", CLI_DOUBLE, AT(line_below), "PERCENT",
     "show: only those with less of their lines covered"},
    {"line-coverage-gt", CLI_DOUBLE, AT(line_above), "PERCENT", "The same, with more"},

    {"format", CLI_CHOICE, AT(format), "text|html|lcov",
     "text, which for export is JSON; html for show; lcov for export"},
    {"use-color", CLI_FLAG, AT(uses_color), NULL, "Color the text (on a terminal)"},
    {"color", CLI_FLAG, AT(colors_messages), NULL, "Has no effect", .hidden = true},
    {"Xdemangler", CLI_LIST, AT(demangler), "WORD",
     "A program that demangles names, and then each of its arguments"},
    {"show-region-summary", CLI_FLAG, AT(shows_regions), NULL, "Tables have regions (true)"},
    {"show-branch-summary", CLI_FLAG, AT(shows_branches), NULL, "Tables have branches (true)"},
    {"show-mcdc-summary", CLI_FLAG, AT(shows_conditions), NULL, "Tables have MC/DC conditions"},
    {"show-instantiation-summary", CLI_FLAG, AT(shows_instances), NULL,
     "Tables have instantiations"},
    {"summary-only", CLI_FLAG, AT(only_totals), NULL, "export: only the totals of each file"},
    {"num-threads", CLI_UNSIGNED, AT(threads), "N", "Threads (one for each core)", "j"},
    {"dump", CLI_FLAG, AT(dumps), NULL, "Also list mismatched functions, groups and highlights"},
    {"dump-collected-objects", CLI_FLAG, AT(dumps_objects), NULL, "Only list the objects",
     .hidden = true},
    {"dump-collected-paths", CLI_FLAG, AT(dumps_sources), NULL, "Only list the named sources",
     .hidden = true},
    {0},
};

const cli_group cli_cov_group = {
    "Options of show, report and export", options, sizeof(cli_cov_settings),
    &(cli_cov_settings){.shows_regions = true, .shows_branches = true}};

static bool has_profile(const cli_cov_settings *s)
{
    return s->profile && *s->profile;
}

static bool uses_debuginfod(const cli_cov_session *session)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (cli_given(session->args, "debuginfod"))
        return session->settings->uses_debuginfod;
    return servers && *servers;
}

static bool collect_objects(cli_cov_session *session, pgo_failure *err)
{
    const cli_cov_settings *s = session->settings;
    if (has_profile(s) == s->has_empty_profile)
        return pgo_fail(err, PGO_INVALID,
                        "exactly one of -instr-profile and -empty-profile must be specified");
    const cli_words *operands = &session->args->operands;
    if (operands->count && *operands->items[0])
        (void)PGO_PUSH(&session->objects, err, operands->items[0]);
    for (size_t i = 0; i < s->objects.count; i++)
        (void)PGO_PUSH(&session->objects, err, s->objects.items[i]);
    if (session->objects.count + s->debug_directories.count == 0 && !uses_debuginfod(session))
        return pgo_fail(err, PGO_INVALID, "No filenames specified! Name the program that ran.");
    return pgo_ok(err);
}

static bool check_architectures(const cli_cov_session *session, pgo_failure *err)
{
    const cli_words *names = &session->settings->architectures;
    for (size_t i = 0; i < names->count; i++)
        if (!pgo_architecture_named(names->items[i]))
            return pgo_fail(err, PGO_INVALID, "unknown architecture: %s", names->items[i]);
    if (names->count > 1 && names->count != session->objects.count)
        return pgo_fail(err, PGO_INVALID,
                        "number of architectures doesn't match the number of objects");
    return true;
}

static bool choose_files(cli_cov_session *session, pgo_failure *err)
{
    const cli_cov_settings *s = session->settings;
    const cli_args *args = session->args;
    pgo_llvm_file_choice *choice = &session->file_choice;
    for (size_t i = 0; i < s->equivalences.count; i++) {
        pgo_llvm_equivalence e;
        pgo_str_split(pgo_str_of(s->equivalences.items[i]), ',', &e.from, &e.to);
        if (e.from.size == 0 || e.to.size == 0)
            return pgo_fail_in(err, "-path-equivalence", PGO_INVALID,
                               "invalid argument '%s', must be in format 'from,to'",
                               s->equivalences.items[i]);
        (void)PGO_PUSH(&choice->equivalences, err, e);
    }
    for (size_t i = 0; i < s->ignored.count; i++)
        pgo_llvm_add_regex(&choice->ignored, s->ignored.items[i], args->observer, err);
    for (size_t i = 1; i < args->operands.count; i++)
        pgo_llvm_name_source(choice, args->operands.items[i], args->observer, err);
    for (size_t i = 0; i < s->sources.count; i++)
        pgo_llvm_name_source(choice, s->sources.items[i], args->observer, err);
    return pgo_ok(err);
}

static void add_bound(cli_cov_session *session, const char *option, pgo_llvm_bound bound)
{
    pgo_llvm_function_choice *choice = &session->function_choice;
    if (cli_given(session->args, option))
        choice->bounds[choice->bound_count++] = bound;
}

static bool choose_functions(cli_cov_session *session, pgo_failure *err)
{
    const cli_cov_settings *s = session->settings;
    pgo_llvm_function_choice *choice = &session->function_choice;
    choice->has_names = s->names.count + s->name_regexes.count + s->allowlists.count > 0;
    choice->name_parts = s->names.items;
    choice->name_part_count = s->names.count;
    for (size_t i = 0; i < s->name_regexes.count; i++)
        pgo_llvm_add_regex(&choice->name_patterns, s->name_regexes.items[i],
                           session->args->observer, err);
    for (size_t i = 0; i < s->allowlists.count && pgo_ok(err); i++)
        pgo_llvm_add_allowlist(&choice->name_patterns, s->allowlists.items[i], err);
    add_bound(session, "region-coverage-lt",
              (pgo_llvm_bound){PGO_COV_REGIONS, true, s->region_below});
    add_bound(session, "region-coverage-gt",
              (pgo_llvm_bound){PGO_COV_REGIONS, false, s->region_above});
    add_bound(session, "line-coverage-lt", (pgo_llvm_bound){PGO_COV_LINES, true, s->line_below});
    add_bound(session, "line-coverage-gt", (pgo_llvm_bound){PGO_COV_LINES, false, s->line_above});
    return pgo_ok(err);
}

static bool has_colors(const cli_cov_session *session)
{
    const cli_cov_settings *s = session->settings;
    bool is_given = cli_given(session->args, "use-color");
    if (s->format == CLI_COV_HTML && is_given && !s->uses_color)
        pgo_note(session->args->observer, "Color output cannot be disabled when generating html.");
    if (s->format == CLI_COV_LCOV && s->uses_color)
        pgo_note(session->args->observer, "Color output cannot be enabled when generating lcov.");
    if (s->format != CLI_COV_TEXT)
        return s->format == CLI_COV_HTML;
    if (is_given)
        return s->uses_color;
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

bool cli_cov_start(cli_cov_session *session, const cli_args *args, pgo_failure *err)
{
    const cli_cov_settings *s = session->settings = cli_settings(args, &cli_cov_group);
    pgo_buffer *out = &session->output.buffer;
    session->args = args;
    if (!pgo_output_open(&session->output, "-", err) || !collect_objects(session, err))
        return false;
    for (size_t i = 0; s->dumps_objects && i < session->objects.count; i++)
        pgo_putf(out, "%s\n", session->objects.items[i]);
    if (s->dumps_objects)
        return false;
    session->table = (pgo_cov_table){{[PGO_COV_REGIONS] = s->shows_regions,
                                      [PGO_COV_FUNCTIONS] = true,
                                      [PGO_COV_INSTANCES] = s->shows_instances,
                                      [PGO_COV_LINES] = true,
                                      [PGO_COV_BRANCHES] = s->shows_branches,
                                      [PGO_COV_CONDITIONS] = s->shows_conditions},
                                     has_colors(session)};
    cli_reject(args, "color", "messages are plain, and -use-color is for the output", err);
    if (!check_architectures(session, err) || !choose_files(session, err))
        return false;
    for (size_t i = 0; s->dumps_sources && i < session->file_choice.named.count; i++)
        pgo_putf(out, "%s\n", session->file_choice.named.items[i].data);
    return !s->dumps_sources && choose_functions(session, err);
}

/* LLVM's words, which scripts look for, have the file in quotes. */
static void fail_to_load(const pgo_failure *cause, pgo_failure *err)
{
    char *label = pgo_format(err, "failed to load coverage: '%s'", cause->file);
    pgo_failure unnamed = *cause;
    unnamed.file[0] = '\0';
    pgo_failure_take(err, &unnamed);
    if (label)
        pgo_failure_in(err, label);
    free(label);
}

bool cli_cov_load(cli_cov_session *session, bool needs_names, pgo_failure *err)
{
    const cli_cov_settings *s = session->settings;
    if (has_profile(s) && access(s->profile, F_OK) != 0)
        return pgo_fail_errno_in(err, s->profile, "could not read profile data!");
    pgo_llvm_inputs inputs = {.paths = session->objects.items,
                              .path_count = session->objects.count,
                              .architectures = s->architectures.items,
                              .architecture_count = s->architectures.count,
                              .profile = has_profile(s) ? s->profile : NULL,
                              .directory = s->compilation_directory,
                              .search = {s->debug_directories.items, s->debug_directories.count,
                                         uses_debuginfod(session)},
                              .needs_all_build_ids = s->checks_build_ids,
                              .needs_names = needs_names,
                              .lists_mismatches = s->dumps,
                              .access = PGO_BINARY_MAPPED,
                              .threads = s->threads,
                              .observer = session->args->observer};
    pgo_failure cause = {0};
    if (!pgo_llvm_load(&session->loaded, &inputs, &cause)) {
        fail_to_load(&cause, err);
        return false;
    }
    session->local_paths =
        pgo_llvm_local_paths(&session->file_choice, &session->loaded.programs, err);
    return session->local_paths &&
           pgo_llvm_list_named_files(&session->file_choice, &session->loaded.coverage,
                                     session->local_paths, &session->files, err);
}

bool cli_cov_default_to_all_files(cli_cov_session *session, pgo_failure *err)
{
    return session->files.count ||
           pgo_llvm_list_all_files(&session->file_choice, &session->loaded.coverage,
                                   &session->files, err);
}

bool cli_cov_set_totals(cli_cov_session *session, const bool *is_chosen, pgo_failure *err)
{
    const pgo_coverage *coverage = &session->loaded.coverage;
    if (session->settings->dumps)
        pgo_llvm_put_groups(&session->output.buffer, coverage, &session->files, is_chosen);
    return pgo_llvm_set_totals(coverage, &session->files, is_chosen, session->settings->threads,
                               err);
}

bool cli_cov_demangle(cli_cov_session *session, pgo_failure *err)
{
    const cli_words *command = &session->settings->demangler;
    return command->count == 0 ||
           cli_demangle_with(command, &session->loaded.coverage, session->args->observer, err);
}

int cli_cov_finish(cli_cov_session *session)
{
    pgo_output_close(&session->output);
    free(session->objects.items);
    free(session->files.items);
    pgo_llvm_file_choice_free(&session->file_choice);
    pgo_llvm_patterns_free(&session->function_choice.name_patterns);
    pgo_llvm_loaded_free(&session->loaded);
    return 0;
}
