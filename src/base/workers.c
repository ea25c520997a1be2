#include "base/workers.h"

#include "base/number.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>

/* Twice the files that a worker may hold open, which leaves half for the rest of the process. */
enum { DESCRIPTORS_PER_WORKER = 4 };
enum { MAX_LINUX_CPUS = 8192 };

typedef struct job {
    pgo_task *task;
    void *context;
    size_t count;
    atomic_size_t next_task;
    atomic_uint next_worker;
    pthread_mutex_t lock; /* guards the two fields below */
    size_t failed_task;
    pgo_failure *err;
} job;

unsigned pgo_worker_count(unsigned wanted, size_t tasks)
{
    if (wanted == 0 && tasks > 1) {
        cpu_set_t cores[MAX_LINUX_CPUS / CPU_SETSIZE];
        wanted = sched_getaffinity(0, sizeof cores, cores) == 0
                     ? (unsigned)CPU_COUNT_S(sizeof cores, cores)
                     : 1;
    }
    struct rlimit files;
    if (wanted > 1 && tasks > 1 && getrlimit(RLIMIT_NOFILE, &files) == 0)
        wanted = (unsigned)pgo_min(wanted, files.rlim_cur / DESCRIPTORS_PER_WORKER);
    return (unsigned)pgo_max(1, pgo_min(pgo_min(wanted, PGO_MAX_WORKERS), tasks));
}

static void *work(void *argument)
{
    job *j = argument;
    unsigned worker = atomic_fetch_add(&j->next_worker, 1);
    pgo_failure err;
    pgo_failure_clear(&err);
    for (size_t task; (task = atomic_fetch_add(&j->next_task, 1)) < j->count;) {
        if (j->task(j->context, worker, task, &err) && pgo_ok(&err))
            continue;
        atomic_store(&j->next_task, j->count);
        pthread_mutex_lock(&j->lock);
        if (task < j->failed_task) {
            j->failed_task = task;
            *j->err = err;
        }
        pthread_mutex_unlock(&j->lock);
    }
    return NULL;
}

bool pgo_parallel(unsigned wanted, size_t count, pgo_task *task, void *context, pgo_failure *err)
{
    if (!pgo_ok(err))
        return false;
    job j = {.task = task,
             .context = context,
             .count = count,
             .lock = PTHREAD_MUTEX_INITIALIZER,
             .failed_task = SIZE_MAX,
             .err = err};
    pthread_t threads[PGO_MAX_WORKERS];
    unsigned helpers = pgo_worker_count(wanted, count) - 1, started = 0;
    /* Threads that the system refuses only make the job slower. */
    while (started < helpers && pthread_create(&threads[started], NULL, work, &j) == 0)
        started++;
    work(&j);
    while (started)
        pthread_join(threads[--started], NULL);
    return j.failed_task == SIZE_MAX;
}
