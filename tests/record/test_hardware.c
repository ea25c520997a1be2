/* Which events are opened on processors that we do not have. The kernel is a model, after
 * kernel/events/core.c, arch/x86/events and drivers/perf/arm_pmu.c of Linux 6. */
#include "record/sampler.h"
#include "support/unit.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CPUS = 8, ATOM_TYPE = 10, BRS_EVENT = 0xc4, BRS_DEPTH = 16 };

#define INTEL(model) "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: " #model "\n"
#define AMD "vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 1\n"

typedef struct pmu {
    const char *name, *cpus; /* without `cpus` it is the only one */
    uint32_t type;
    unsigned mask; /* of its processors */
} pmu;

typedef struct model {
    const char *cpuinfo, *online;
    pmu pmus[2];
    unsigned most_precise;
    unsigned lacks_branches; /* a mask of processors */
    bool has_brs, is_old_arm, lacks_build_ids;
} model;

static const model *machine;
static struct perf_event_attr opened[CPUS];
static unsigned opened_mask;

static const pmu *pmu_of(const struct perf_event_attr *attr, int cpu)
{
    uint32_t type = attr->type;
    if (type == PERF_TYPE_HARDWARE && machine->is_old_arm) /* each is asked in turn */
        return attr->config >> 32 ? NULL : &machine->pmus[!(machine->pmus[0].mask >> cpu & 1)];
    if (type == PERF_TYPE_HARDWARE)
        type = attr->config >> 32 ? (uint32_t)(attr->config >> 32) : PERF_TYPE_RAW;
    for (size_t i = 0; i < PGO_COUNT(machine->pmus); i++)
        if (machine->pmus[i].name && machine->pmus[i].type == type)
            return &machine->pmus[i];
    return NULL;
}

static int refusal_of(const struct perf_event_attr *attr, int cpu)
{
    if (attr->build_id && machine->lacks_build_ids)
        return EINVAL;
    if (attr->type == PERF_TYPE_SOFTWARE)
        return 0;
    const pmu *chosen = pmu_of(attr, cpu);
    if (!chosen || !(chosen->mask >> cpu & 1))
        return ENOENT;
    if (attr->precise_ip > machine->most_precise)
        return machine->has_brs ? ENOENT : EOPNOTSUPP;
    if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
        return 0;
    if (machine->lacks_branches >> cpu & 1)
        return EOPNOTSUPP;
    bool suits_brs =
        attr->type == PERF_TYPE_RAW && attr->config == BRS_EVENT && !attr->freq &&
        attr->sample_period > BRS_DEPTH &&
        (attr->branch_sample_type & ~PERF_SAMPLE_BRANCH_PLM_ALL) == PERF_SAMPLE_BRANCH_ANY;
    return machine->has_brs && !suits_brs ? EINVAL : 0;
}

static int open_event(const struct perf_event_attr *attr, pid_t thread, int cpu)
{
    (void)thread;
    assert_in_range(cpu, 0, CPUS - 1);
    errno = refusal_of(attr, cpu);
    if (errno)
        return -1;
    assert_false(opened_mask >> cpu & 1);
    opened_mask |= 1U << cpu;
    opened[cpu] = *attr;
    return memfd_create("ring", MFD_CLOEXEC);
}

