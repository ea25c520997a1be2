#include "record/process.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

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

/* Finds the first line that starts with `prefix`, and gives the rest of it. */
static bool find_line(const char *path, const char *prefix, char *rest, int size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t length = strlen(prefix);
    bool is_found = false;
    while (!is_found && fgets(rest, size, file))
        is_found = strncmp(rest, prefix, length) == 0;
    if (is_found)
        memmove(rest, rest + length, strlen(rest + length) + 1);
    fclose(file);
    return is_found;
}

uint64_t pgo_thread_status(pid_t thread, const char *name, int base)
{
    char path[64], prefix[64], rest[256];
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    snprintf(prefix, sizeof prefix, "%s:", name);
    return find_line(path, prefix, rest, sizeof rest) ? strtoull(rest, NULL, base) : 0;
}

long pgo_kernel_setting(const char *name, long otherwise)
{
    char path[128], value[64];
    snprintf(path, sizeof path, "/proc/sys/%s", name);
    return find_line(path, "", value, sizeof value) ? strtol(value, NULL, 10) : otherwise;
}

uint64_t pgo_record_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
