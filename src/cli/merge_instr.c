/* `merge` for instrumented profiles. */
#include "cli/merge_kinds.h"

#include "cli/memprof_options.h"
#include "cli/sample_options.h"
#include "merge/classify.h"

enum { PREVIOUS_VERSION = 11 }; /* what LLVM 19 to 22 write for --write-prev-version */

typedef struct settings {
    pgo_instr_merge_options instr;
    const char *reader;
    cli_words debug_info, binary_files, debug_directories;
    int correlate;
    unsigned max_warnings;
    bool previous_version, debuginfod;
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"sparse", CLI_FLAG, AT(instr.sparse), NULL, "Leave out the functions that never ran"},
    {"for", CLI_STRING, AT(reader), "COMPILER",
     "Write what llvm-N, clang-N or rustc-1.N uses correctly (also PGOKIT_FOR), or of samples gcc-N",
     .kinds = CLI_INSTR | CLI_MEMORY | CLI_SAMPLE},
    {"debug-info", CLI_LIST, AT(debug_info), "PROGRAM",
     "Take the records that raw inputs leave out from debug information; may be repeated",
     .role = CLI_READ},
    {"binary-file", CLI_LIST, AT(binary_files), "PROGRAM",
     "Take them from an unstripped program; may be repeated", .role = CLI_READ},
    {"correlate", CLI_CHOICE, AT(correlate), "debug-info|binary",
     "Take them from programs that are found by build id", .hidden = true},
    {"debug-file-directory", CLI_LIST, AT(debug_directories), "DIRECTORY",
     "Look for those in DIRECTORY/.build-id", .hidden = true},
    {"debuginfod", CLI_FLAG, AT(debuginfod), NULL, "Ask the servers in DEBUGINFOD_URLS for those",
     .hidden = true},
    {"max-debug-info-correlation-warnings", CLI_UNSIGNED, AT(max_warnings), "N",
     "Warn at most N times of a program (default 5; 0: no limit)", .hidden = true},
    {"keep-vtable-symbols", CLI_FLAG, AT(instr.keep_vtable_names), NULL, "Keep the names of vtables",
     .hidden = true},
    {"temporal-profile-trace-reservoir-size", CLI_U64, AT(instr.max_traces), "N",
     "Keep a sample of N temporal traces (default 100)", .hidden = true},
    {"temporal-profile-max-trace-length", CLI_U64, AT(instr.max_trace_length), "N",
     "Cut each temporal trace to N functions (default 10000)", .hidden = true},
    {"write-prev-version", CLI_FLAG, AT(previous_version), NULL, "Write indexed version 11",
     .kinds = CLI_INSTR | CLI_MEMORY, .hidden = true},
    {0},
};
/* clang-format on */

const cli_group cli_merge_instr_group = {
    "Instrumented profiles", options, sizeof(settings),
    &(settings){PGO_INSTR_MERGE_DEFAULTS, .max_warnings = PGO_DEFAULT_CORRELATION_WARNINGS},
    CLI_INSTR};

const char *cli_merge_reader(const cli_args *args)
{
    return ((const settings *)cli_settings(args, &cli_merge_instr_group))->reader;
}

/* From the option, else the environment, else a name such as llvm-profdata-19. */
static bool choose_reader(const cli_args *args, const settings *s, const pgo_release **reader,
                          pgo_failure *err)
{
    const char *variable = getenv("PGOKIT_FOR"), *suffix = strstr(args->program, "profdata-");
    if (s->reader) {
        *reader = pgo_release_named(s->reader, err);
        pgo_failure_at(err, "--for");
    } else if (variable && *variable) {
        *reader = pgo_release_named(variable, err);
        pgo_failure_at(err, "PGOKIT_FOR");
    } else if (suffix && strspn(suffix += strlen("profdata-"), "0123456789")) {
        *reader = pgo_release_named(suffix, err);
        pgo_failure_at(err, "%s", args->program);
    }
    return pgo_ok(err);
}

