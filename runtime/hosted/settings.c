#include <stdlib.h>

#include "continuous.h"
#include "defaults.h"
#include "elf_file.h"
#include "job.h"
#include "modules.h"
#include "os.h"
#include "producer.h"
#include "settings.h"

/* compiler-rt's. It tells later modules and descendants, with either runtime, that the file holds
 * this run's counts and no earlier one's. */
#define RUN_HAS_BEGUN "__LLVM_PROFILE_RT_INIT_ONCE"

/* A name gives way to one of the same or a higher rank. */
typedef enum { UNNAMED, COMPILED_IN, OVERRIDDEN, FROM_ENVIRONMENT, SET_BY_PROGRAM } rank;

typedef struct {
    const char *text;
    rank rank;
    /* The job may be run again, and goes on from these. */
    bool is_set, is_changed;
} naming;

pgo_rt_settings pgo_rt_chosen;
bool pgo_rt_in_constructors, pgo_rt_has_other_modules;

enum { MAX_VARIABLES = 160 };
static char *longer_environment[MAX_VARIABLES];

static rank current_rank;
static bool has_read_environment, begins_run, has_start_directory;
static const char *last_from_environment;
static uint64_t name_hash;
PGO_RT_LARGE char pgo_rt_start_directory[PATH_MAX];
PGO_RT_LARGE char pgo_rt_named_directory[PATH_MAX];

/* Whether a variable with two possible values has the second. */
static bool has_chosen(const char *variable, const char *usual, const char *other)
{
    const char *value = getenv(variable);
    if (!value || !*value || pgo_rt_is_same(value, usual))
        return false;
    if (pgo_rt_is_same(value, other))
        return true;
    pgo_rt_say("Warning: ignoring @=@", variable, value);
    return false;
}

/* setenv calls malloc, which is slow the first time, and may be the program's own and not yet set
 * up. So an executable lists the variables anew in its own memory. A library's may be unmapped. */
static void announce_run(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    if (!pgo_rt_is_executable() || count + 2 > MAX_VARIABLES) {
        setenv(RUN_HAS_BEGUN, RUN_HAS_BEGUN, 1);
        return;
    }
    static char variable[] = RUN_HAS_BEGUN "=1"; /* programs that set their title write to it */
    pgo_rt_copy(longer_environment, environ, count * sizeof *environ);
    longer_environment[count] = variable;
    environ = longer_environment;
}

static void read_environment(void)
{
    uint64_t values = pgo_rt_parse_decimal(getenv("LLVM_VP_MAX_NUM_VALS_PER_SITE"));
    if (values && values < PGO_RT_MAX_VALUES)
        pgo_rt_values_per_site = (uint8_t)values;
    pgo_rt_chosen.compact = has_chosen("PGOKIT_PROFILE_FORMAT", "raw", "compact");
    pgo_rt_chosen.counts_once = has_chosen("PGOKIT_FORK", "inherit", "once");
    begins_run = !getenv(RUN_HAS_BEGUN);
    if (begins_run)
        announce_run();
    has_read_environment = true;
}

bool pgo_rt_tell_start_directory(char directory[PATH_MAX])
{
    if (has_start_directory && !*directory) {
        pgo_rt_text text = pgo_rt_open_text(directory, PATH_MAX);
        pgo_rt_add_string(&text, pgo_rt_start_directory);
    }
    return has_start_directory;
}

/* What a relative name is relative to: where the program was when it gave the name, or where it
 * started. */
static const char *directory_for(rank how)
{
    if (how == SET_BY_PROGRAM || how == OVERRIDDEN)
        return pgo_rt_working_directory(pgo_rt_named_directory) ? pgo_rt_named_directory : NULL;
    if (!has_start_directory)
        has_start_directory = pgo_rt_working_directory(pgo_rt_start_directory);
    return has_start_directory ? pgo_rt_start_directory : NULL;
}

/* Returns whether the name differs from the one before. */
static bool set_name(const naming *name, char path[PATH_MAX])
{
    pgo_rt_pattern *pattern = &pgo_rt_chosen.pattern;
    pgo_rt_set_pattern(pattern, name->text);
    current_rank = name->rank;
    pgo_rt_expand(pattern, NULL, PGO_RT_UP_TO_POOL, 0, path);
    if (path[0] != '/')
        pattern->directory = directory_for(name->rank);
    uint64_t before = name_hash;
    name_hash = pgo_rt_hash_string(1, pattern->text);
    return name_hash != before;
}

static int name_job(char path[PATH_MAX], const void *argument)
{
    naming *name = (naming *)argument;
    const pgo_rt_pattern *pattern = &pgo_rt_chosen.pattern;
    if (current_rank == UNNAMED) {
        int error = pgo_rt_settle_version(pgo_rt_self(), path);
        if (error)
            return error;
    }
    if (!has_read_environment)
        read_environment();
    if (!name->is_set) {
        if (name->rank < current_rank || (pgo_rt_is_mapped() && !pgo_rt_in_constructors))
            return 0;
        name->is_changed = set_name(name, path);
        name->is_set = true;
    }
    if (begins_run && name->is_changed) {
        const char *directory = pgo_rt_directory_left(pattern, path);
        int error = pgo_rt_expand(pattern, directory, PGO_RT_UP_TO_POOL, 0, path);
        if (!error)
            error = pgo_rt_begin_run(path, pattern->pool_size);
        if (error)
            return error;
    }
    if (!pgo_rt_core.continuous && !pattern->continuous)
        return 0;
    if (pgo_rt_is_mapped() && !name->is_changed)
        return 0;
    int error = pgo_rt_map_counters(&pgo_rt_chosen, path);
    if (error != -EMFILE && error != PGO_RT_BUSY)
        pgo_rt_core.continuous = !error || pgo_rt_is_mapped();
    return error;
}

/* The loader's lock is taken here, so this must not be part of a job: see modules.h. */
static void join_other_modules(void)
{
    pgo_rt_elf_path = pgo_rt_module_path();
    if (pgo_rt_has_other_modules || !pgo_rt_is_executable())
        has_start_directory = pgo_rt_broadcast(PGO_RT_STARTING, (uintptr_t)pgo_rt_start_directory);
}

static void choose_name(const char *text, rank how)
{
    if (!has_read_environment)
        join_other_modules();
    pgo_rt_run(name_job, &(naming){text, how});
    if (!pgo_rt_in_constructors)
        begins_run = false;
}

void pgo_rt_set_name(const char *pattern)
{
    choose_name(pattern, SET_BY_PROGRAM);
}

void pgo_rt_set_default_name(const char *pattern, bool overrides)
{
    rank how = overrides ? OVERRIDDEN : COMPILED_IN;
    last_from_environment = getenv("LLVM_PROFILE_FILE");
    if (last_from_environment && *last_from_environment)
        choose_name(last_from_environment, FROM_ENVIRONMENT);
    else if (!pattern && *__llvm_profile_filename)
        choose_name(__llvm_profile_filename, how);
    else
        choose_name(pattern, how);
}

bool pgo_rt_has_name(void)
{
    return current_rank != UNNAMED;
}

void pgo_rt_end_constructors(void)
{
    bool awaits_mapping = pgo_rt_core.continuous && !pgo_rt_is_mapped();
    if (awaits_mapping || getenv("LLVM_PROFILE_FILE") != last_from_environment)
        pgo_rt_set_default_name(NULL, false);
    pgo_rt_in_constructors = begins_run = false;
}
