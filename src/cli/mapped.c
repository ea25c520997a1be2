#include "cli/mapped.h"

#include "base/failure.h"
#include "cli/console.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The path of the file that is mapped at `address`, in `line`; NULL if there is none. */
static const char *file_at(uintptr_t address, char *line, int size)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return NULL;
    const char *path = NULL;
    while (!path && fgets(line, size, maps)) {
        char *rest;
        line[strcspn(line, "\n")] = '\0';
        if (strtoull(line, &rest, 16) <= address && address < strtoull(rest + 1, NULL, 16))
            path = strchr(rest, '/');
    }
    fclose(maps);
    return path;
}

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
    const char *path = file_at((uintptr_t)info->si_addr, line, sizeof line);
    pgo_failure err = {0};
    pgo_failure_set(&err, PGO_TRUNCATED,
                    "%s: the file shrank or became unreadable while it was read; wait for the "
                    "program that writes it to end",
                    path ? path : "an executable");
    cli_console_error(pgo_describe(&err).message);
    _exit(1);
}

void cli_guard_mapped_files(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = report, .sa_flags = SA_SIGINFO}, NULL);
}