/* As in LLVM, an empty value stands for none. */
static void drop_empty_words(cli_words *words)
{
    size_t kept = 0;
    for (size_t i = 0; i < words->count; i++)
        if (*words->items[i])
            words->items[kept++] = words->items[i];
    words->count = kept;
}

static bool choose_correlation(const cli_args *args, settings *s, pgo_correlator_options *chosen,
                               pgo_failure *err)
{
    bool by_id = s->debuginfod || s->debug_directories.count;
    drop_empty_words(&s->debug_info);
    drop_empty_words(&s->binary_files);
    bool uses_debug_info = s->debug_info.count > 0, uses_sections = s->binary_files.count > 0;
    if (uses_debug_info + uses_sections + by_id > 1)
        return pgo_fail(err, PGO_INVALID,
                        "Expected only one of %s-binary-file, -debuginfod or -debug-file-directory",
                        uses_debug_info ? "-debug-info, " : "");
    if (by_id && !cli_given(args, "correlate"))
        return pgo_fail(err, PGO_INVALID, "Expected --correlate when --%s is provided",
                        s->debuginfod ? "debuginfod" : "debug-file-directory");
    if (!by_id && cli_given(args, "correlate"))
        return pgo_fail(err, PGO_INVALID,
                        "Expected --debuginfod or --debug-file-directory when --correlate is "
                        "provided");
    *chosen = (pgo_correlator_options){.mode = (pgo_correlation_mode)s->correlate,
                                       .directories = s->debug_directories.items,
                                       .directory_count = s->debug_directories.count,
                                       .uses_debuginfod = s->debuginfod,
                                       .max_warnings = s->max_warnings};
    if (uses_debug_info || uses_sections) {
        const cli_words *paths = uses_debug_info ? &s->debug_info : &s->binary_files;
        chosen->mode = uses_debug_info ? PGO_CORRELATE_DEBUG_INFO : PGO_CORRELATE_BINARY;
        chosen->paths = paths->items;
        chosen->path_count = paths->count;
    } else if (!by_id) {
        return cli_reject(args, "max-debug-info-correlation-warnings",
                          "nothing is being correlated", err);
    }
    return true;
}

static unsigned kinds_of(unsigned contents)
{
    if (!(contents & PGO_MEMPROF_CONTENTS))
        return CLI_INSTR;
    return contents & PGO_COUNTER_CONTENTS ? CLI_INSTR | CLI_MEMORY : CLI_MEMORY;
}

static bool check_options(const cli_args *args, unsigned contents, pgo_merge_format format,
                          pgo_failure *err)
{
    if (format == PGO_MERGE_GCC)
        return pgo_fail(err, PGO_INVALID,
                        "unknown format is specified: --gcc is only for sample profiles");
    /* If no input could be read, their kind is unknown, and why they could not is what matters. */
    bool is_known = contents & ~(1U << PGO_CONTENT_UNKNOWN);
    if (is_known && !cli_check_kinds(args, kinds_of(contents), err))
        return false;
    if (format == PGO_MERGE_TEXT)
        return cli_reject(args, "write-prev-version", "text has no version", err);
    return true;
}

bool cli_request_instr(const cli_args *args, unsigned contents, pgo_merge_request *request,
                       pgo_failure *err)
{
    settings *s = cli_settings(args, &cli_merge_instr_group);
    pgo_instr_merge_options *instr = &request->instr;
    *instr = s->instr;
    if (s->previous_version && request->format != PGO_MERGE_TEXT)
        instr->version = PREVIOUS_VERSION;
    request->profiled_binaries = cli_profiled_binaries(args);
    if (!check_options(args, contents, request->format, err) ||
        !choose_reader(args, s, &instr->reader, err) ||
        !cli_supplement_options(args, &instr->supplement, err) ||
        !cli_memprof_options(args, contents, &instr->memprof, err))
        return false;
    if (kinds_of(contents) == CLI_MEMORY)
        return true;
    return choose_correlation(args, s, &request->correlation, err);
}
