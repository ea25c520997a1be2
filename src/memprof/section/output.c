/* What to write: the version, the schema, the order, and a word about anything that is left out. */
#include "memprof/section/format.h"

#include "base/os.h"
#include "profile/loss.h"

/* Releases 15 to 18 read only version 0, which LLVM has since dropped. */
static unsigned newest_version_of(unsigned release)
{
    unsigned version = PGO_NEWEST_HEAP_SECTION;
    if (release == 0) /* none was named */
        return version;
    while (version > 0 && pgo_heap_layouts[version].first_release > release)
        version--;
    return version;
}

static bool has_extras(const pgo_memprof *profile)
{
    return profile->callees.count || !pgo_data_access_is_empty(&profile->data);
}

static unsigned choose_version(const pgo_memprof *profile, const pgo_memprof_options *options,
                               const pgo_observer *observer)
{
    unsigned newest = newest_version_of(options->release), asked = (unsigned)options->version;
    if (asked > newest)
        pgo_warn(observer,
                 "LLVM %u cannot read MemProf version %u; leave out --memprof-version, or name the "
                 "release that will with --for",
                 options->release, asked);
    if (asked)
        return asked;
    if (has_extras(profile) && !options->never_raises_version)
        return newest;
    return (unsigned)pgo_min(profile->section_version, newest);
}

/* A reader of version 0 refuses the fields that came after it. */
static pgo_heap_schema choose_schema(const pgo_memprof *profile, const pgo_memprof_options *options,
                                     unsigned version)
{
    if (version == 0 && options->release < 16)
        return pgo_heap_first_fields(PGO_HEAP_FIELDS_14);
    if (version == 0)
        return pgo_heap_first_fields(PGO_HEAP_FIELDS_16);
    if (options->full_schema || profile->keeps_full_schema)
        return pgo_heap_first_fields(PGO_HEAP_FIELDS);
    return PGO_HEAP_CLANG_SCHEMA;
}

static const char *name_extras(const pgo_memprof *profile)
{
    if (profile->callees.count == 0)
        return "data accesses";
    if (pgo_data_access_is_empty(&profile->data))
        return "callees";
    return "callees and data accesses";
}

static void warn_of_losses(const pgo_memprof *profile, unsigned version, pgo_heap_schema schema,
                           const pgo_observer *observer)
{
    if (!pgo_heap_layouts[version].has_extras && has_extras(profile))
        pgo_warn_of_loss(observer,
                         "MemProf version %u has no room for the %s of the inputs; "
                         "--memprof-version=4 (LLVM 21 and later) keeps them",
                         version, name_extras(profile));
    if (profile->lacks_debug)
        pgo_warn_of_loss(observer,
                         "split debug information of the profiled binary is missing, so contexts "
                         "may lack frames; put its .dwo files back, or its .dwp file beside it, "
                         "or use the binary from before dwz ran");
    if (profile->lacks_library)
        pgo_warn_of_loss(
            observer, "a library of the profiled binary has no build id, or is not the build that "
                      "ran, so contexts lack its frames; link it with -Wl,--build-id, or give the "
                      "one that ran, under the same file name, as another --profiled-binary");
    if (profile->lacks_density && schema >> PGO_HEAP_TOTAL_DENSITY & 1)
        pgo_warn(observer, "a MemProf input has neither access density nor access counts, so Clang "
                           "takes each of its long-lived allocations for cold; profile again");
}

/* Makes each context as cold or as hot as can be, by the same draws from rand() as in LLVM. */
static void randomize_hotness(pgo_memprof *profile, unsigned seed, pgo_failure *err)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->records.count; i++)
        count += profile->records.items[i].sites.count;
    int32_t *draws = PGO_NEW(int32_t, count, err);
    if (!draws)
        return;
    pgo_os_rand_sequence(seed, draws, count);
    for (size_t i = 0, drawn = 0; i < profile->records.count; i++) {
        pgo_heap_record *record = &profile->records.items[i];
        for (size_t j = 0; j < record->sites.count; j++) {
            bool is_cold = draws[drawn++] % 2;
            pgo_heap_stats stats = profile->stats.items[record->sites.items[j].stats];
            pgo_heap_set(&stats, PGO_HEAP_TOTAL_LIFETIME, is_cold ? UINT64_MAX : 0);
            pgo_heap_set(&stats, PGO_HEAP_TOTAL_DENSITY, is_cold ? 0 : UINT64_MAX);
            record->sites.items[j].stats = pgo_memprof_add_stats(profile, &stats, err);
        }
    }
    free(draws);
    profile->lacks_density = false;
}

bool pgo_memprof_write_section(pgo_memprof *profile, uint64_t offset,
                               const pgo_memprof_options *options, const pgo_observer *observer,
                               pgo_buffer *out)
{
    unsigned version = choose_version(profile, options, observer);
    /* A lone raw or YAML input keeps its order, which is then the one that LLVM gives it. */
    if ((profile->is_merged || profile->is_indexed) &&
        !pgo_memprof_sort(profile, options->threads, out->err))
        return false;
    pgo_data_access_sort_cold(&profile->data);
    if (options->random_hotness)
        randomize_hotness(profile, options->seed, out->err);
    pgo_heap_schema schema = choose_schema(profile, options, version);
    warn_of_losses(profile, version, schema, observer);
    return pgo_memprof_put_section(profile, offset, version, schema, options, out);
}
