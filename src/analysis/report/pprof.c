/* A report in pprof's format. Row N of the sheet is function and location N + 1. */
#include "profile/pprof.h"
#include "analysis/report/sheet.h"

static void put_function(pgo_buffer *out, const pgo_sheet *sheet, const pgo_sheet_row *row)
{
    (void)sheet;
    uint64_t id = row->number + 1;
    pgo_pprof_put_function(
        out, id, (pgo_pprof_function){row->label, row->function->name, row->file, row->line});
    pgo_pprof_put_location(out, id, id, row->line);
}

static void put_samples(pgo_buffer *out, const pgo_sheet *sheet)
{
    const pgo_rollup_node *nodes = sheet->rollup.nodes.items;
    PGO_VEC(uint64_t) stack = {0};
    for (uint32_t leaf = 0; leaf < sheet->rollup.nodes.count; leaf++) {
        if (!nodes[leaf].self[PGO_CURRENT])
            continue;
        stack.count = 0;
        for (uint32_t id = leaf; id != PGO_ROLLUP_NONE; id = nodes[id].parent)
            (void)PGO_PUSH(&stack, out->err, sheet->row_of[nodes[id].function] + 1);
        pgo_pprof_put_sample(out, stack.items, stack.count, nodes[leaf].self[PGO_CURRENT]);
    }
    free(stack.items);
}

void pgo_put_pprof(pgo_buffer *out, const pgo_sheet *sheet)
{
    const char *binary = sheet->options->binary;
    pgo_pprof_heading heading = {sheet->rollup.views[PGO_CURRENT]->sample ? "samples" : "counts",
                                 binary ? binary : sheet->subject->label};
    pgo_buffer profile = {.err = out->err};
    pgo_pprof_put_heading(&profile, heading);
    pgo_put_rows(&profile, sheet, put_function);
    put_samples(&profile, sheet);
    pgo_pprof_compress(out, pgo_buffer_text(&profile), sheet->options->threads);
    pgo_buffer_free(&profile);
}
