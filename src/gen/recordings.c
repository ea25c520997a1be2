/* Reading recordings into counts, on several threads. */
#include "base/workers.h"
#include "gen/conversion.h"
#include "gen/infer/infer.h"
#include "gen/unwind/unwinder.h"
#include "perf/recording.h"

#include <math.h>
#include <pthread.h>

/* An unwinder is drained when it has its share of the first number of steps, so that memory follows
 * neither the length of the recording nor, much, the number of threads. */
enum { STEPS_IN_ALL = 1 << 22, FEWEST_STEPS = 1 << 16, BINARIES_TO_NAME = 5 };

typedef struct reader {
    pgo_unwinder unwinder;
    pgo_map hits; /* the samples without branches at each address */
    bool saw_stacks, saw_bare_branches;
    char padding[128]; /* from the next thread's cache lines */
} reader;

typedef struct reading {
    pgo_conversion *conversion;
    reader *readers;
    unsigned reader_count;
    size_t max_steps;
    pthread_mutex_t lock; /* of the conversion's counts and account */
} reading;

static bool take_sample(void *context, unsigned worker, const pgo_recording_sample *sample,
                        pgo_failure *err)
{
    reading *work = context;
    reader *self = &work->readers[worker];
    pgo_conversion *conversion = work->conversion;
    if (sample->branch_count == 0)
        return pgo_sample_bump(pgo_map_insert(&self->hits, sample->ip, err), sample->count);
    bool unwinds = sample->is_hybrid && !conversion->options->contexts.ignores_stacks;
    *(unwinds ? &self->saw_stacks : &self->saw_bare_branches) = true;
    if (self->unwinder.steps.count > work->max_steps) {
        pthread_mutex_lock(&work->lock);
        pgo_unwinder_drain(&self->unwinder, &conversion->counts, conversion->account, err);
        pthread_mutex_unlock(&work->lock);
    }
    return pgo_unwinder_sample(&self->unwinder, sample, unwinds, err);
}

static bool take_access(void *context, unsigned worker, uint64_t ip, uint64_t address,
                        pgo_failure *err)
{
    (void)worker;
    reading *work = context;
    pthread_mutex_lock(&work->lock);
    pgo_count_table_add(&work->conversion->counts.accesses, 0, ip, address, 1, err);
    pthread_mutex_unlock(&work->lock);
    return pgo_ok(err);
}

static bool check_stacks(reading *work, const char *path)
{
    bool stacks = false, bare = false;
    for (unsigned i = 0; i < work->reader_count; i++) {
        stacks |= work->readers[i].saw_stacks;
        bare |= work->readers[i].saw_bare_branches;
    }
    work->conversion->counts.kind = stacks ? PGO_CONTEXT_STACKS : PGO_CONTEXT_NONE;
    return !(stacks && bare) ||
           pgo_fail_in(work->conversion->err, path, PGO_INCOMPATIBLE,
                       "some recordings have call stacks and some do not; convert them "
                       "separately, or pass --ignore-stack-samples");
}

static void take_account(pgo_conversion *conversion, const pgo_recording *recording)
{
    static const pgo_outcome outcomes[PGO_RECORDING_LOSSES] = {
        [PGO_LOSS_OTHER_PROCESS] = PGO_OUTCOME_OTHER_PROCESS,
        [PGO_LOSS_OTHER_BINARY] = PGO_OUTCOME_OTHER_BINARY,
        [PGO_LOSS_NO_MAPPING] = PGO_OUTCOME_NO_MAPPING,
        [PGO_LOSS_NO_BRANCHES] = PGO_OUTCOME_NO_BRANCHES,
        [PGO_LOSS_DAMAGED] = PGO_OUTCOME_DAMAGED,
    };
    const pgo_recording_account *account = pgo_recording_account_of(recording);
    for (int loss = 0; loss < PGO_RECORDING_LOSSES; loss++)
        pgo_sample_bump(&conversion->account->samples[outcomes[loss]], account->lost[loss]);
    conversion->account->dropped = account->dropped;
    conversion->is_from_software = account->has_software_branches;
}

static void name_other_binaries(pgo_conversion *conversion, const pgo_recording *recording)
{
    size_t count = 0;
    pgo_recording_file *files = pgo_recording_other_files(recording, &count, conversion->err);
    pgo_buffer *out = &conversion->other_binaries;
    for (size_t i = 0; files && i < count && i < BINARIES_TO_NAME; i++)
        pgo_putf(out, "%s%.*s (%" PRIu64 " samples%s)", i ? ", " : " The recording has ",
                 PGO_STR_ARG(files[i].path), files[i].samples,
                 files[i].is_other_build ? "; its build id is not the binary's" : "");
    if (count > BINARIES_TO_NAME)
        pgo_putf(out, " and %zu more", count - BINARIES_TO_NAME);
    pgo_put(out, count ? "." : "");
    free(files);
}

static bool read_accesses(pgo_conversion *conversion, pgo_recording *recording,
                          const pgo_recording_sink *sink)
{
    if (conversion->counts.kind != PGO_CONTEXT_NONE || conversion->program.probes)
        return pgo_fail(conversion->err, PGO_INVALID,
                        "Symbolizing vtables from data access profiles is not yet supported for "
                        "context-sensitive perf traces or when pseudo-probe based mapping is "
                        "enabled. Pass --ignore-stack-samples and --use-dwarf-correlation.");
    return pgo_recording_read(recording, conversion->options->accesses, PGO_RECORDING_ACCESSES,
                              sink, conversion->err);
}

