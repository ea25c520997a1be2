#include "coverage/show/index_html.h"

#include "coverage/path.h"
#include "coverage/show/folder.h"
#include "coverage/show/markup.h"

static const struct {
    pgo_cov_unit unit;
    const char *title;
} columns[] = {
    {PGO_COV_FUNCTIONS, "Function Coverage"}, {PGO_COV_INSTANCES, "Instantiation Coverage"},
    {PGO_COV_LINES, "Line Coverage"},         {PGO_COV_REGIONS, "Region Coverage"},
    {PGO_COV_BRANCHES, "Branch Coverage"},    {PGO_COV_CONDITIONS, "MC/DC"},
};

typedef struct index_page {
    pgo_buffer *out;
    const pgo_cov_show_options *options;
    const pgo_cov_row *rows;
    size_t count;
    const pgo_cov_files *files; /* NULL in the index of a folder */
} index_page;

static void put_link(pgo_buffer *out, const pgo_cov_show_options *options, pgo_str target,
                     pgo_str text)
{
    pgo_str first, rest;
    pgo_str_split(target, '/', &first, &rest);
    bool looks_like_scheme = pgo_str_contains(first, pgo_str_of(":"));
    pgo_put(out, looks_like_scheme ? "<a href='./" : "<a href='");
    pgo_cov_put_escaped(out, target, options->tab_size);
    pgo_put(out, "'>");
    pgo_cov_put_escaped(out, text, options->tab_size);
    pgo_put(out, "</a>");
}

static void put_row_link(const index_page *page, size_t row)
{
    pgo_buffer target = {.err = page->out->err}, text = {.err = page->out->err};
    pgo_str name = page->rows[row].name;
    if (page->files) {
        pgo_put_normal_path(&text, pgo_str_after(name, pgo_str_starts(name, "/")));
        pgo_turn_backslashes(&text, 0);
        pgo_cov_put_page_path(&target, page->files->items[row]->path, "html");
    } else {
        pgo_put_portable_path(&text, name);
        pgo_put(&text, pgo_ends_in_separator(name) ? "/" : "");
        pgo_put_str(&target, pgo_buffer_text(&text));
        pgo_put(&target, pgo_ends_in_separator(name) ? "index.html" : ".html");
    }
    put_link(page->out, page->options, pgo_buffer_text(&target), pgo_buffer_text(&text));
    pgo_buffer_free(&target);
    pgo_buffer_free(&text);
}

static const char *color_of(const pgo_cov_show_options *options, float percent)
{
    if (percent >= options->high_mark)
        return "green";
    return percent < options->low_mark ? "red" : "yellow";
}

static void end_row(const index_page *page, const pgo_cov_totals *totals)
{
    pgo_put(page->out, "</pre></td>");
    for (size_t i = 0; i < PGO_COUNT(columns); i++) {
        if (!page->options->table.shows[columns[i].unit])
            continue;
        pgo_cov_ratio ratio = totals->of[columns[i].unit];
        float percent = (float)pgo_cov_percent(ratio);
        if (ratio.total)
            pgo_putf(page->out, "<td class='column-entry-%s'><pre>%7.2f%% ",
                     color_of(page->options, percent), percent);
        else
            pgo_put(page->out, "<td class='column-entry-gray'><pre>- ");
        pgo_putf(page->out, "(%" PRIu64 "/%" PRIu64 ")</pre></td>", ratio.covered, ratio.total);
    }
    pgo_put(page->out, "</tr>");
}

/* Returns whether any row is empty, and so left out. */
static bool put_table(const index_page *page)
{
    pgo_buffer *out = page->out;
    pgo_put(out, PGO_COV_TABLE_START "<tr><td class='column-entry-bold'>Filename</td>");
    for (size_t i = 0; i < PGO_COUNT(columns); i++)
        if (page->options->table.shows[columns[i].unit])
            pgo_putf(out, "<td class='column-entry-bold'>%s</td>", columns[i].title);
    pgo_put(out, "</tr>");
    pgo_cov_totals sum = {0};
    bool has_empty = false;
    for (size_t i = 0; i < page->count; i++) {
        if (pgo_cov_row_is_empty(&page->rows[i])) {
            has_empty = true;
            continue;
        }
        pgo_cov_add_totals(&sum, &page->rows[i].totals);
        pgo_put(out, "<tr class='light-row'><td><pre>");
        put_row_link(page, i);
        end_row(page, &page->rows[i].totals);
    }
    pgo_putf(out, "<tr class='light-row%s'><td><pre>Totals", page->files ? "-bold" : "");
    end_row(page, &sum);
    pgo_put(out, PGO_COV_TABLE_END);
    return has_empty;
}

