#include "analysis/report/render.h"

#include "analysis/report/sheet.h"
#include "binary/binary.h"

/* Lines from another build would look right, and be wrong. */
static bool check_build(const pgo_subject *subject, const char *path, pgo_failure *err)
{
    if (!path || !subject->sample)
        return true;
    pgo_binary *binary = pgo_binary_open(path, PGO_BINARY_MAPPED, err);
    if (binary)
        pgo_provenance_check_binary(&subject->sample->provenance, binary, err);
    pgo_binary_close(binary);
    return pgo_ok(err);
}

bool pgo_put_rendering(pgo_buffer *out, const pgo_subject *subject, const pgo_subject *baseline,
                       const pgo_render_options *options)
{
    static void (*const writers[])(pgo_buffer *, const pgo_sheet *) = {
        [PGO_RENDER_HTML] = pgo_put_page,       [PGO_RENDER_PPROF] = pgo_put_pprof,
        [PGO_RENDER_FOLDED] = pgo_put_folded,   [PGO_RENDER_CSV] = pgo_put_csv,
        [PGO_RENDER_JSON] = pgo_put_sheet_json,
    };
    if (!check_build(subject, options->binary, out->err))
        return false;
    pgo_sheet sheet;
    if (pgo_sheet_build(&sheet, subject, baseline, options, out->err))
        writers[options->format](out, &sheet);
    pgo_sheet_free(&sheet);
    return pgo_ok(out->err);
}
