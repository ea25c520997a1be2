#include "cli/mapped.h"

#include "base/os.h"
#include "cli/console.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* The signal comes from a read of the file, never from inside the allocator, so stdio is safe. */
static void report(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code != BUS_ADRERR) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER; /* other threads wait for the end */
    pthread_mutex_lock(&first);
    char line[PATH_MAX + 128];
    const char *path = pgo_os_file_mapped_at((uintptr_t)info->si_addr, line, sizeof line);
    pgo_failure err = {0};
    pgo_failure_set_in(&err, path ? path : "an executable", PGO_TRUNCATED,
                       "the file shrank or became unreadable while it was read");
    pgo_failure_advise(&err, "wait for the program that writes it to end");
    cli_console_error(pgo_describe(&err).message);
    _exit(1);
}

void cli_guard_mapped_files(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = report, .sa_flags = SA_SIGINFO}, NULL);
}
