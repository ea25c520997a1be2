#include "analysis/overlap/instr_figures.h"

#include <stdio.h>

void pgo_put_overlap(pgo_buffer *out, const pgo_overlap_figures *c, const char *entries)
{
    static const char *const titles[PGO_MEASURES] = {"Edge", "IndirectCall", "MemOP", "VTable"};
    pgo_putf(out, "  # of %s overlap: %" PRIu64 "\n", entries, c->overlap.entries);
    if (c->mismatch.entries)
        pgo_putf(out, "  # of %s mismatch: %" PRIu64 "\n", entries, c->mismatch.entries);
    if (c->unique.entries)
        pgo_putf(out, "  # of %s only in test_profile: %" PRIu64 "\n", entries, c->unique.entries);
    for (unsigned m = 0; m < PGO_MEASURES; m++) {
        if (m != PGO_EDGES && c->base.of[m] < 1 && c->test.of[m] < 1)
            continue;
        pgo_putf(out, "  %s profile overlap: %.3f%%\n", titles[m], c->overlap.of[m] * 100);
        if (c->mismatch.entries)
            pgo_putf(out, "  Mismatched count percentage (%s): %.3f%%\n", titles[m],
                     c->mismatch.of[m] * 100);
        if (c->unique.entries)
            pgo_putf(out, "  Percentage of %s profile only in test_profile: %.3f%%\n", titles[m],
                     c->unique.of[m] * 100);
        pgo_putf(out, "  %s profile base count sum: %.0f\n  %s profile test count sum: %.0f\n",
                 titles[m], c->base.of[m], titles[m], c->test.of[m]);
    }
}

static void put_measure_json(pgo_json *json, const pgo_overlap_figures *c, unsigned measure)
{
    pgo_json_double(json, "overlap", c->overlap.of[measure]);
    pgo_json_count(json, "base_total", c->base.of[measure]);
    pgo_json_count(json, "test_total", c->test.of[measure]);
    pgo_json_double(json, "mismatched_share", c->mismatch.of[measure]);
    pgo_json_double(json, "test_only_share", c->unique.of[measure]);
}

void pgo_put_overlap_json(pgo_json *json, const pgo_overlap_figures *c)
{
    static const char *const keys[PGO_VALUE_KINDS] = {"call_targets", "memop_sizes", "vtables"};
    put_measure_json(json, c, PGO_EDGES);
    for (unsigned m = 1; m < PGO_MEASURES; m++) {
        if (c->base.of[m] < 1 && c->test.of[m] < 1)
            continue;
        pgo_json_open(json, keys[m - 1], '{');
        put_measure_json(json, c, m);
        pgo_json_close(json, '}');
    }
}

void pgo_put_function_overlap(pgo_json *json, pgo_str name, uint64_t hash,
                              const pgo_overlap_figures *c, bool as_json)
{
    if (as_json) {
        char text[24]; /* most readers of JSON round past 53 bits */
        snprintf(text, sizeof text, "0x%016" PRIx64, hash);
        pgo_json_open(json, NULL, '{');
        pgo_json_str(json, "name", name);
        pgo_json_string(json, "hash", text);
        pgo_put_overlap_json(json, c);
        pgo_json_close(json, '}');
        return;
    }
    pgo_put(json->out, "Function level:\n  Function: ");
    pgo_put_str(json->out, name);
    pgo_putf(json->out, " (Hash=%" PRIu64 ")\n", hash);
    pgo_put_overlap(json->out, c, "edge counters");
}
