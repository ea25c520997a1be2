/* The executables of one merge, each read once, and the check that a profile is theirs. */
#include "instr/correlate/correlation.h"

#include <pthread.h>

typedef struct executable {
    pgo_str wanted_id; /* that it was looked up by */
    pgo_correlation correlation;
    pgo_error failure; /* kept, so that a thousand profiles do not ask a server a thousand times */
} executable;

struct pgo_correlator {
    pgo_correlator_options options;
    pthread_mutex_t lock;
    PGO_VEC(executable *) executables;
};

static executable *add_executable(pgo_correlator *correlator, pgo_error *err)
{
    executable *added = PGO_NEW(executable, 1, err);
    if (!added || !PGO_PUSH(&correlator->executables, err, added)) {
        free(added);
        return NULL;
    }
    added->correlation.access = correlator->options.access;
    added->correlation.most_warnings = correlator->options.most_warnings;
    added->correlation.threads = correlator->options.threads;
    return added;
}

pgo_correlator *pgo_correlator_new(const pgo_correlator_options *options, pgo_error *err)
{
    pgo_correlator *correlator = PGO_NEW(pgo_correlator, 1, err);
    if (!correlator)
        return NULL;
    *correlator = (pgo_correlator){*options, PTHREAD_MUTEX_INITIALIZER};
    executable *named = options->path ? add_executable(correlator, err) : NULL;
    if (named)
        pgo_correlation_read(&named->correlation, options->path, options->mode, err);
    if (pgo_ok(err))
        return correlator;
    pgo_correlator_free(correlator);
    return NULL;
}

void pgo_correlator_free(pgo_correlator *correlator)
{
    if (!correlator)
        return;
    for (size_t i = 0; i < correlator->executables.count; i++) {
        pgo_correlation_free(&correlator->executables.items[i]->correlation);
        free(correlator->executables.items[i]);
    }
    free(correlator->executables.items);
    pthread_mutex_destroy(&correlator->lock);
    free(correlator);
}

static const executable *look_up(pgo_correlator *correlator, pgo_str build_id, pgo_error *err)
{
    for (size_t i = 0; i < correlator->executables.count; i++)
        if (pgo_str_equal(correlator->executables.items[i]->wanted_id, build_id))
            return correlator->executables.items[i];
    executable *added = add_executable(correlator, err);
    if (!added)
        return NULL;
    added->wanted_id = pgo_arena_copy(&added->correlation.arena, build_id, &added->failure);
    char *path = pgo_locate_by_build_id(&correlator->options, build_id, &added->failure);
    if (path)
        pgo_correlation_read(&added->correlation, path, correlator->options.mode, &added->failure);
    free(path);
    return added;
}

static const executable *executable_for(pgo_correlator *correlator, pgo_str build_id,
                                        pgo_error *err)
{
    if (correlator->options.path)
        return correlator->executables.items[0];
    if (build_id.size == 0) {
        pgo_error_set(err, PGO_INCOMPATIBLE,
                      "unable to correlate profile: unsupported profile binary correlation when "
                      "there is no build ID in a profile; link with -Wl,--build-id, or name the "
                      "program with --debug-info or --binary-file");
        return NULL;
    }
    pthread_mutex_lock(&correlator->lock);
    const executable *found = look_up(correlator, build_id, err);
    pthread_mutex_unlock(&correlator->lock);
    if (found && !pgo_ok(&found->failure))
        pgo_error_set(err,
                      found->failure.status == PGO_NO_MEMORY ? PGO_NO_MEMORY : PGO_INCOMPATIBLE,
                      "%s", found->failure.message);
    return pgo_ok(err) ? found : NULL;
}

/* Counters mean nothing without their own records: another build's would give wrong counts. */
static bool check_build(const pgo_correlation *c, pgo_str build_id, uint64_t counters_size,
                        pgo_error *err)
{
    pgo_buffer cause = {.err = err};
    if (build_id.size && c->build_id.size && !pgo_str_equal(build_id, c->build_id)) {
        pgo_put(&cause, "its build id is ");
        pgo_put_hex_bytes(&cause, c->build_id);
        pgo_put(&cause, ", and the profile's is ");
        pgo_put_hex_bytes(&cause, build_id);
    } else if (c->is_size_exact && counters_size != c->counters_size) {
        pgo_putf(&cause, "it has %" PRIu64 " bytes of counters, and the profile has %" PRIu64,
                 c->counters_size, counters_size);
    }
    if (cause.size)
        pgo_error_set(err, PGO_INCOMPATIBLE,
                      "unable to correlate profile: %s did not write it: %.*s; give the program "
                      "that did, or have each one looked up with --debug-file-directory",
                      c->path, PGO_STR_ARG(((pgo_str){cause.data, cause.size})));
    pgo_buffer_free(&cause);
    return pgo_ok(err);
}

const pgo_correlated_functions *pgo_correlator_find(pgo_correlator *correlator, pgo_str build_id,
                                                    uint64_t counters_size, pgo_error *err)
{
    const executable *found = executable_for(correlator, build_id, err);
    if (!found || !check_build(&found->correlation, build_id, counters_size, err))
        return NULL;
    return &found->correlation.functions;
}

static int compare_ids(const void *a, const void *b)
{
    return pgo_str_compare((*(executable *const *)a)->wanted_id,
                           (*(executable *const *)b)->wanted_id);
}

void pgo_correlator_warn(pgo_correlator *correlator, const pgo_observer *observer)
{
    pgo_sort(correlator->executables.items, correlator->executables.count, sizeof(executable *),
             compare_ids);
    for (size_t i = 0; i < correlator->executables.count; i++)
        pgo_correlation_report(&correlator->executables.items[i]->correlation, observer);
}