static void advise_on_length(pgo_conversion *conversion, double shortfall, uint64_t nanoseconds)
{
    const char *advice = "there are too few samples for a good profile; record about";
    conversion->has_enough_samples = shortfall <= 1.5;
    if (conversion->has_enough_samples)
        return;
    if (nanoseconds)
        pgo_warn(conversion->options->observer, "%s %.0f times as long, or %.0f s in all", advice,
                 shortfall, ceil(shortfall * (double)nanoseconds * 1e-9));
    else
        pgo_warn(conversion->options->observer, "%s %.0f times as long", advice, shortfall);
}

/* Counts inferred from addresses are on another scale than those of branches, and are worse. So
 * addresses are used only when there is nothing else. */
static bool use_addresses(reading *work, uint64_t nanoseconds)
{
    pgo_conversion *conversion = work->conversion;
    bool has_branches = false;
    for (unsigned i = 0; i < work->reader_count; i++)
        has_branches |= work->readers[i].saw_stacks || work->readers[i].saw_bare_branches;
    pgo_map hits = {0};
    for (unsigned i = 0; i < work->reader_count; i++) {
        size_t position = 0;
        for (const pgo_map_entry *hit; (hit = pgo_map_next(&work->readers[i].hits, &position));) {
            pgo_outcome outcome =
                has_branches
                    ? PGO_OUTCOME_NO_BRANCHES
                    : pgo_program_address_outcome(&conversion->program, hit->key, conversion->err);
            pgo_sample_bump(&conversion->account->samples[outcome], hit->value);
            if (outcome == PGO_OUTCOME_USED)
                pgo_sample_bump(pgo_map_insert(&hits, hit->key, conversion->err), hit->value);
        }
    }
    double shortfall = 0;
    conversion->is_inferred = hits.count != 0;
    if (conversion->is_inferred && pgo_ok(conversion->err) &&
        pgo_infer_counts(&conversion->program, &hits, conversion->options->threads,
                         &conversion->counts, &shortfall, conversion->err))
        advise_on_length(conversion, shortfall, nanoseconds);
    pgo_map_free(&hits);
    return pgo_ok(conversion->err);
}

/* Of the software source: ten seconds at its default rate. */
enum { WANTED_LOOKS = 2500 };

static bool read_all(reading *work, pgo_recording *recording)
{
    pgo_conversion *conversion = work->conversion;
    const pgo_gen_options *options = conversion->options;
    pgo_recording_sink sink = {take_sample, take_access, work};
    for (size_t i = 0; i < options->input_count; i++) {
        pgo_gen_input input = options->inputs[i];
        pgo_recording_format format =
            input.kind == PGO_GEN_PERF_DATA ? PGO_RECORDING_PERF_DATA : PGO_RECORDING_SCRIPT;
        if (!pgo_recording_read(recording, input.path, format, &sink, conversion->err) ||
            !check_stacks(work, input.path))
            return false;
    }
    for (unsigned i = 0; i < work->reader_count; i++)
        if (!pgo_unwinder_drain(&work->readers[i].unwinder, &conversion->counts,
                                conversion->account, conversion->err))
            return false;
    if (!use_addresses(work, pgo_recording_account_of(recording)->nanoseconds))
        return false;
    take_account(conversion, recording);
    name_other_binaries(conversion, recording);
    uint64_t looks =
        conversion->is_from_software ? conversion->account->samples[PGO_OUTCOME_USED] : 0;
    if (looks && !conversion->is_inferred)
        advise_on_length(conversion, WANTED_LOOKS / (double)looks,
                         pgo_recording_account_of(recording)->nanoseconds);
    return !options->accesses || read_accesses(conversion, recording, &sink);
}

bool pgo_conversion_read_recordings(pgo_conversion *conversion)
{
    const pgo_gen_options *options = conversion->options;
    pgo_recording_options how = {.image = {.binary = conversion->program.binary,
                                           .symbols = &conversion->program.symbols,
                                           .is_kernel = options->is_kernel,
                                           .page_size = options->page_size},
                                 .has_pid = options->has_pid,
                                 .pid = options->pid,
                                 .threads = options->threads,
                                 .mmap_log = options->mmap_log,
                                 .observer = options->observer};
    unsigned count = pgo_worker_count(options->threads, SIZE_MAX);
    reading work = {conversion, PGO_NEW(reader, count, conversion->err), count,
                    pgo_max(STEPS_IN_ALL / count, FEWEST_STEPS), PTHREAD_MUTEX_INITIALIZER};
    if (!work.readers)
        return false;
    for (unsigned i = 0; i < count; i++)
        work.readers[i].unwinder.program = &conversion->program;
    pgo_recording *recording = pgo_recording_new(&how, conversion->err);
    if (recording)
        read_all(&work, recording);
    pgo_recording_free(recording);
    for (unsigned i = 0; i < count; i++) {
        pgo_unwinder_free(&work.readers[i].unwinder);
        pgo_map_free(&work.readers[i].hits);
    }
    free(work.readers);
    return pgo_ok(conversion->err);
}
