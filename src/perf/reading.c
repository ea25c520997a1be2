#include "perf/reading.h"

#include "base/workers.h"

#include <stdatomic.h>

typedef struct turns {
    pgo_reading *reading;
    pgo_stages stages;
    pthread_mutex_t lock;
    pthread_cond_t has_moved;
    _Atomic(uint64_t) booked; /* turns for which a fetch has begun */
    uint64_t taken;
    atomic_bool is_over;
} turns;

/* Returns with the lock held. */
static void wait_for_turn(turns *t, unsigned worker, pgo_failure *err)
{
    uint64_t turn = t->stages.fetch ? t->booked++ : 0;
    if (t->stages.fetch && !t->is_over)
        t->stages.fetch(t->stages.context, worker, turn, err);
    pthread_mutex_lock(&t->lock);
    while (t->taken < turn)
        pthread_cond_wait(&t->has_moved, &t->lock);
}

static bool take_turn(turns *t, unsigned worker, pgo_failure *err)
{
    pgo_reading *reading = t->reading;
    pgo_block_context block_context = {0};
    wait_for_turn(t, worker, err);
    bool has_block = false;
    if (!t->is_over && pgo_ok(err))
        has_block = t->stages.take(t->stages.context, worker, &block_context, err);
    if (!has_block)
        t->is_over = true;
    block_context.horizon = reading->spaces->horizon;
    uint64_t done = reading->stream.offset;
    t->taken++;
    pthread_mutex_unlock(&t->lock);
    pthread_cond_broadcast(&t->has_moved);
    if (reading->stream.is_file)
        pgo_progress(reading->observer, "reading samples", done, reading->stream.size);
    pgo_translator_start_block(reading->translators[worker], block_context);
    return has_block;
}

static bool work_until_the_end(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)task;
    turns *t = context;
    while (take_turn(t, worker, err))
        if (!t->stages.work(t->stages.context, t->reading->translators[worker], err))
            t->is_over = true;
    return pgo_ok(err);
}

bool pgo_reading_run(pgo_reading *reading, pgo_stages stages, pgo_failure *err)
{
    turns t = {.reading = reading,
               .stages = stages,
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .has_moved = PTHREAD_COND_INITIALIZER};
    /* A thread for less than this costs more than it saves. */
    enum { LEAST_SHARE = 256 << 10 };
    size_t tasks = reading->workers;
    if (reading->stream.is_file)
        tasks = pgo_min(tasks, 1 + reading->stream.size / LEAST_SHARE);
    return pgo_parallel(reading->workers, tasks, work_until_the_end, &t, err);
}
