/* What the compiler of an instrumented build makes of the profile's indexed version.
 *
 * Equal hashes are not all. A compiler refuses a version newer than its own. And Clang 22 narrows
 * its digests in every build that it instruments, but looks them up wide in a profile of version 12
 * or older (see front_end_hash.h). */
#include "analysis/check/build.h"

#include "instr/front_end_hash.h"
#include "instr/raw/format.h"
#include "instr/reader.h"
#include "instr/release.h"

static size_t record_size(unsigned raw_version, const pgo_binary *binary)
{
    pgo_raw_header layout = {.version = raw_version, .pointer_size = binary->is_64_bit ? 8 : 4};
    pgo_raw_describe_records(&layout);
    return layout.record_size;
}

/* The newest that had a part in the binary, or NULL. Some vendors number their releases in a way of
 * their own, so a number that the records belie is passed over. */
static const pgo_release *named_release(const pgo_binary *binary, unsigned raw_version)
{
    const pgo_section *section = pgo_binary_section(binary, ".comment");
    const pgo_release *newest = section ? pgo_release_in_comments(section->stored) : NULL;
    if (newest && raw_version &&
        record_size(newest->raw, binary) != record_size(raw_version, binary))
        return NULL;
    return newest;
}

static bool has_wide_digests(const pgo_subject *subject)
{
    for (size_t i = 0; i < subject->view.functions.count; i++)
        if (pgo_hash_form_of(subject->view.functions.items[i].hash) == PGO_WIDE_DIGEST)
            return true;
    return false;
}

/* An indexed file goes to the compiler as it is, and anything else as `merge` would write it. */
static unsigned indexed_version(const pgo_subject *subject)
{
    const pgo_input *input = subject->inputs.list.items;
    if (subject->inputs.list.count == 1 && input->format &&
        strcmp(input->format, pgo_instr_format_name(PGO_INSTR_INDEXED)) == 0)
        return input->version;
    return subject->instr->version;
}

static pgo_hash_lookup front_end_lookup(const pgo_built_function *functions, size_t count,
                                        const pgo_release *release, const pgo_subject *subject)
{
    size_t forms[PGO_WIDE_DIGEST + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        if (pgo_is_rust_name(functions[i].name))
            return PGO_LOOKS_UP_HASH; /* as llvm-cov does; no compiler reads such a profile */
        forms[pgo_hash_form_of(functions[i].hash)]++;
    }
    unsigned version = indexed_version(subject);
    if (release && version > release->indexed)
        return PGO_REFUSES_PROFILE;
    if (pgo_release_of_indexed(version)->hash_generation == PGO_NARROW_GENERATION)
        return forms[PGO_WIDE_DIGEST] ? PGO_REFUSES_PROFILE : PGO_LOOKS_UP_HASH;
    if (forms[PGO_WIDE_DIGEST])
        return PGO_LOOKS_UP_HASH;
    if (has_wide_digests(subject))
        return PGO_LOOKS_UP_WIDE_DIGEST;
    bool narrows = release ? release->number >= PGO_FIRST_NARROW_RELEASE
                           : forms[PGO_NARROW_DIGEST] >= PGO_SURELY_NARROW;
    return narrows ? PGO_FINDS_NO_DIGEST : PGO_LOOKS_UP_HASH;
}

void pgo_build_set_lookup(pgo_build *build, size_t first, const pgo_binary *binary,
                          unsigned raw_version, const pgo_subject *subject)
{
    if (first == build->functions.count)
        return;
    pgo_built_function *functions = build->functions.items + first;
    size_t count = build->functions.count - first;
    const pgo_release *release = named_release(binary, raw_version);
    pgo_hash_lookup lookup = PGO_LOOKS_UP_HASH;
    if (!(subject->instr->flags & PGO_FLAG_IR))
        lookup = front_end_lookup(functions, count, release, subject);
    else if (release && indexed_version(subject) > release->indexed)
        lookup = PGO_REFUSES_PROFILE;
    for (size_t i = 0; i < count; i++)
        functions[i].lookup = lookup;
}

bool pgo_compiler_finds(const pgo_built_function *built, uint64_t hash)
{
    switch (built->lookup) {
    case PGO_LOOKS_UP_HASH:
        return hash == built->hash;
    case PGO_LOOKS_UP_WIDE_DIGEST:
        return pgo_narrow_hash(hash) == built->hash;
    case PGO_FINDS_NO_DIGEST:
        return hash == built->hash && pgo_hash_form_of(hash) == PGO_SHORT_HASH;
    default:
        return false;
    }
}
