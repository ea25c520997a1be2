/* MemProf sections, YAML and raw files that are cut short or damaged at every byte. */
#include "support/unit.h"

#include "memprof/raw/format.h"

static const char yaml[] =
    "---\n"
    "HeapProfileRecords:\n"
    "- GUID: f\n"
    "  AllocSites:\n"
    "  - Callstack: [{Function: f, LineOffset: 1, Column: 2, IsInlineFrame: true},\n"
    "                {Function: main, LineOffset: 3, Column: 4, IsInlineFrame: false}]\n"
    "    MemInfoBlock: {AllocCount: 5, TotalSize: 6}\n"
    "- GUID: main\n"
    "  CallSites:\n"
    "  - Frames: [{Function: main, LineOffset: 3, Column: 4, IsInlineFrame: false}]\n"
    "    CalleeGuids: [f]\n"
    "DataAccessProfiles:\n"
    "  SampledRecords: [{Symbol: v, AccessCount: 7, Locations: [{FileName: a.c, Line: 8}]}]\n"
    "  KnownColdSymbols: [w]\n"
    "  KnownColdStrHashes: [9]\n";

enum { SECTION_AT = 24 };
static const pgo_memprof_thresholds thresholds = PGO_MEMPROF_DEFAULT_THRESHOLDS;

/* Whatever was read must be fit for all that is done with a profile. */
static bool survives(pgo_memprof *profile, const pgo_failure *read)
{
    assert_int_equal(profile != NULL, pgo_ok(read));
    if (!profile)
        return false;
    pgo_failure err = {0};
    pgo_buffer out = {.err = &err};
    assert_true(pgo_memprof_show(profile, &thresholds, &out));
    for (int version = 2; version <= 4; version++)
        assert_true(
            pgo_memprof_write_section(profile, 8, &(pgo_memprof_options){version}, NULL, &out));
    pgo_buffer_free(&out);
    pgo_memprof_free(profile);
    return true;
}

static bool reads_section(pgo_str file)
{
    pgo_failure err = {0};
    return survives(pgo_memprof_read_section(file, SECTION_AT, &err), &err);
}

static bool reads_yaml(pgo_str file)
{
    pgo_failure err = {0};
    return survives(pgo_memprof_read_yaml(file, &err), &err);
}

static bool reads_raw(pgo_str file)
{
    pgo_failure err = {0};
    pgo_raw_heap raw = {.wants_histograms = true};
    bool is_read = pgo_raw_heap_parse(&raw, file, &err);
    assert_int_equal(is_read, pgo_ok(&err));
    pgo_raw_heap_free(&raw);
    return is_read;
}

/* Returns the size of the shortest part that is read. Each copy ends where its memory does. */
static size_t damage(pgo_str file, bool (*reads)(pgo_str))
{
    size_t shortest = SIZE_MAX;
    for (size_t size = file.size; size > 0; size--) {
        char *copy = malloc(size);
        assert_non_null(copy);
        memcpy(copy, file.data, size);
        shortest = reads((pgo_str){copy, size}) ? size : shortest;
        static const uint8_t flips[] = {1, 2, 8, 0x80, 0xff};
        for (size_t i = 0; size == file.size && i < size * sizeof flips; i++) {
            copy[i % size] ^= (char)flips[i / size];
            reads((pgo_str){copy, size});
            copy[i % size] = file.data[i % size];
        }
        free(copy);
    }
    return shortest;
}

UNIT_TEST(a_cut_section_is_refused_and_a_damaged_one_does_no_harm)
{
    const pgo_memprof_options choices[] = {{.release = 18}, {2}, {3}, {4, .full_schema = true}};
    for (size_t i = 0; i < PGO_COUNT(choices); i++) {
        pgo_failure err = {0};
        pgo_buffer file = {.err = &err};
        pgo_put_repeated(&file, 0, SECTION_AT);
        pgo_memprof *profile = pgo_memprof_read_yaml(pgo_str_of(yaml), &err);
        assert_non_null(profile);
        assert_true(pgo_memprof_write_section(profile, SECTION_AT, &choices[i], NULL, &file));
        assert_int_equal(file.size % 8, 0);
        assert_in_range(damage(pgo_buffer_text(&file), reads_section), file.size - 7, file.size);
        pgo_memprof_free(profile);
        pgo_buffer_free(&file);
    }
}

UNIT_TEST(damaged_yaml_does_no_harm)
{
    assert_int_equal(damage(pgo_str_of(yaml), reads_yaml), strstr(yaml, "f\n  Alloc") + 1 - yaml);
}

UNIT_TEST(other_yaml_is_no_profile)
{
    pgo_failure err = {0};
    assert_null(pgo_memprof_read_yaml(pgo_str_of("---\nname: CI\n"), &err));
    assert_int_equal(err.status, PGO_UNRECOGNIZED);
    assert_true(pgo_memprof_is_yaml(pgo_str_of("\xef\xbb\xbf\r\n# note\r\n--- \r\n")));
    assert_false(pgo_memprof_is_yaml(pgo_str_of("# note\nmain\n---\n")));
    assert_false(pgo_memprof_is_yaml(pgo_str_of("----\n")));
}

/* One context with `count` allocations, a histogram of four bins and a stack of one address. */
static void put_dump(pgo_buffer *out, uint32_t count, uint64_t bins)
{
    pgo_heap_stats stats = {0};
    pgo_heap_set(&stats, PGO_HEAP_ALLOC_COUNT, count);
    pgo_heap_set(&stats, PGO_HEAP_HISTOGRAM_SIZE, 4);
    const uint64_t before[] = {
        0xff6d70726f667281, 5, 320, 48, 120, 288, 1, 1, 2, 0, 8, 9, 0, 0, 0, 1, 7};
    const uint64_t after[] = {bins, 1, 7, 1, 2};
    for (size_t i = 0; i < PGO_COUNT(before); i++)
        pgo_put_le64(out, before[i]);
    pgo_put_bytes(out, &stats, sizeof stats);
    for (size_t i = 0; i < PGO_COUNT(after); i++)
        pgo_put_le64(out, after[i]);
}

UNIT_TEST(dumps_add_up_without_wrapping)
{
    pgo_failure err = {0};
    pgo_buffer file = {.err = &err};
    put_dump(&file, UINT32_MAX - 1, 0x0001000200030004);
    put_dump(&file, 5, 0xffff100100000001);
    pgo_raw_heap raw = {.wants_histograms = true};
    assert_true(pgo_raw_heap_parse(&raw, pgo_buffer_text(&file), &err));
    assert_int_equal(raw.contexts.count, 1);
    assert_int_equal(pgo_heap_get(&raw.contexts.items->stats, PGO_HEAP_ALLOC_COUNT), UINT32_MAX);
    const uint64_t sums[] = {5, 3, 4, (0xfff << 15) + 1};
    assert_memory_equal(raw.contexts.items->histogram.items, sums, sizeof sums);
    assert_int_equal(damage(pgo_buffer_text(&file), reads_raw), file.size / 2);
    pgo_raw_heap_free(&raw);
    pgo_buffer_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_section_is_refused_and_a_damaged_one_does_no_harm),
        cmocka_unit_test(damaged_yaml_does_no_harm),
        cmocka_unit_test(other_yaml_is_no_profile),
        cmocka_unit_test(dumps_add_up_without_wrapping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
