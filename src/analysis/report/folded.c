/* Folded stacks, as flamegraph.pl, inferno and speedscope read them: "main;parse;lex 120". With a
 * baseline its count comes first, which is the form of their differential graphs. */
#include "analysis/report/sheet.h"
#include "profile/static_names.h"

/* The format has no escapes, so what would end a frame or a line is replaced. */
static void put_plain(pgo_buffer *out, pgo_str text)
{
    char *plain = pgo_put_space(out, text.size);
    for (size_t i = 0; plain && i < text.size; i++) {
        char c = text.data[i];
        plain[i] = (char)(c == ';' ? ':' : (uint8_t)c < ' ' ? ' ' : c);
    }
}

/* Static functions keep their path, since viewers join frames of one name. A NUL follows. */
static void put_frame(pgo_buffer *out, const pgo_sheet *sheet, const pgo_sheet_row *row)
{
    (void)sheet;
    pgo_str path = pgo_split_static_name(row->function->name).path;
    put_plain(out, path);
    pgo_put(out, path.size ? ":" : "");
    put_plain(out, row->label);
    pgo_put_char(out, '\0');
}

static void put_stack(pgo_buffer *out, const pgo_sheet *sheet, const pgo_str *frames, uint32_t id)
{
    const pgo_rollup_node *node = &sheet->rollup.nodes.items[id];
    if (node->parent != PGO_ROLLUP_NONE) {
        put_stack(out, sheet, frames, node->parent);
        pgo_put_char(out, ';');
    }
    pgo_put_str(out, frames[sheet->row_of[node->function]]);
}

void pgo_put_folded(pgo_buffer *out, const pgo_sheet *sheet)
{
    const pgo_rollup *rollup = &sheet->rollup;
    pgo_buffer text = {.err = out->err};
    pgo_str *frames = PGO_NEW(pgo_str, sheet->rows.count, out->err);
    pgo_put_rows(&text, sheet, put_frame);
    for (size_t i = 0, at = 0; i < sheet->rows.count && pgo_ok(out->err);
         at += frames[i++].size + 1)
        frames[i] = pgo_str_of(text.data + at);
    for (uint32_t i = 0; i < rollup->nodes.count && pgo_ok(out->err); i++) {
        const uint64_t *self = rollup->nodes.items[i].self;
        if (!self[PGO_CURRENT] && !self[PGO_BASELINE])
            continue;
        put_stack(out, sheet, frames, i);
        for (int side = rollup->views[PGO_BASELINE] ? PGO_BASELINE : PGO_CURRENT; side >= 0;
             side--) {
            pgo_put_char(out, ' ');
            pgo_put_decimal(out, self[side]);
        }
        pgo_put_char(out, '\n');
    }
    pgo_buffer_free(&text);
    free(frames);
}
