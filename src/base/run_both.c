#include "base/run_both.h"

#include "base/workers.h"

#include <pthread.h>

typedef struct side_pass {
    pgo_pass *pass;
    void *context;
    pgo_failure err;
} side_pass;

static void *run_side_pass(void *argument)
{
    side_pass *self = argument;
    self->pass(self->context, &self->err);
    return NULL;
}

bool pgo_run_both(unsigned threads, pgo_pass *lead, pgo_pass *side, void *context, pgo_failure *err)
{
    side_pass other = {side, context};
    pthread_t thread;
    bool is_started = pgo_worker_count(threads, 2) > 1 &&
                      pthread_create(&thread, NULL, run_side_pass, &other) == 0;
    lead(context, err);
    if (is_started)
        pthread_join(thread, NULL);
    else if (pgo_ok(err))
        run_side_pass(&other);
    return pgo_failure_take(err, &other.err);
}
