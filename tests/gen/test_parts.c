/* The parts of `gen` that have a simpler definition to be held to. */
#include "support/unit.h"

#include "gen/infer/machine.h"
#include "gen/preinline/call_order.h"
#include "gen/unwind/chains.h"

enum { LONGEST = 40 };

/* Removes repeats by comparing whole stretches. */
static size_t fold_slowly(uint64_t *items, size_t count, size_t longest_cycle)
{
    for (size_t length = 1; length <= longest_cycle; length++) {
        for (size_t at = 0; at + 2 * length <= count;) {
            if (memcmp(items + at, items + at + length, length * sizeof *items) != 0) {
                at++;
                continue;
            }
            count -= length;
            memmove(items + at, items + at + length, (count - at) * sizeof *items);
        }
    }
    return count;
}

UNIT_TEST(recursion_folds_as_defined)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint64_t items[LONGEST], expected[LONGEST];
        pgo_path path = {items, next_random(&seed) % LONGEST};
        int longest_cycle = (int)(next_random(&seed) % 7) - 1;
        for (size_t i = 0; i < path.count; i++)
            expected[i] = items[i] = next_random(&seed) % (2 + round % 3);
        size_t count =
            fold_slowly(expected, path.count, longest_cycle < 0 ? LONGEST : longest_cycle);
        size_t kept = pgo_min(count, round % LONGEST);
        pgo_path_shorten(&path, longest_cycle, round % LONGEST);
        assert_int_equal(path.count, kept);
        assert_memory_equal(items, expected + count - kept, kept * sizeof *items);
    }
}

UNIT_TEST(spans_sum_the_ranges_over_each_address)
{
    uint64_t seed = 2;
    pgo_failure err = {0};
    pgo_spans spans = {0};
    for (int round = 0; round < 2000; round++) {
        uint64_t sums[LONGEST] = {0};
        bool is_covered[LONGEST] = {0};
        for (int i = 0; i < round % 9; i++) {
            uint64_t first = next_random(&seed) % LONGEST, last = next_random(&seed) % LONGEST;
            uint64_t count = next_random(&seed) % 3 * (round % 2 ? 1 : UINT64_MAX / 3);
            assert_true(pgo_spans_add(&spans, first, last, count, &err));
            for (; first <= last; is_covered[first++] = true)
                sums[first] = pgo_add_saturating(sums[first], count);
        }
        assert_true(pgo_spans_sum(&spans, (pgo_count_slice){0}, &err));
        for (size_t i = 0; i < spans.disjoint.count; i++) {
            pgo_count_span span = spans.disjoint.items[i];
            for (uint64_t at = span.first; at <= span.last; is_covered[at++] = false) {
                assert_true(is_covered[at]);
                assert_int_equal(span.count, sums[at]);
            }
        }
        assert_null(memchr(is_covered, true, sizeof is_covered));
    }
    pgo_spans_free(&spans);
}

UNIT_TEST(callers_come_first_unless_they_are_called_back)
{
    enum { FUNCTIONS = 12 };
    uint64_t seed = 3;
    pgo_failure err = {0};
    for (int round = 0; round < 2000; round++) {
        pgo_count_table calls = {0};
        uint32_t reaches[FUNCTIONS] = {0}, place[FUNCTIONS] = {0};
        for (int i = 0; i < round % 30; i++) {
            uint32_t from = next_random(&seed) % FUNCTIONS, to = next_random(&seed) % FUNCTIONS;
            pgo_count_table_add(&calls, from, to, 0, 1 + next_random(&seed) % 5, &err);
            reaches[from] |= 1u << to;
        }
        for (int via = 0; via < FUNCTIONS; via++)
            for (int from = 0; from < FUNCTIONS; from++)
                reaches[from] |= reaches[from] >> via & 1 ? reaches[via] : 0;
        assert_true(pgo_count_table_sort(&calls, &err));
        uint32_t *order = pgo_call_order(&calls, FUNCTIONS, 0, round % 2, &err);
        for (uint32_t i = 0; order && i < FUNCTIONS; i++)
            place[order[i]] = i + 1;
        for (int from = 0; from < FUNCTIONS; from++) {
            assert_int_not_equal(place[from], 0);
            for (int to = 0; to < FUNCTIONS; to++)
                if (reaches[from] >> to & 1 && !(reaches[to] >> from & 1))
                    assert_true(place[from] < place[to]);
        }
        free(order);
        pgo_count_table_free(&calls);
    }
}

static pgo_instruction_model model_of(pgo_str code)
{
    pgo_section text = {.size = code.size, .stored = code, .is_loaded = true, .is_code = true};
    pgo_binary binary = {
        .machine = PGO_MACHINE_X86_64, .is_64_bit = true, .sections = &text, .section_count = 1};
    return pgo_model_instruction(&binary, &(pgo_instruction){0});
}

UNIT_TEST(scaling_by_eight_reads_no_table)
{
    pgo_instruction_model load =
        model_of((pgo_str){"\x48\x8b\x04\xcd\x10\0\0\0", 8}); /* mov 16(,%rcx,8) */
    pgo_instruction_model sum =
        model_of((pgo_str){"\x48\x8d\x04\xcd\x10\0\0\0", 8}); /* lea, likewise */
    assert_int_equal(load.table, 16);
    assert_int_equal(sum.table, 0);
    assert_true(sum.delay < load.delay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_folds_as_defined),
        cmocka_unit_test(spans_sum_the_ranges_over_each_address),
        cmocka_unit_test(callers_come_first_unless_they_are_called_back),
        cmocka_unit_test(scaling_by_eight_reads_no_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
