/* The vector scanner of branch records equals the portable one, on sound and damaged lines. */
#include "trace/script/scan.h"
#include "unit.h"

#include <stdio.h>

enum { RECORDS = 6, ROUNDS = 40000 };

/* Returns the length of a line that holds `branches`. */
static size_t write_line(char *line, pgo_branch *branches, uint64_t *seed)
{
    static const char *const tails[] = {"/P/-/-/0  ", " ", "/M/X/A/123/ ", "/P/-/-/0\t",
                                        "/P/-/-/4/COND/NON_SPEC_CORRECT_PATH  "};
    size_t size = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        uint64_t choice = next_random(seed);
        branches[i].from = next_random(seed) >> choice % 64;
        branches[i].to = next_random(seed) >> choice / 64 % 64;
        size += (size_t)sprintf(line + size, "0x%" PRIx64 "/0x%" PRIx64 "%s", branches[i].from,
                                branches[i].to, tails[(choice >> 32) % PGO_COUNT(tails)]);
    }
    line[size] = '\n';
    return size;
}

UNIT_TEST(sound_lines_give_their_records)
{
    uint64_t seed = 1;
    char storage[1024] = {0}, *line = storage + PGO_SCAN_MARGIN;
    for (size_t round = 0; round < ROUNDS; round++) {
        pgo_branch written[RECORDS], read[RECORDS + 1];
        size_t size = write_line(line, written, &seed);
        const char *at = line;
        pgo_isa isa = round % 2 ? pgo_isa_best() : PGO_ISA_PORTABLE;
        assert_int_equal(pgo_branch_scanner_for(isa)(&at, read, RECORDS + 1), RECORDS);
        assert_ptr_equal(at, line + size);
        assert_memory_equal(read, written, sizeof written);
    }
}

UNIT_TEST(damaged_lines_give_the_same_everywhere)
{
    static const char damage[] = "/ \n\rx0fFg`:()\xe1";
    uint64_t seed = 2;
    char storage[1024] = {0}, *line = storage + PGO_SCAN_MARGIN;
    for (size_t round = 0; round < ROUNDS; round++) {
        pgo_branch portable[RECORDS], best[RECORDS];
        size_t size = write_line(line, best, &seed);
        line[next_random(&seed) % size] = damage[round % sizeof damage];
        const char *portable_end = line, *best_end = line;
        size_t count = pgo_scan_branches_portable(&portable_end, portable, RECORDS);
        assert_int_equal(pgo_branch_scanner_for(pgo_isa_best())(&best_end, best, RECORDS), count);
        assert_ptr_equal(best_end, portable_end);
        assert_memory_equal(best, portable, count * sizeof *best);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_lines_give_their_records),
        cmocka_unit_test(damaged_lines_give_the_same_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
