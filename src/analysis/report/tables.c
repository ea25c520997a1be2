/* The functions of a sheet as CSV and as JSON. Both have the same columns. */
#include "analysis/report/sheet.h"
#include "base/json.h"

/* A spreadsheet runs a cell that starts like a formula, quoted or not, unless ' comes first. */
static void put_text_cell(pgo_buffer *out, pgo_str text)
{
    pgo_put_char(out, '"');
    if (text.size && strchr("=+-@\t\r", text.data[0]))
        pgo_put_char(out, '\'');
    for (pgo_str before; text.size;) {
        bool has_quote = pgo_str_split(text, '"', &before, &text);
        pgo_put_str(out, before);
        pgo_put(out, has_quote ? "\"\"" : "");
    }
    pgo_put(out, "\",");
}

static void put_count_cell(pgo_buffer *out, uint64_t count, bool is_known)
{
    if (is_known)
        pgo_put_decimal(out, count);
    pgo_put_char(out, ',');
}

/* With nine decimals, and several times as fast as printf. */
static void put_share(pgo_buffer *out, double share)
{
    enum { SCALE = 1000000000 };
    uint64_t scaled = (uint64_t)(share * SCALE + 0.5);
    char *text = pgo_put_space(out, 11);
    for (size_t i = 11; text && i-- > 0; scaled /= i == 1 ? 1 : 10)
        text[i] = (char)(i == 1 ? '.' : '0' + scaled % 10);
}

static void put_side_cells(pgo_buffer *out, const pgo_rollup *rollup, const pgo_rollup_function *f,
                           int side)
{
    put_count_cell(out, f->self[side], f->is_in[side]);
    put_count_cell(out, f->total[side], f->is_in[side]);
    put_share(out, pgo_rollup_share(rollup, f->self, side));
}

static void put_csv_row(pgo_buffer *out, const pgo_sheet *sheet, const pgo_sheet_row *row)
{
    const pgo_rollup *rollup = &sheet->rollup;
    const pgo_rollup_function *f = row->function;
    put_text_cell(out, row->label);
    put_text_cell(out, f->name);
    put_text_cell(out, row->file);
    put_count_cell(out, row->line, row->line);
    put_count_cell(out, f->entry, f->is_in[PGO_CURRENT] && pgo_sheet_has_entries(sheet));
    put_count_cell(out, f->max, f->is_in[PGO_CURRENT]);
    put_side_cells(out, rollup, f, PGO_CURRENT);
    if (rollup->views[PGO_BASELINE]) {
        pgo_put_char(out, ',');
        put_side_cells(out, rollup, f, PGO_BASELINE);
    }
    pgo_put_char(out, '\n');
}

void pgo_put_csv(pgo_buffer *out, const pgo_sheet *sheet)
{
    pgo_put(out, "demangled,name,file,line,entry,max,self,total,share");
    if (sheet->rollup.views[PGO_BASELINE])
        pgo_put(out, ",baseline_self,baseline_total,baseline_share");
    pgo_put_char(out, '\n');
    pgo_put_rows(out, sheet, put_csv_row);
}

static void put_count_member(pgo_json *json, const char *key, uint64_t count, bool is_known)
{
    if (is_known)
        pgo_json_u64(json, key, count);
    else
        pgo_json_string(json, key, NULL);
}

static void put_side_members(pgo_json *json, const pgo_rollup *rollup, const pgo_rollup_function *f,
                             int side)
{
    static const char *const keys[PGO_SIDES][3] = {
        {"self", "total", "share"}, {"baseline_self", "baseline_total", "baseline_share"}};
    put_count_member(json, keys[side][0], f->self[side], f->is_in[side]);
    put_count_member(json, keys[side][1], f->total[side], f->is_in[side]);
    pgo_json_double(json, keys[side][2], pgo_rollup_share(rollup, f->self, side));
}

/* Rows are written apart, so each says where in the answer it stands. */
static void put_json_row(pgo_buffer *out, const pgo_sheet *sheet, const pgo_sheet_row *row)
{
    pgo_json *json = &(pgo_json){out, .depth = 2, .has_members = row->number > 0};
    const pgo_rollup *rollup = &sheet->rollup;
    const pgo_rollup_function *f = row->function;
    pgo_json_open(json, NULL, '{');
    pgo_json_str(json, "demangled", row->label);
    pgo_json_str(json, "name", f->name);
    if (row->file.size)
        pgo_json_str(json, "file", row->file);
    else
        pgo_json_string(json, "file", NULL);
    put_count_member(json, "line", row->line, row->line);
    put_count_member(json, "entry", f->entry,
                     f->is_in[PGO_CURRENT] && pgo_sheet_has_entries(sheet));
    put_count_member(json, "max", f->max, f->is_in[PGO_CURRENT]);
    for (int side = 0; side < PGO_SIDES && rollup->views[side]; side++)
        put_side_members(json, rollup, f, side);
    pgo_json_close(json, '}');
}

/* In version 1, the figures of samples came from the totals that a profile stores. */
static unsigned json_version(const pgo_rollup *rollup)
{
    for (int side = 0; side < PGO_SIDES && rollup->views[side]; side++)
        if (rollup->views[side]->sample)
            return 2;
    return 1;
}

void pgo_put_sheet_json(pgo_buffer *out, const pgo_sheet *sheet)
{
    const pgo_rollup *rollup = &sheet->rollup;
    pgo_json json = {.out = out};
    pgo_json_open(&json, NULL, '{');
    pgo_json_string(&json, "command", "report");
    pgo_json_u64(&json, "version", json_version(rollup));
    pgo_json_string(&json, "kind", pgo_subject_kind(sheet->subject));
    pgo_json_u64(&json, "total", rollup->total[PGO_CURRENT]);
    if (sheet->baseline) {
        pgo_json_string(&json, "baseline_kind", pgo_subject_kind(sheet->baseline));
        pgo_json_u64(&json, "baseline_total", rollup->total[PGO_BASELINE]);
    }
    pgo_json_u64(&json, "function_count", rollup->functions.count);
    pgo_json_open(&json, "functions", '[');
    pgo_put_rows(out, sheet, put_json_row);
    json.has_members = sheet->rows.count > 0;
    pgo_json_close(&json, ']');
    pgo_json_close(&json, '}');
}
