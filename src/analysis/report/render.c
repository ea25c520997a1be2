#include "analysis/report/render.h"

#include "analysis/report/sheet.h"

bool pgo_put_rendering(pgo_buffer *out, const pgo_subject *subject, const pgo_subject *baseline,
                       const pgo_render_options *options)
{
    static void (*const writers[])(pgo_buffer *, const pgo_sheet *) = {
        [PGO_RENDER_HTML] = pgo_put_page,       [PGO_RENDER_PPROF] = pgo_put_pprof,
        [PGO_RENDER_FOLDED] = pgo_put_folded,   [PGO_RENDER_CSV] = pgo_put_csv,
        [PGO_RENDER_JSON] = pgo_put_sheet_json,
    };
    pgo_sheet sheet;
    if (pgo_sheet_build(&sheet, subject, baseline, options, out->err))
        writers[options->format](out, &sheet);
    pgo_sheet_free(&sheet);
    return pgo_ok(out->err);
}
