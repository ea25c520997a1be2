#include "analysis/check/build.h"

#include "binary/probes.h"

bool pgo_build_list(pgo_build *build, pgo_built_function function, pgo_failure *err)
{
    function.name = pgo_arena_copy(&build->arena, function.name, err);
    return function.name.data && PGO_PUSH(&build->functions, err, function);
}

static bool read_probes(pgo_build *build, const pgo_binary *binary, pgo_failure *err)
{
    if (!pgo_binary_has_probes(binary))
        return pgo_fail_in(err, binary->path, PGO_INCOMPATIBLE,
                           "it has no pseudo probes, but the profile counts them; build with "
                           "-fpseudo-probe-for-profiling");
    pgo_probes *probes = pgo_probes_open(binary, err);
    size_t count = 0;
    const pgo_probe_descriptor *all = probes ? pgo_probes_descriptors(probes, &count) : NULL;
    for (size_t i = 0; i < count && pgo_ok(err); i++)
        pgo_build_list(build, (pgo_built_function){all[i].name, all[i].guid, all[i].hash}, err);
    pgo_probes_close(probes);
    return pgo_ok(err);
}

bool pgo_build_add(pgo_build *build, const char *path, const pgo_subject *subject,
                   const pgo_subject_options *options, pgo_failure *err)
{
    pgo_binary *binary = pgo_binary_open(path, PGO_BINARY_MAPPED, err);
    if (binary && PGO_PUSH(&build->paths, err, path)) {
        if (!subject->sample && subject->view.functions.count)
            pgo_build_read_records(build, binary, subject, options, err);
        else if (subject->sample && subject->sample->traits.has_probes)
            read_probes(build, binary, err);
        else if (subject->sample)
            pgo_build_read_lines(build, binary, options, err);
        pgo_binary_is_unchanged(binary, err);
    }
    pgo_binary_close(binary);
    return pgo_ok(err);
}

void pgo_build_free(pgo_build *build)
{
    free(build->paths.items);
    free(build->functions.items);
    pgo_map_free(&build->facts);
    pgo_arena_free(&build->arena);
}
