#include "analysis/cov/gate.h"

#include "analysis/cov/words.h"

const pgo_cov_unit_words pgo_cov_shown_units[PGO_COV_SHOWN_UNITS] = {
    {PGO_COV_LINES, "lines", "Lines", "lines"},
    {PGO_COV_FUNCTIONS, "functions", "Functions", "functions"},
    {PGO_COV_BRANCHES, "branches", "Branches", "branches"},
    {PGO_COV_CONDITIONS, "mcdc", "MC/DC", "MC/DC conditions"},
};

static pgo_gate_outcome outcome_of(const pgo_cov_result *result, pgo_cov_unit unit, double least)
{
    pgo_cov_ratio ratio = result->totals.of[unit];
    if (ratio.total) {
        const double rounding = 1e-14;
        bool is_below = pgo_share(ratio.covered, ratio.total) < least - rounding;
        return is_below ? PGO_GATE_MISSED : PGO_GATE_MET;
    }
    if (result->totals.of[PGO_COV_LINES].total == 0)
        return result->has_diff ? PGO_GATE_NOTHING_TO_COVER : PGO_GATE_NO_DATA;
    return result->whole_totals.of[unit].total ? PGO_GATE_NOTHING_TO_COVER : PGO_GATE_NO_DATA;
}

void pgo_cov_judge(pgo_cov_gate *gate, const pgo_cov_result *result)
{
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
        pgo_threshold_of_unit *least = &gate->least[i];
        if (!least->is_set)
            continue;
        least->outcome = outcome_of(result, pgo_cov_shown_units[i].unit, least->share);
        gate->is_set = true;
        gate->has_failed |= least->outcome >= PGO_GATE_MISSED;
    }
    for (size_t i = 0; i < result->unmapped.count && gate->is_set; i++)
        gate->lacks_files |= result->unmapped.items[i].has_code;
    /* New code cannot have lost coverage, but lines that are misplaced can hide a loss. */
    for (size_t i = 0; i < result->unjudged.count; i++) {
        pgo_result_obstacle obstacle = result->unjudged.items[i].obstacle;
        if (gate->is_set || (gate->limits_lost && obstacle != PGO_RESULT_NOT_COMPILED))
            gate->obstacles |= 1U << obstacle;
    }
    gate->has_lost_too_much = gate->limits_lost && result->lost_line_count > gate->most_lost;
    gate->is_set |= gate->limits_lost;
    gate->has_failed |= gate->lacks_files || gate->obstacles || gate->has_lost_too_much;
}

static const char *how_to_count(pgo_cov_unit unit)
{
    if (unit == PGO_COV_CONDITIONS)
        return "build with -fcoverage-mcdc, or drop the threshold";
    if (unit == PGO_COV_BRANCHES)
        return "Rust counts them only with -Z coverage-options=branch, or drop the threshold";
    return "see what the markers exclude";
}

static void put_reason(pgo_buffer *out, const pgo_cov_unit_words *words,
                       const pgo_threshold_of_unit *least, const pgo_cov_result *result)
{
    pgo_cov_ratio ratio = result->totals.of[words->unit];
    const char *scope = result->has_diff ? "changed " : "";
    if (least->outcome == PGO_GATE_NO_DATA && result->has_selection &&
        result->totals.of[PGO_COV_LINES].total == 0)
        pgo_putf(out, "No code is in the lines of --lines, so --min-%s cannot be met.\n",
                 words->key);
    else if (least->outcome == PGO_GATE_NO_DATA)
        pgo_putf(out, "The programs count no %s, so --min-%s cannot be met; %s.\n", words->plural,
                 words->key, how_to_count(words->unit));
    else if (least->outcome == PGO_GATE_NOTHING_TO_COVER)
        pgo_putf(out, "The %s has no %s that could be covered, so it meets --min-%s.\n",
                 result->has_diff ? "diff" : "selection", words->plural, words->key);
    else
        pgo_putf(out,
                 "%s of %s%s are covered (%" PRIu64 " of %" PRIu64 "), which %s --min-%s %g.\n",
                 pgo_cov_share(ratio).text, scope, words->plural, ratio.covered, ratio.total,
                 least->outcome == PGO_GATE_MET ? "meets" : "falls short of", words->key,
                 least->share * 100);
}

