#include "record/machine.h"

#include "record/process.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMU_FOLDER "%s/sys/bus/event_source/devices"

/* A list of processors fills at most a page, or 3.5 bytes for each of Linux's 8192. */
enum { LONGEST_LIST = 32 << 10, MAX_PROCESSORS = 8192 };

int pgo_open_event(const struct perf_event_attr *attr, pid_t thread, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attr, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

const pgo_kernel pgo_this_kernel = {"", pgo_open_event};

/* Reads the next range of a list such as "0-3,8". */
static bool next_range(char **list, long *first, long *last)
{
    char *end;
    *first = *last = strtol(*list, &end, 10);
    if (end == *list)
        return false;
    if (*end == '-')
        *last = strtol(end + 1, &end, 10);
    *list = end + (*end == ',');
    return true;
}

static bool is_listed(char *list, int number)
{
    for (long first, last; next_range(&list, &first, &last);)
        if (first <= number && number <= last)
            return true;
    return false;
}

/* The value of a field of the first processor. */
static bool cpu_field(const pgo_kernel *kernel, const char *name, char *value, int size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/cpuinfo", kernel->root);
    return pgo_find_line(path, name, value, size);
}

/* BR_INST_RETIRED.NEAR_TAKEN, by Intel's lists of events (github.com/intel/perfmon). Its mask
 * differs among cores, and a wrong one would count something else without a word. */
static uint32_t intel_taken_branches(long model, bool is_small_core)
{
    static const struct {
        uint32_t large_core, small_core;
        uint8_t models[40];
    } rows[] = {
        /* Sandy Bridge to Granite Rapids */
        {0x20c4, 0, {0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x45, 0x46, 0x3f, 0x3d, 0x47,
                     0x4f, 0x56, 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, 0x55, 0x7d,
                     0x7e, 0xa7, 0x8c, 0x8d, 0x8f, 0xcf, 0x6a, 0x6c, 0xad, 0xae}},
        /* Alder Lake to Arrow Lake */
        {0x20c4, 0xc0c4, {0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5, 0xbd, 0xc5, 0xc6}},
        /* Alder Lake N, Sierra Forest and Grand Ridge, which have small cores only */
        {0xc0c4, 0xc0c4, {0xbe, 0xaf, 0xb6}},
        /* Panther Lake and Clearwater Forest */
        {0xfbc4, 0xfbc4, {0xcc, 0xd5, 0xe5, 0xdd}},
    };
    for (size_t i = 0; i < PGO_COUNT(rows); i++)
        for (const uint8_t *at = rows[i].models; *at; at++)
            if (*at == model)
                return is_small_core ? rows[i].small_core : rows[i].large_core;
    return 0;
}

static uint32_t taken_branches(const pgo_kernel *kernel, bool is_small_core)
{
    /* ex_ret_brn_tkn. It is also the one event with which Zen 3 gives its branch records (BRS). */
    enum { AMD_TAKEN_BRANCHES = 0xc4 };
    char vendor[256], family[256], model[256];
    if (!cpu_field(kernel, "vendor_id\t: ", vendor, sizeof vendor))
        return 0;
    if (strcmp(vendor, "AuthenticAMD") == 0)
        return AMD_TAKEN_BRANCHES;
    if (strcmp(vendor, "GenuineIntel") != 0 ||
        !cpu_field(kernel, "cpu family\t: ", family, sizeof family) || strcmp(family, "6") != 0 ||
        !cpu_field(kernel, "model\t\t: ", model, sizeof model))
        return 0;
    return intel_taken_branches(strtol(model, NULL, 10), is_small_core);
}

/* The PMU of a kind of core lists its processors in `cpus`. Other PMUs have a `cpumask`, or
 * neither. */
static void assign_pmu(const pgo_kernel *kernel, const char *name, pgo_processors *processors)
{
    char path[PATH_MAX], list[LONGEST_LIST], type[32];
    snprintf(path, sizeof path, PMU_FOLDER "/%s/cpus", kernel->root, name);
    if (!pgo_find_line(path, "", list, sizeof list))
        return;
    snprintf(path, sizeof path, PMU_FOLDER "/%s/type", kernel->root, name);
    if (!pgo_find_line(path, "", type, sizeof type))
        return;
    bool is_small_core = strcmp(name, "cpu_atom") == 0 || strcmp(name, "cpu_lowpower") == 0;
    uint32_t event = taken_branches(kernel, is_small_core);
    for (size_t i = 0; i < processors->count; i++) {
        pgo_processor *processor = &processors->items[i];
        if (is_listed(list, processor->number))
            *processor =
                (pgo_processor){processor->number, (uint32_t)strtol(type, NULL, 10), event};
    }
}

/* The kernel opens a thread's events on an offline processor too. But it grants memory for rings by
 * the number that are online, of which a virtual machine may have a few in hundreds. */
bool pgo_list_processors(const pgo_kernel *kernel, pgo_processors *processors, pgo_failure *err)
{
    char path[PATH_MAX], text[LONGEST_LIST], *list = text;
    snprintf(path, sizeof path, "%s/sys/devices/system/cpu/online", kernel->root);
    if (!pgo_find_line(path, "", text, sizeof text)) {
        pgo_failure_set_errno_in(err, path, NULL);
        pgo_failure_advise(err, "recording needs /sys to be mounted");
        return false;
    }
    uint32_t event = taken_branches(kernel, false);
    for (long first, last; next_range(&list, &first, &last);)
        for (long number = first; number <= last && number < MAX_PROCESSORS; number++)
            if (!PGO_PUSH(processors, err, (pgo_processor){(int)number, 0, event}))
                return false;

    snprintf(path, sizeof path, PMU_FOLDER, kernel->root);
    DIR *pmus = opendir(path);
    if (!pmus)
        return true;
    for (const struct dirent *entry; (entry = readdir(pmus));)
        assign_pmu(kernel, entry->d_name, processors);
    closedir(pmus);
    return true;
}
