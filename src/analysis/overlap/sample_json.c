/* The report of `overlap --json` on sample profiles. */
#include "analysis/overlap/sample.h"

#include "base/json.h"

static void put_likeness(pgo_json *json, const pgo_sample_likeness *likeness)
{
    pgo_json_double(json, "overlap", likeness->similarity);
    pgo_json_double(json, "sample_overlap", pgo_share(likeness->common, likeness->either));
    pgo_json_u64(json, "base_total", likeness->samples[PGO_BASE]);
    pgo_json_u64(json, "test_total", likeness->samples[PGO_TEST]);
    pgo_json_double(json, "base_only_share",
                    pgo_share(likeness->unique[PGO_BASE], likeness->samples[PGO_BASE]));
    pgo_json_double(json, "test_only_share",
                    pgo_share(likeness->unique[PGO_TEST], likeness->samples[PGO_TEST]));
}

static void put_tally(pgo_json *json, const char *key, pgo_sample_tally tally)
{
    pgo_json_open(json, key, '{');
    pgo_json_u64(json, "both", tally.both);
    pgo_json_u64(json, "base_only", tally.each[PGO_BASE] - tally.both);
    pgo_json_u64(json, "test_only", tally.each[PGO_TEST] - tally.both);
    pgo_json_close(json, '}');
}

void pgo_put_sample_overlap_json(pgo_buffer *out, const pgo_sample_overlap *overlap, bool demangle)
{
    pgo_json json = {.out = out};
    pgo_buffer name = {.err = out->err};
    pgo_json_open_answer(&json, "overlap");
    pgo_json_string(&json, "base", overlap->paths[PGO_BASE]);
    pgo_json_string(&json, "test", overlap->paths[PGO_TEST]);
    pgo_json_string(&json, "kind", "sample");
    put_likeness(&json, &overlap->whole);
    put_tally(&json, "functions", overlap->functions);
    put_tally(&json, "hot_functions", overlap->hot_functions);
    put_tally(&json, "hot_blocks", overlap->hot_blocks);
    pgo_json_open(&json, "details", '[');
    for (size_t i = 0; i < overlap->rows.count; i++) {
        name.size = 0;
        pgo_put_context(&name, overlap->rows.items[i].context, demangle);
        pgo_json_open(&json, NULL, '{');
        pgo_json_str(&json, "name", pgo_buffer_text(&name));
        put_likeness(&json, &overlap->rows.items[i].likeness);
        pgo_json_close(&json, '}');
    }
    pgo_json_close(&json, ']');
    pgo_json_close(&json, '}');
    pgo_buffer_free(&name);
}