void pgo_put_gate_reasons(pgo_buffer *out, const pgo_cov_gate *gate, const pgo_cov_result *result,
                          const char *prefix)
{
    bool lacks_data = gate->lacks_files || gate->obstacles;
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
        const pgo_threshold_of_unit *least = &gate->least[i];
        if (!least->is_set || (lacks_data && least->outcome == PGO_GATE_NOTHING_TO_COVER))
            continue;
        pgo_put(out, prefix);
        put_reason(out, &pgo_cov_shown_units[i], least, result);
    }
    if (gate->lacks_files)
        pgo_putf(out,
                 "%sThe diff adds code to a file that no program maps; give a program that is "
                 "built from it, or --exclude it.\n",
                 prefix);
    for (unsigned i = 0; i < PGO_RESULT_OBSTACLES; i++)
        if (gate->obstacles & 1U << i)
            pgo_putf(out, "%sThe change cannot be judged, since %s; %s.\n", prefix,
                     pgo_cov_obstacles[i].cause, pgo_cov_obstacles[i].remedy);
    if (gate->limits_lost)
        pgo_putf(out, "%s%s lost coverage, which %s --max-lost %" PRIu64 ".\n", prefix,
                 pgo_amount((double)result->lost_line_count, "line").text,
                 gate->has_lost_too_much ? "is more than" : "meets", gate->most_lost);
}

static void put_places(pgo_buffer *out, pgo_str path, const pgo_line_ranges *lines,
                       const char *what)
{
    if (lines->count == 0)
        return;
    pgo_put(out, "  ");
    pgo_put_printable(out, path);
    pgo_putf(out, ": %s ", what);
    pgo_put_line_ranges(out, lines, SIZE_MAX);
    pgo_put_char(out, '\n');
}

void pgo_put_gate_verdict(pgo_buffer *out, const pgo_cov_gate *gate, const pgo_cov_result *result)
{
    static const char *const faults[PGO_COV_SHOWN_UNITS] = {
        "not covered:", "functions not called, at", "branches not taken, at",
        "conditions not shown to be independent, at"};
    pgo_put_gate_reasons(out, gate, result, "");
    pgo_line_ranges lines = {0};
    for (const pgo_result_file *file = result->files; file < result->files + result->file_count;
         file++) {
        for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
            if (!gate->least[i].is_set || gate->least[i].outcome != PGO_GATE_MISSED)
                continue;
            pgo_find_uncovered(&lines, &file->listed, pgo_cov_shown_units[i].unit, out->err);
            put_places(out, file->path, &lines, faults[i]);
        }
    }
    free(lines.items);
    for (size_t i = 0; i < result->losses.count && gate->has_lost_too_much; i++)
        put_places(out, result->losses.items[i].path, &result->losses.items[i].lines,
                   "no longer covered:");
    for (size_t i = 0; i < result->unjudged.count; i++) {
        const pgo_result_unjudged *unjudged = &result->unjudged.items[i];
        if (!(gate->obstacles & 1U << unjudged->obstacle))
            continue;
        pgo_put(out, "  ");
        pgo_put_unjudged_place(out, unjudged);
        pgo_putf(out, ": %s\n", pgo_cov_obstacles[unjudged->obstacle].cause);
    }
    for (size_t i = 0; i < result->unmapped.count && gate->lacks_files; i++) {
        if (!result->unmapped.items[i].has_code)
            continue;
        pgo_put(out, "  ");
        pgo_put_printable(out, result->unmapped.items[i].path);
        pgo_put(out, ": not mapped\n");
    }
    pgo_put(out, gate->has_failed ? "The gate fails.\n" : "The gate passes.\n");
}
