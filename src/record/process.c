#include "record/process.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool pgo_list_threads(pid_t pid, pgo_threads *threads, pgo_failure *err)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *directory = opendir(path);
    if (!directory)
        return pgo_fail_errno(err, "cannot find process %d", pid);
    for (const struct dirent *entry; pgo_ok(err) && (entry = readdir(directory));)
        if (entry->d_name[0] != '.' &&
            !PGO_PUSH(threads, err, (pid_t)strtol(entry->d_name, NULL, 10)))
            break;
    closedir(directory);
    return pgo_ok(err);
}

bool pgo_find_line(const char *path, const char *prefix, char *rest, int size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t length = strlen(prefix);
    bool is_found = false;
    while (!is_found && fgets(rest, size, file))
        is_found = strncmp(rest, prefix, length) == 0;
    if (is_found) {
        memmove(rest, rest + length, strlen(rest + length) + 1);
        rest[strcspn(rest, "\n")] = '\0';
    }
    fclose(file);
    return is_found;
}

int pgo_thread_processor(pid_t thread)
{
    enum { FIELDS_FROM_STATE_TO_PROCESSOR = 36 };
    char path[64], line[1024];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", thread, thread);
    const char *at = pgo_find_line(path, "", line, sizeof line) ? strrchr(line, ')') : NULL;
    if (!at || strncmp(at, ") R", 3) != 0)
        return -1;
    for (int i = 0; at && i <= FIELDS_FROM_STATE_TO_PROCESSOR; i++)
        at = strchr(at + 1, ' ');
    return at ? (int)strtol(at, NULL, 10) : -1;
}

uint64_t pgo_thread_status(pid_t thread, const char *name, int base)
{
    char path[64], prefix[64], rest[256];
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    snprintf(prefix, sizeof prefix, "%s:", name);
    return pgo_find_line(path, prefix, rest, sizeof rest) ? strtoull(rest, NULL, base) : 0;
}

long pgo_kernel_setting(const char *name, long otherwise)
{
    char path[128], value[64];
    snprintf(path, sizeof path, "/proc/sys/%s", name);
    return pgo_find_line(path, "", value, sizeof value) ? strtol(value, NULL, 10) : otherwise;
}

uint64_t pgo_record_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void pgo_stay_on_processor(int cpu)
{
    cpu_set_t *set = CPU_ALLOC(cpu + 1);
    if (!set)
        return;
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    CPU_ZERO_S(size, set);
    CPU_SET_S(cpu, size, set);
    sched_setaffinity(0, size, set);
    CPU_FREE(set);
}

void pgo_ask_for_turns_of(uint64_t nanoseconds)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr = {sizeof attr, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
              .runtime = nanoseconds};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attr, 0);
}
