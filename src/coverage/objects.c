#include "coverage/objects.h"

#include "base/source.h"
#include "coverage/mapping/malformed.h"
#include "instr/release.h"

static pgo_cov_sections read_sections(const pgo_binary *binary, pgo_arena *arena, pgo_failure *err)
{
    return (pgo_cov_sections){
        .units = pgo_embedded_read(binary, PGO_COVERAGE_MAP, arena, err),
        .records = pgo_embedded_read(binary, PGO_COVERAGE_FUNCTIONS, arena, err),
        .names = pgo_embedded_read(binary, PGO_EMBEDDED_NAMES, arena, err),
        .unloaded_names = pgo_embedded_read(binary, PGO_UNLOADED_NAMES, arena, err),
        .is_64_bit = binary->is_64_bit,
        .is_big_endian = binary->is_big_endian};
}

static bool has_coverage(const pgo_cov_sections *sections)
{
    return sections->units.count && sections->names.count + sections->unloaded_names.count;
}

static pgo_cov_object describe(const pgo_binary *binary)
{
    pgo_cov_object object = {binary->path, binary->build_id};
    const pgo_section *comments = pgo_binary_section(binary, ".comment");
    const pgo_release *release = comments ? pgo_release_in_comments(comments->stored) : NULL;
    if (release) {
        object.release = release->number;
        object.is_test_file =
            binary->is_relocatable && pgo_str_contains(comments->stored, pgo_str_of(".0.0git"));
    }
    return object;
}

static bool add_binary(pgo_cov_programs *programs, const pgo_binary *binary, bool *has_counters,
                       pgo_failure *err)
{
    pgo_arena arena = {0};
    pgo_cov_sections sections = read_sections(binary, &arena, err);
    if (!has_coverage(&sections)) {
        *has_counters |= pgo_embedded_section(binary, PGO_EMBEDDED_COUNTERS) != NULL;
    } else if (pgo_ok(err)) {
        pgo_cov_add_object(programs, describe(binary), &sections, err);
        pgo_failure_in(err, binary->path);
    }
    pgo_arena_free(&arena);
    return pgo_ok(err);
}

static bool add_test_file(pgo_cov_programs *programs, const char *path, pgo_source *source,
                          pgo_failure *err)
{
    pgo_cov_sections sections;
    pgo_embedded_content parts[3];
    if (pgo_cov_read_test_file(pgo_source_head(source, source->size, err), &sections, parts, err))
        pgo_cov_add_object(programs, (pgo_cov_object){path, .is_test_file = true}, &sections, err);
    return pgo_cov_explain_damage(err);
}

/* `refusal` says why it is no binary, and stands if it is no test file either. */
static bool add_other_file(pgo_cov_programs *programs, const char *path, const pgo_failure *refusal,
                           pgo_failure *err)
{
    enum { MAGIC_SIZE = 8 };
    struct stat status;
    pgo_source source = {0};
    bool is_test_file = false;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && pgo_source_open(&source, path, err))
        is_test_file = pgo_cov_is_test_file(pgo_source_head(&source, MAGIC_SIZE, err));
    if (is_test_file)
        add_test_file(programs, path, &source, err);
    pgo_source_free(&source);
    pgo_failure_in(err, path);
    return is_test_file ? pgo_ok(err) : pgo_failure_take(err, refusal);
}

bool pgo_cov_add_file(pgo_cov_programs *programs, const char *path,
                      const pgo_objects_options *options, bool *has_counters, pgo_failure *err)
{
    if (!pgo_ok(err))
        return false;
    pgo_objects objects;
    pgo_failure refusal = {0};
    if (pgo_objects_open(&objects, path, options, &refusal)) {
        for (size_t i = 0; i < objects.count && pgo_ok(err); i++)
            add_binary(programs, &objects.items[i], has_counters, err);
        pgo_objects_are_unchanged(&objects, err);
    } else if (refusal.status == PGO_UNRECOGNIZED) {
        add_other_file(programs, path, &refusal, err);
    } else {
        pgo_failure_take(err, &refusal);
    }
    pgo_objects_close(&objects);
    return pgo_ok(err);
}

void pgo_cov_fail_for_no_data(bool has_counters, pgo_failure *err)
{
    if (has_counters) {
        pgo_failure_set_as(err, PGO_INCOMPATIBLE, PGO_COV_NO_DATA,
                           "there are counters but no mapping, so the program was stripped or is "
                           "instrumented only for PGO");
        pgo_failure_advise(err, "give the unstripped program, built with -fcoverage-mapping");
        return;
    }
    pgo_failure_set_as(err, PGO_INCOMPATIBLE, PGO_COV_NO_DATA, "nothing is instrumented");
    pgo_failure_advise(err, "build with -fprofile-instr-generate -fcoverage-mapping, or Rust with "
                            "-C instrument-coverage");
}

void pgo_cov_fail_for_no_functions(const pgo_cov_programs *programs, pgo_failure *err)
{
    pgo_failure_set_in(err, programs->objects.items[0].path, PGO_INCOMPATIBLE,
                       "its mapping has no function, so the section of those was removed or no "
                       "code is instrumented");
    pgo_failure_advise(err, "give the unstripped program, built with -fcoverage-mapping");
}

bool pgo_cov_put_as_test_file(pgo_buffer *out, const char *path, pgo_binary_access access)
{
    pgo_failure *err = out->err;
    pgo_binary *binary = pgo_binary_open(path, access, err);
    if (!binary)
        return false;
    pgo_arena arena = {0};
    pgo_cov_sections sections = read_sections(binary, &arena, err);
    if (!binary->is_64_bit || binary->is_big_endian)
        pgo_failure_set_in(err, path, PGO_UNSUPPORTED, "64 bit binary expected, and little-endian");
    else if (sections.units.count != 1 || sections.names.count != 1)
        pgo_failure_set_in(err, path, PGO_INCOMPATIBLE,
                           "expected one section of coverage mappings and one of names");
    else
        pgo_cov_put_test_file(out, &sections);
    pgo_arena_free(&arena);
    pgo_binary_close(binary);
    return pgo_ok(err);
}
