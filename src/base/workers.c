#include "base/workers.h"

#include "base/number.h"
#include "base/os.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

/* Twice the files that a worker may hold open, which leaves half for the rest of the process. */
enum { DESCRIPTORS_PER_WORKER = 4 };

typedef struct task_queue {
    pgo_task *task;
    void *context;
    size_t count;
    atomic_size_t next_task;
    atomic_uint next_worker;
    pthread_mutex_t lock; /* guards the two fields below */
    size_t failed_task;
    pgo_failure *err;
} task_queue;

unsigned pgo_worker_count(unsigned wanted, size_t tasks)
{
    if (tasks <= 1)
        return 1;
    if (wanted == 0)
        wanted = pgo_os_cpu_count();
    struct rlimit files;
    if (wanted > 1 && getrlimit(RLIMIT_NOFILE, &files) == 0)
        wanted = (unsigned)pgo_min(wanted, files.rlim_cur / DESCRIPTORS_PER_WORKER);
    return (unsigned)pgo_max(1, pgo_min(pgo_min(wanted, PGO_MAX_WORKERS), tasks));
}

/* Tasks start in order, so every task below one that failed has started too, and runs to its end.
 * The lowest that fails is therefore the one at which a single thread would have stopped. */
static void *work(void *argument)
{
    task_queue *queue = argument;
    unsigned worker = atomic_fetch_add(&queue->next_worker, 1);
    pgo_failure err;
    pgo_failure_clear(&err);
    for (size_t task; (task = atomic_fetch_add(&queue->next_task, 1)) < queue->count;) {
        if (queue->task(queue->context, worker, task, &err) && pgo_ok(&err))
            continue;
        atomic_store(&queue->next_task, queue->count);
        pthread_mutex_lock(&queue->lock);
        if (task < queue->failed_task) {
            queue->failed_task = task;
            *queue->err = err;
        }
        pthread_mutex_unlock(&queue->lock);
    }
    return NULL;
}

bool pgo_parallel(unsigned wanted, size_t count, pgo_task *task, void *context, pgo_failure *err)
{
    if (!pgo_ok(err))
        return false;
    task_queue queue = {.task = task,
                        .context = context,
                        .count = count,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .failed_task = SIZE_MAX,
                        .err = err};
    pthread_t threads[PGO_MAX_WORKERS];
    unsigned helpers = pgo_worker_count(wanted, count) - 1, started = 0;
    /* Threads that the system refuses only make the job slower. */
    while (started < helpers && pthread_create(&threads[started], NULL, work, &queue) == 0)
        started++;
    work(&queue);
    while (started)
        pthread_join(threads[--started], NULL);
    return queue.failed_task == SIZE_MAX;
}