static void put_file(const char *root, const char *folder, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* Returns the failure, if there is one. */
static pgo_failure open_on(const model *m, pgo_record_source source, unsigned frequency)
{
    char root[] = "/tmp/pgokit-machine-XXXXXX", folder[128], type[16];
    assert_non_null(mkdtemp(root));
    put_file(root, "proc", "cpuinfo", m->cpuinfo);
    put_file(root, "sys/devices/system/cpu", "online", m->online);
    put_file(root, "sys/devices/system/cpu", "possible", "0-511");
    put_file(root, "sys/bus/event_source/devices/uncore_imc", "cpumask", "0");
    for (const pmu *p = m->pmus; p < m->pmus + PGO_COUNT(m->pmus) && p->name; p++) {
        snprintf(folder, sizeof folder, "sys/bus/event_source/devices/%s", p->name);
        snprintf(type, sizeof type, "%u", p->type);
        put_file(root, folder, "type", type);
        if (p->cpus)
            put_file(root, folder, "cpus", p->cpus);
    }
    machine = m;
    opened_mask = 0;
    pgo_failure err = {0};
    pgo_sampler sampler;
    pgo_threads threads = {(pid_t[]){1}, 1};
    pgo_sampler_open(&sampler, &(pgo_kernel){root, open_event},
                     &(pgo_record_options){.source = source, .frequency = frequency}, &threads,
                     &err);
    pgo_sampler_close(&sampler);
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return err;
}

static void check_opens(const model *m, pgo_record_source source, unsigned mask)
{
    assert_int_equal(open_on(m, source, 0).status, PGO_OK);
    assert_int_equal(opened_mask, mask);
}

static void check_event(int cpu, uint32_t type, uint64_t config, unsigned precise)
{
    assert_int_equal(opened[cpu].type, type);
    assert_int_equal(opened[cpu].config, config);
    assert_int_equal(opened[cpu].precise_ip, precise);
}

static const model skylake = {INTEL(85), "0-7", {{"cpu", NULL, PERF_TYPE_RAW, 0xff}}, 3};
static const model alder_lake = {
    INTEL(151),
    "0-7",
    {{"cpu_core", "0-3", PERF_TYPE_RAW, 0x0f}, {"cpu_atom", "4-7", ATOM_TYPE, 0xf0}},
    3};

UNIT_TEST(only_processors_that_are_online_get_events)
{
    model few = skylake;
    few.online = "0-1,3,6-7";
    for (pgo_record_source source = PGO_SOURCE_BRANCHES; source <= PGO_SOURCE_SOFTWARE; source++)
        check_opens(&few, source, 0xcb);
}

UNIT_TEST(branches_are_sampled_precisely_by_a_fixed_period_of_taken_ones)
{
    check_opens(&skylake, PGO_SOURCE_BRANCHES, 0xff);
    check_event(5, PERF_TYPE_RAW, 0x20c4, 2);
    assert_false(opened[5].freq);
    assert_int_equal(opened[5].sample_period, 500009);
    assert_int_equal(open_on(&skylake, PGO_SOURCE_BRANCHES, 1000).status, PGO_OK);
    assert_int_equal(opened[5].sample_period, 1001527);

    model guest = skylake;
    guest.most_precise = 0;
    guest.lacks_build_ids = true;
    check_opens(&guest, PGO_SOURCE_BRANCHES, 0xff);
    check_event(5, PERF_TYPE_RAW, 0x20c4, 0);
}

UNIT_TEST(each_kind_of_core_gets_its_own_event)
{
    check_opens(&alder_lake, PGO_SOURCE_BRANCHES, 0xff);
    check_event(3, PERF_TYPE_RAW, 0x20c4, 2);
    check_event(4, ATOM_TYPE, 0xc0c4, 2);
    check_opens(&alder_lake, PGO_SOURCE_CYCLES, 0xff);
    check_event(3, PERF_TYPE_HARDWARE, (uint64_t)PERF_TYPE_RAW << 32, 0);
    check_event(4, PERF_TYPE_HARDWARE, (uint64_t)ATOM_TYPE << 32, 0);

    const model arm = {"CPU implementer\t: 0x41",
                       "0-7",
                       {{"armv8_cortex_a55", "0-5", 8, 0x3f}, {"armv8_cortex_a76", "6-7", 9, 0xc0}},
                       .is_old_arm = true};
    check_opens(&arm, PGO_SOURCE_CYCLES, 0xff);
}

UNIT_TEST(an_unknown_core_gets_no_raw_event)
{
    model future = alder_lake;
    future.cpuinfo = INTEL(254);
    check_opens(&future, PGO_SOURCE_BRANCHES, 0xff);
    check_event(4, PERF_TYPE_HARDWARE,
                (uint64_t)ATOM_TYPE << 32 | PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 2);
    assert_false(opened[4].freq);
}

UNIT_TEST(zen_3_gets_the_event_of_its_branch_sampling)
{
    const model zen = {AMD, "0-7", {{"cpu", NULL, PERF_TYPE_RAW, 0xff}}, .has_brs = true};
    check_opens(&zen, PGO_SOURCE_BRANCHES, 0xff);
    check_event(0, PERF_TYPE_RAW, BRS_EVENT, 0);
}

UNIT_TEST(a_source_that_some_processors_lack_is_refused)
{
    model uneven = alder_lake;
    uneven.lacks_branches = 0xf0;
    pgo_failure err = open_on(&uneven, PGO_SOURCE_BRANCHES, 0);
    assert_non_null(strstr(pgo_describe(&err).message, "lacks it, so use --source=auto"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_processors_that_are_online_get_events),
        cmocka_unit_test(branches_are_sampled_precisely_by_a_fixed_period_of_taken_ones),
        cmocka_unit_test(each_kind_of_core_gets_its_own_event),
        cmocka_unit_test(an_unknown_core_gets_no_raw_event),
        cmocka_unit_test(zen_3_gets_the_event_of_its_branch_sampling),
        cmocka_unit_test(a_source_that_some_processors_lack_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
