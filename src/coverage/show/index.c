/* In an index by folders, a folder that holds only one file or one folder gets no page: its parent
 * names the whole way down. Folders come before files. */
#include "coverage/show/index.h"

#include "coverage/path.h"
#include "coverage/show/color.h"
#include "coverage/show/folder.h"
#include "coverage/show/index_html.h"
#include "coverage/show/markup.h"

typedef struct indexing {
    const pgo_cov_show_options *options;
    pgo_cov_table table;
    pgo_failure *err;
} indexing;

static bool write_file(const indexing *x, pgo_str page_path, pgo_str content)
{
    pgo_cov_page page;
    if (pgo_cov_page_open(&page, x->options->directory, page_path, x->err))
        pgo_put_block(&page.output.buffer, content.data, content.size);
    return pgo_cov_page_close(&page);
}

static bool write_top_page(const indexing *x, pgo_buffer *content)
{
    const char *name = x->options->is_html ? "index.html" : "index.txt";
    return write_file(x, pgo_str_of(name), pgo_buffer_text(content));
}

static void put_text_index(indexing *x, pgo_buffer *out, const pgo_cov_row *rows, size_t count,
                           pgo_str total_label)
{
    pgo_cov_put_file_table(out, &x->table, rows, count, total_label, !x->options->is_chosen);
    const char *color = x->options->has_colors ? PGO_CYAN : NULL;
    pgo_start_color(out, color);
    pgo_put(out, "\n" PGO_COV_STAMP);
    pgo_end_color(out, color);
}

static void write_flat_index(indexing *x, const pgo_cov_files *files)
{
    pgo_buffer content = {.err = x->err};
    pgo_cov_row *rows = pgo_cov_file_rows(files, x->err);
    if (rows && x->options->is_html)
        pgo_cov_put_flat_index(&content, x->options, files, rows);
    else if (rows)
        put_text_index(x, &content, rows, files->count, pgo_str_of("TOTAL"));
    write_top_page(x, &content);
    pgo_buffer_free(&content);
    free(rows);
}

/* The first component of `path`, and whether more follow. */
static bool split_first(pgo_str path, pgo_str *first)
{
    size_t size = 0;
    while (size < path.size && path.data[size] != '/' && path.data[size] != '\\')
        size++;
    *first = (pgo_str){path.data, size};
    return size < path.size;
}

/* By components, and at each level the folders first. So a folder's files lie together. */
static int in_tree_order(const void *a, const void *b)
{
    pgo_str x = ((const pgo_cov_row *)a)->name, y = ((const pgo_cov_row *)b)->name;
    for (pgo_str x_first, y_first;;) {
        bool x_goes_on = split_first(x, &x_first), y_goes_on = split_first(y, &y_first);
        if (x_goes_on != y_goes_on)
            return x_goes_on ? -1 : 1;
        int order = pgo_str_compare(x_first, y_first);
        if (order || !x_goes_on)
            return order;
        x = pgo_str_after(x, x_first.size + 1);
        y = pgo_str_after(y, y_first.size + 1);
    }
}

/* The size of the folders that two paths start with, up to the last separator. */
static size_t shared_folders(pgo_str a, pgo_str b)
{
    size_t shared = 0;
    for (pgo_str x, y; split_first(pgo_str_after(a, shared), &x) &&
                       split_first(pgo_str_after(b, shared), &y) && pgo_str_equal(x, y);)
        shared += x.size + 1;
    return shared;
}

static void write_folder_page(indexing *x, const pgo_cov_folder *folder, const pgo_cov_row *rows,
                              size_t count)
{
    pgo_buffer name = {.err = x->err}, page_path = {.err = x->err}, content = {.err = x->err};
    pgo_put_str(&name, folder->path);
    pgo_put(&name, "index");
    pgo_cov_put_page_path(&page_path, pgo_buffer_text(&name), x->options->is_html ? "html" : "txt");
    if (x->options->is_html)
        pgo_cov_put_folder_index(&content, x->options, folder,
                                 pgo_cov_folders_down(pgo_buffer_text(&page_path)), rows, count);
    else
        put_text_index(x, &content, rows, count, folder->path);
    write_file(x, pgo_buffer_text(&page_path), pgo_buffer_text(&content));
    if (!folder->parent && x->options->is_html) {
        content.size = 0;
        pgo_cov_put_redirection(&content, pgo_buffer_text(&page_path));
    }
    if (!folder->parent)
        write_top_page(x, &content);
    pgo_buffer_free(&name);
    pgo_buffer_free(&page_path);
    pgo_buffer_free(&content);
}

/* `files`, which are named by their whole paths and in tree order, are all that lie in one folder.
 * Writes its page and those below it, and returns its row for the parent's. */
static pgo_cov_row write_folder(indexing *x, const pgo_cov_folder *parent, const pgo_cov_row *files,
                                size_t count)
{
    pgo_cov_folder folder = {{files->name.data, shared_folders(files->name, files[count - 1].name)},
                             parent};
    pgo_cov_row own = {pgo_str_after(folder.path, parent ? parent->path.size : 0)};
    PGO_VEC(pgo_cov_row) rows = {0};
    for (size_t first = 0, end; first < count && pgo_ok(x->err); first = end) {
        end = first + 1;
        while (end < count && shared_folders(files[first].name, files[end].name) > folder.path.size)
            end++;
        pgo_cov_row row = {pgo_str_after(files[first].name, folder.path.size), files[first].totals};
        if (end > first + 1)
            row = write_folder(x, &folder, files + first, end - first);
        pgo_cov_add_totals(&own.totals, &row.totals);
        (void)PGO_PUSH(&rows, x->err, row);
    }
    write_folder_page(x, &folder, rows.items, rows.count);
    free(rows.items);
    return own;
}

static void write_folder_indexes(indexing *x, const pgo_cov_files *files)
{
    pgo_cov_row *rows = PGO_NEW(pgo_cov_row, files->count, x->err);
    if (!rows)
        return;
    for (size_t i = 0; i < files->count; i++)
        rows[i] = (pgo_cov_row){files->items[i]->path, files->items[i]->totals};
    write_folder(x, NULL, rows, pgo_sort_unique(rows, files->count, sizeof *rows, in_tree_order));
    free(rows);
}

bool pgo_cov_write_index(const pgo_cov_files *files, const pgo_cov_show_options *options,
                         pgo_failure *err)
{
    indexing x = {options, options->table, err};
    if (options->is_html) {
        write_file(&x, pgo_str_of("style.css"), pgo_str_of(pgo_cov_style_sheet));
        write_file(&x, pgo_str_of("control.js"), pgo_str_of(pgo_cov_script));
    }
    if (options->has_index_per_folder && files->count > 1)
        write_folder_indexes(&x, files);
    else
        write_flat_index(&x, files);
    if (!pgo_ok(err))
        err->heading = "could not create index file!";
    return pgo_ok(err);
}
