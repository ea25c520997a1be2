/* The report of `overlap` on sample profiles. */
#include "analysis/overlap/sample.h"

static double percent(uint64_t part, uint64_t whole)
{
    return pgo_share(part, whole) * 100;
}

static void put_tally(pgo_buffer *out, const char *title, const char *things, pgo_sample_tally t)
{
    pgo_putf(out, "  %s overlap: %.3f%%\n", title,
             percent(t.both, t.each[PGO_BASE] + t.each[PGO_TEST] - t.both));
    pgo_putf(out, "    overlap %s: %" PRIu64 "\n", things, t.both);
    pgo_putf(out, "    %s unique in base profile: %" PRIu64 "\n", things,
             t.each[PGO_BASE] - t.both);
    pgo_putf(out, "    %s unique in test profile: %" PRIu64 "\n", things,
             t.each[PGO_TEST] - t.both);
}

static void put_program(pgo_buffer *out, const pgo_sample_overlap *o)
{
    static const char *const sides[] = {"base", "test"};
    const pgo_sample_likeness *whole = &o->whole;
    pgo_putf(out, "Profile overlap information for base_profile: %s and test_profile: %s\n",
             o->paths[PGO_BASE], o->paths[PGO_TEST]);
    pgo_putf(out, "Program level:\n  Whole program profile similarity: %.3f%%\n",
             whole->similarity * 100);
    pgo_putf(out, "  Whole program sample overlap: %.3f%%\n",
             percent(whole->common, whole->either));
    for (int side = 0; side < 2; side++)
        pgo_putf(out, "    percentage of samples unique in %s profile: %.3f%%\n", sides[side],
                 percent(whole->unique[side], whole->samples[side]));
    for (int side = 0; side < 2; side++)
        pgo_putf(out, "    total samples in %s profile: %" PRIu64 "\n", sides[side],
                 whole->samples[side]);
    put_tally(out, "Function", "functions", o->functions);
    put_tally(out, "Hot-function", "hot functions", o->hot_functions);
    put_tally(out, "Hot-block", "hot blocks", o->hot_blocks);
}

static void put_row(pgo_buffer *out, const pgo_sample_overlap *o, const pgo_sample_likeness *f)
{
    static const size_t widths[] = {15, 15, 13, 10, 14, 14};
    const double cells[] = {
        percent(f->samples[PGO_BASE], o->whole.samples[PGO_BASE]),
        percent(f->samples[PGO_TEST], o->whole.samples[PGO_TEST]),
        f->similarity * 100,
        percent(f->common, f->either),
        percent(f->unique[PGO_BASE], f->samples[PGO_BASE]),
        percent(f->unique[PGO_TEST], f->samples[PGO_TEST]),
    };
    size_t excess = 0;
    for (size_t i = 0; i < PGO_COUNT(cells); i++)
        pgo_put_cell(out, &excess, widths[i], "%.2f%%", cells[i]);
    for (int side = 0; side < 2; side++)
        pgo_put_cell(out, &excess, 15, "%" PRIu64, f->samples[side]);
}

void pgo_put_sample_overlap(pgo_buffer *out, const pgo_sample_overlap *overlap, bool demangle)
{
    const uint64_t *samples = overlap->whole.samples;
    for (int side = 0; side < 2; side++)
        if (!samples[side])
            pgo_putf(out, "Sum of sample counts for profile %s is 0.\n", overlap->paths[side]);
    if (!samples[PGO_BASE] || !samples[PGO_TEST])
        return;
    put_program(out, overlap);
    if (overlap->rows.count)
        pgo_put(out, "Function-level details:\n"
                     "Base weight    Test weight    Similarity   Overlap   Base unique   "
                     "Test unique   Base samples   Test samples   Function name\n");
    for (size_t i = 0; i < overlap->rows.count; i++) {
        put_row(out, overlap, &overlap->rows.items[i].likeness);
        pgo_put_context(out, overlap->rows.items[i].context, demangle);
        pgo_put_char(out, '\n');
    }
}