static void put_empty_files(const index_page *page)
{
    pgo_put(page->out, "<p>Files which contain no functions. (These files contain code pulled into "
                       "other files by the preprocessor.)\n</p>" PGO_COV_TABLE_START);
    for (size_t i = 0; i < page->count; i++) {
        if (!pgo_cov_row_is_empty(&page->rows[i]))
            continue;
        pgo_put(page->out, "<tr class='light-row'><td><pre>");
        put_row_link(page, i);
        pgo_put(page->out, "</pre></td></tr>\n");
    }
    pgo_put(page->out, PGO_COV_TABLE_END);
}

static void put_page(const index_page *page, size_t folders_down, pgo_str subject)
{
    pgo_cov_put_head(page->out, folders_down);
    pgo_cov_put_headings(page->out, page->options, subject);
    pgo_put(page->out, "<p>Click <a href='http://clang.llvm.org/docs/SourceBasedCodeCoverage.html"
                       "#interpreting-reports'>here</a> for information about interpreting this "
                       "report.</p>");
    bool lists_empty = !page->files || !page->options->is_chosen;
    if (put_table(page) && lists_empty)
        put_empty_files(page);
    pgo_put(page->out, "<h5>" PGO_COV_STAMP "</h5>" PGO_COV_PAGE_END);
}

void pgo_cov_put_flat_index(pgo_buffer *out, const pgo_cov_show_options *options,
                            const pgo_cov_files *files, const pgo_cov_row *rows)
{
    put_page(&(index_page){out, options, rows, files->count, files}, 0, pgo_str_of(""));
}

/* What a folder's path adds to its parent's. */
static void put_step(pgo_buffer *out, const pgo_cov_folder *folder)
{
    if (folder->path.size == 0)
        pgo_put_char(out, '.');
    pgo_put_portable_path(
        out, pgo_str_after(folder->path, folder->parent ? folder->parent->path.size : 0));
}

/* A link to each folder from the top down to `folder`, which is `levels_up` above the page. */
static void put_trail(pgo_buffer *out, const pgo_cov_show_options *options,
                      const pgo_cov_folder *folder, size_t levels_up)
{
    pgo_buffer step = {.err = out->err}, target = {.err = out->err};
    put_step(&step, folder);
    if (folder->parent)
        put_trail(out, options, folder->parent,
                  levels_up + pgo_cov_folders_down(pgo_buffer_text(&step)) + 1);
    for (size_t i = 0; i < levels_up; i++)
        pgo_put(&target, "../");
    pgo_put(&target, levels_up ? "index.html" : "./index.html");
    put_link(out, options, pgo_buffer_text(&target), pgo_buffer_text(&step));
    pgo_put_char(out, '/');
    pgo_buffer_free(&step);
    pgo_buffer_free(&target);
}

void pgo_cov_put_folder_index(pgo_buffer *out, const pgo_cov_show_options *options,
                              const pgo_cov_folder *folder, size_t folders_down,
                              const pgo_cov_row *rows, size_t count)
{
    pgo_buffer subject = {.err = out->err};
    pgo_put(&subject, " (");
    put_trail(&subject, options, folder, 0);
    pgo_put(&subject, ")");
    put_page(&(index_page){out, options, rows, count}, folders_down, pgo_buffer_text(&subject));
    pgo_buffer_free(&subject);
}

void pgo_cov_put_redirection(pgo_buffer *out, pgo_str page_path)
{
    pgo_put(out, "<!DOCTYPE html>\n  <html>\n    <head>\n"
                 "      <meta http-equiv=\"Refresh\" content=\"0; url='");
    pgo_cov_put_escaped(out, page_path, 1);
    pgo_put(out, "'\" />\n    </head>\n    <body></body>\n  </html>\n  ");
}
