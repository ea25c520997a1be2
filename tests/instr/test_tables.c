/* The tables of versions and releases agree, so that a row added to one is not forgotten in
 * another. */
#include "support/unit.h"

#include "instr/indexed/format.h"
#include "instr/raw/versions.h"
#include "instr/release.h"

#include <stdio.h>

UNIT_TEST(releases_rise_and_end_at_the_newest_versions)
{
    for (size_t i = 1; i < pgo_release_count; i++) {
        const pgo_release *r = &pgo_releases[i], *before = r - 1;
        assert_true(r->number > before->number);
        assert_true(r->first_rustc == 0 || r->first_rustc > before->first_rustc);
        assert_true(r->hash_generation >= before->hash_generation);
        assert_in_range(r->raw, pgo_max(before->raw, PGO_OLDEST_RAW_VERSION),
                        pgo_newest_raw_version);
        assert_in_range(r->indexed, before->indexed, PGO_NEWEST_INDEXED_VERSION);
        assert_in_range(r->memprof_raw, before->memprof_raw, PGO_VERSION_SET_BITS - 1);
    }
    assert_int_equal(pgo_releases[pgo_release_count - 1].raw, pgo_newest_raw_version);
    assert_int_equal(pgo_releases[pgo_release_count - 1].indexed, PGO_NEWEST_INDEXED_VERSION);
}

UNIT_TEST(each_release_is_found_by_its_names)
{
    pgo_failure err = {0};
    char name[32];
    for (size_t i = 1; i < pgo_release_count; i++) {
        const pgo_release *r = &pgo_releases[i];
        snprintf(name, sizeof name, "clang-%d.1", r->number);
        assert_ptr_equal(pgo_release_named(name, &err), r);
        assert_ptr_equal(pgo_release_numbered(r->number), r);
        snprintf(name, sizeof name, "rustc-1.%d.0", r->first_rustc);
        if (r->first_rustc)
            assert_ptr_equal(pgo_release_named(name, &err), r);
    }
    assert_ptr_equal(pgo_release_of_indexed(255), &pgo_releases[pgo_release_count - 1]);
    assert_null(pgo_release_named("llvm-255", &err));
    assert_int_equal(err.status, PGO_INVALID);
}

UNIT_TEST(each_raw_version_has_a_sound_row)
{
    for (unsigned number = PGO_OLDEST_RAW_VERSION; number <= pgo_newest_raw_version; number++) {
        const pgo_raw_version *v = &pgo_raw_versions[number];
        unsigned times[PGO_WORD_KINDS] = {0};
        for (size_t i = 0; i < PGO_MAX_RAW_WORDS; i++)
            times[v->words[i]]++;
        for (unsigned word = PGO_WORD_END + 1; word < PGO_WORD_UNUSED; word++)
            assert_in_range(times[word], 0, 1);
        assert_int_equal(v->words[PGO_MAX_RAW_WORDS - 1], PGO_WORD_END);
        assert_int_equal(times[PGO_WORD_RECORDS] + times[PGO_WORD_COUNTERS], 2);
        assert_int_equal(times[PGO_WORD_BITMAPS_BASE], v->bitmap_pointer != 0);
        assert_in_range(v->bitmap_pointer + 3, 3, v->pointers);
        assert_in_range(v->value_kinds, 1, PGO_VALUE_KINDS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(releases_rise_and_end_at_the_newest_versions),
        cmocka_unit_test(each_release_is_found_by_its_names),
        cmocka_unit_test(each_raw_version_has_a_sound_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
