#include "cli/suggest.h"

#include "base/number.h"

enum { LONGEST_WORD = 64, PREFIX_DISTANCE = 3 };

static size_t edit_distance(pgo_str a, pgo_str b)
{
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            size_t replaced = diagonal + (a.data[i] != b.data[j]);
            diagonal = row[j + 1];
            row[j + 1] = pgo_min(replaced, pgo_min(row[j], diagonal) + 1);
        }
    }
    return row[b.size];
}

cli_suggestion cli_suggestion_for(pgo_str typed)
{
    return (cli_suggestion){.typed = typed, .distance = 3 + typed.size / 4};
}

void cli_suggestion_consider(cli_suggestion *suggestion, const char *candidate)
{
    pgo_str typed = suggestion->typed, word = pgo_str_of(candidate);
    if (typed.size > LONGEST_WORD || typed.size < 3)
        return;
    size_t distance = edit_distance(word, typed);
    if (pgo_str_contains(word, typed))
        distance = pgo_min(distance, PREFIX_DISTANCE);
    if (distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
