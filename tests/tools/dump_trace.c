/* Prints what the library reads from recordings, for tests to compare with `perf script`.
 *
 *     dump_trace [-kmq] [-j THREADS] [-p PID] [-a ACCESSES] BINARY RECORDING...
 *
 * A BINARY of "=NAME" is a file of that name that is all code, so that addresses come out as file
 * offsets; with no name, they come out as they are. -m lists mmap events; -q leaves out samples. */
#include "base/workers.h"
#include "perf/recording.h"

#include <stdio.h>
#include <unistd.h>

static bool print_sample(void *context, unsigned worker, const pgo_recording_sample *sample,
                         pgo_failure *err)
{
    (void)worker, (void)err;
    if (*(const bool *)context)
        return true;
    flockfile(stdout);
    printf("%s %" PRIu64 " %" PRIx64 " |", sample->is_hybrid ? "hybrid" : "sample", sample->count,
           sample->ip);
    for (size_t i = 0; i < sample->depth; i++)
        printf(" %" PRIx64, sample->stack[i]);
    printf(" |");
    for (size_t i = 0; i < sample->branch_count; i++)
        printf(" %" PRIx64 "/%" PRIx64, sample->branches[i].from, sample->branches[i].to);
    printf("\n");
    funlockfile(stdout);
    return true;
}

static bool print_access(void *context, unsigned worker, uint64_t ip, uint64_t address,
                         pgo_failure *err)
{
    (void)context, (void)worker, (void)err;
    return printf("access %" PRIx64 " %" PRIx64 "\n", ip, address) > 0;
}

static void print_message(void *context, pgo_severity severity, const char *text)
{
    (void)context, (void)severity;
    fprintf(stderr, "warning: %s\n", text);
}

static void print_account(const pgo_recording *trace, pgo_failure *err)
{
    static const char *const causes[PGO_RECORDING_LOSSES] = {
        "other_process", "other_binary", "no_mapping", "no_branches", "damaged"};
    const pgo_recording_account *account = pgo_recording_account_of(trace);
    printf("count read %" PRIu64 "\ncount passed %" PRIu64 "\ncount dropped %" PRIu64 "\n",
           account->read, account->passed, account->dropped);
    for (size_t i = 0; i < PGO_RECORDING_LOSSES; i++)
        printf("count %s %" PRIu64 "\n", causes[i], account->lost[i]);
    size_t count;
    pgo_recording_file *files = pgo_recording_files(trace, &count, err);
    for (size_t i = 0; i < count; i++)
        if (!files[i].is_ours)
            printf("file %" PRIu64 " %s\n", files[i].samples, files[i].path.data);
    free(files);
}

static void dump(const pgo_recording_options *options, char **paths, const char *accesses,
                 bool is_quiet, pgo_failure *err)
{
    pgo_recording_sink sink = {print_sample, print_access, &is_quiet};
    pgo_recording *trace = pgo_recording_new(options, err);
    while (*paths)
        pgo_recording_read(trace, (pgo_recording_input){*paths++}, &sink, err);
    if (accesses)
        pgo_recording_read(trace, (pgo_recording_input){accesses, PGO_RECORDING_ACCESSES}, &sink,
                           err);
    if (pgo_ok(err))
        print_account(trace, err);
    if (options->mmap_log)
        fputs(pgo_buffer_text(options->mmap_log).data, stdout);
    pgo_recording_free(trace);
}

int main(int argc, char **argv)
{
    pgo_failure err = {0};
    pgo_buffer log = {.err = &err};
    pgo_symbols symbols = {0};
    pgo_observer observer = {.message = print_message};
    pgo_recording_options options = {.image = {.page_size = 4096, .symbols = &symbols},
                                     .observer = &observer};
    const char *accesses = NULL;
    bool is_quiet = false;
    for (int flag; (flag = getopt(argc, argv, "+kmqj:p:a:")) != -1;) {
        options.image.is_kernel |= flag == 'k';
        options.has_pid |= flag == 'p';
        is_quiet |= flag == 'q';
        if (flag == 'm')
            options.mmap_log = &log;
        else if (flag == 'j')
            options.threads = (unsigned)atoi(optarg);
        else if (flag == 'p')
            options.pid = atoi(optarg);
        else if (flag == 'a')
            accesses = optarg;
    }
    if (argc - optind < 2)
        return 2;
    pgo_segment everything = {.memory_size = UINT64_MAX, .is_executable = true};
    pgo_binary imagined = {.path = argv[optind] + 1, .segments = &everything, .segment_count = 1};
    pgo_binary *real =
        argv[optind][0] == '=' ? NULL : pgo_binary_open(argv[optind], PGO_BINARY_MAPPED, &err);
    options.image.binary = real ? real : &imagined;
    if (pgo_ok(&err) &&
        (!real || !options.image.is_kernel || pgo_symbols_read(real, &symbols, &err)))
        dump(&options, argv + optind + 1, accesses, is_quiet, &err);
    if (real)
        pgo_binary_close(real);
    free(symbols.items);
    pgo_buffer_free(&log);
    if (!pgo_ok(&err))
        fprintf(stderr, "error: %s\n", pgo_describe(&err).message);
    return !pgo_ok(&err);
}
