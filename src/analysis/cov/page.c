/* One page of HTML that needs no other file: the table, and the source with its counts. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"
#include "base/lines.h"
#include "base/parts.h"
#include "coverage/show/source.h"

static const char head[] =
    "<!doctype html>\n<html lang=en><meta charset=utf-8><title>Coverage</title>\n"
    "<meta name=viewport content='width=device-width'>\n"
    "<style>:root{color-scheme:light dark}body{font-family:sans-serif}td,th{padding:0 1em;"
    "text-align:right}:is(td,th):first-child{text-align:left}mark{background:#f444;color:inherit}"
    "</style>\n<h1>Coverage</h1>\n";

static void put_cells(pgo_buffer *out, const pgo_cov_totals *totals)
{
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
        pgo_cov_ratio ratio = totals->of[pgo_cov_shown_units[i].unit];
        pgo_putf(out, "<td>%s (%" PRIu64 "/%" PRIu64 ")", pgo_cov_share(ratio).text, ratio.covered,
                 ratio.total);
    }
    pgo_put_char(out, '\n');
}

static void put_table(pgo_buffer *out, const pgo_cov_result *result)
{
    pgo_put(out, "<table><tr><th>File");
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++)
        pgo_putf(out, "<th>%s", pgo_cov_shown_units[i].title);
    for (size_t i = 0; i < result->file_count; i++) {
        if (!pgo_result_is_listed(&result->files[i]))
            continue;
        pgo_putf(out, "<tr><td><a href=#f%zu>", i);
        pgo_put_xml_text(out, result->files[i].path);
        pgo_put(out, "</a>");
        put_cells(out, &result->files[i].listed.totals);
    }
    pgo_put(out, "<tr><th>Total");
    put_cells(out, &result->totals);
    pgo_put(out, "</table>\n");
}

static void put_file(void *context, size_t index, pgo_buffer *out)
{
    const pgo_result_file *file = &((const pgo_cov_result *)context)->files[index];
    if (!pgo_result_is_listed(file))
        return;
    pgo_putf(out, "<h2 id=f%zu>", index);
    pgo_put_xml_text(out, file->path);
    pgo_put(out, "</h2>\n<pre>");
    pgo_cov_source source = {0};
    bool is_read = pgo_cov_read_source(&source, file->local_path, &(pgo_failure){0});
    for (uint32_t number = 1; is_read && number <= pgo_cov_line_count(&source); number++) {
        const pgo_result_line *line = pgo_result_line_from(&file->listed, number);
        bool has_count =
            line < file->listed.lines + file->listed.line_count && line->number == number;
        bool is_missed = has_count && line->count == 0;
        if (has_count)
            pgo_putf(out, "%s%6" PRIu32 " %10" PRIu64 "  ", is_missed ? "<mark>" : "", number,
                     line->count);
        else
            pgo_putf(out, "%6" PRIu32 "%13s", number, "");
        pgo_put_xml_text(out, pgo_skip_bom(pgo_cov_line_text(&source, number)));
        pgo_put(out, is_missed ? "</mark>\n" : "\n");
    }
    pgo_put(out, is_read ? "</pre>\n" : "The source could not be read.</pre>\n");
    pgo_cov_unload_source(&source);
}

void pgo_put_cov_page(pgo_buffer *out, const pgo_cov_answer *answer)
{
    pgo_put(out, head);
    put_table(out, answer->result);
    pgo_put_parts(out, answer->threads, answer->result->file_count, put_file,
                  (void *)answer->result);
}
