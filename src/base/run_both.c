#include "base/run_both.h"

#include "base/workers.h"

#include <pthread.h>

typedef struct errand {
    pgo_pass *pass;
    void *context;
    pgo_failure err;
} errand;

static void *run_errand(void *argument)
{
    errand *self = argument;
    self->pass(self->context, &self->err);
    return NULL;
}

bool pgo_run_both(unsigned threads, pgo_pass *lead, pgo_pass *side, void *context, pgo_failure *err)
{
    errand other = {side, context};
    pthread_t thread;
    bool is_started =
        pgo_worker_count(threads, 2) > 1 && pthread_create(&thread, NULL, run_errand, &other) == 0;
    lead(context, err);
    if (is_started)
        pthread_join(thread, NULL);
    else if (pgo_ok(err))
        run_errand(&other);
    if (pgo_ok(err) && !pgo_ok(&other.err))
        *err = other.err;
    return pgo_ok(err);
}
