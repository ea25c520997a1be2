/* Cobertura's XML, by version 04 of its DTD. A directory is a package and a file is a class.
 *
 * GitLab joins a file's name to the root of the repository, and takes at most 10 MiB, so nothing is
 * indented and a method has only its first line. Codecov reads branches from `condition-coverage`,
 * and wants a recent time. Jenkins fails on a name that comes twice, and reads hits as 32 bits with
 * a sign. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"

static double rate_of(pgo_cov_ratio ratio)
{
    return ratio.total ? pgo_share(ratio.covered, ratio.total) : 1;
}

static void put_rates(pgo_buffer *out, const pgo_cov_totals *totals)
{
    pgo_putf(out, " line-rate=\"%.6f\" branch-rate=\"%.6f\" complexity=\"0\"",
             rate_of(totals->of[PGO_COV_LINES]), rate_of(totals->of[PGO_COV_BRANCHES]));
}

static void put_attribute(pgo_buffer *out, const char *name, pgo_str value)
{
    pgo_putf(out, " %s=\"", name);
    pgo_put_xml_text(out, value);
    pgo_put_char(out, '"');
}

static void put_line(pgo_buffer *out, uint32_t number, uint64_t hits, pgo_cov_ratio sides)
{
    pgo_putf(out, "<line number=\"%" PRIu32 "\" hits=\"%" PRIu64 "\"", number,
             pgo_min(hits, INT32_MAX));
    if (sides.total)
        pgo_putf(out,
                 " branch=\"true\" condition-coverage=\"%" PRIu64 "%% (%" PRIu64 "/%" PRIu64 ")\"",
                 100 * sides.covered / sides.total, sides.covered, sides.total);
    pgo_put(out, "/>\n");
}

static void put_class(pgo_buffer *out, const pgo_result_file *file)
{
    const pgo_result_items *items = &file->listed;
    pgo_put(out, "<class");
    put_attribute(out, "name", file->path);
    put_attribute(out, "filename", file->path);
    put_rates(out, &items->totals);
    pgo_put(out, ">\n<methods>\n");
    for (size_t i = 0; i < items->function_count; i++) {
        const pgo_result_function *function = &items->functions[i];
        pgo_put(out, "<method");
        put_attribute(out, "name", function->name);
        pgo_putf(out, " signature=\"\" line-rate=\"%d\" branch-rate=\"1\" complexity=\"0\"><lines>",
                 function->count != 0);
        put_line(out, function->first_line, function->count, (pgo_cov_ratio){0});
        pgo_put(out, "</lines></method>\n");
    }
    pgo_put(out, "</methods>\n<lines>\n");
    for (size_t i = 0, next_branch = 0; i < items->line_count; i++) {
        const pgo_result_line *line = &items->lines[i];
        put_line(out, line->number, line->count,
                 pgo_branches_in(items, line->number, &next_branch).sides);
    }
    pgo_put(out, "</lines>\n</class>\n");
}

static pgo_str directory_of(const pgo_result_file *file)
{
    pgo_str directory, name;
    if (!pgo_str_split_last(file->path, '/', &directory, &name))
        return pgo_str_of(".");
    return directory.size ? directory : pgo_str_of("/");
}

static int by_directory(const void *a, const void *b)
{
    const pgo_result_file *x = *(const pgo_result_file *const *)a;
    const pgo_result_file *y = *(const pgo_result_file *const *)b;
    int order = pgo_str_compare(directory_of(x), directory_of(y));
    return order ? order : pgo_str_compare(x->path, y->path);
}

static void put_packages(pgo_buffer *out, const pgo_cov_result *result)
{
    PGO_VEC(const pgo_result_file *) files = {0};
    for (size_t i = 0; i < result->file_count; i++)
        if (pgo_result_is_listed(&result->files[i]))
            (void)PGO_PUSH(&files, out->err, &result->files[i]);
    pgo_sort(files.items, files.count, sizeof(void *), by_directory);
    for (size_t first = 0, end = 0; first < files.count; first = end) {
        pgo_str directory = directory_of(files.items[first]);
        pgo_cov_totals totals = {0};
        while (end < files.count && pgo_str_equal(directory_of(files.items[end]), directory))
            pgo_cov_add_totals(&totals, &files.items[end++]->listed.totals);
        pgo_put(out, "<package");
        put_attribute(out, "name", directory);
        put_rates(out, &totals);
        pgo_put(out, ">\n<classes>\n");
        for (size_t i = first; i < end; i++)
            put_class(out, files.items[i]);
        pgo_put(out, "</classes>\n</package>\n");
    }
    free(files.items);
}

void pgo_put_cov_cobertura(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    pgo_cov_ratio lines = result->totals.of[PGO_COV_LINES];
    pgo_cov_ratio branches = result->totals.of[PGO_COV_BRANCHES];
    pgo_put(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage");
    put_rates(out, &result->totals);
    pgo_putf(out,
             " lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64
             "\" branches-covered=\"%" PRIu64 "\" branches-valid=\"%" PRIu64
             "\" version=\"pgokit " PGOKIT_VERSION "\" timestamp=\"%" PRIu64
             "\">\n<sources><source>",
             lines.covered, lines.total, branches.covered, branches.total, answer->time);
    pgo_put_xml_text(out, result->root);
    pgo_put(out, "</source></sources>\n<packages>\n");
    put_packages(out, result);
    pgo_put(out, "</packages>\n</coverage>\n");
}
