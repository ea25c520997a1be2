/* Prints each line of code with its count, and the runs that reached it.
 *
 *     covering PROGRAM... PROFILE... */
#include <inttypes.h>
#include <pgokit/pgokit.h>
#include <stdio.h>

static void print_file(const pgo_coverage_report *report, const pgo_coverage_file *file)
{
    for (size_t i = 0; i < file->function_count; i++)
        printf("%s:%" PRIu32 ": function %s\n", file->path, file->functions[i].first_line,
               file->functions[i].name);
    for (size_t i = 0; i < file->line_count; i++) {
        const pgo_coverage_line *line = &file->lines[i];
        printf("%s:%" PRIu32 ": %" PRIu64, file->path, line->number, line->count);
        size_t position = 0;
        for (const char *run; (run = pgo_coverage_next_run(report, file, line->number, &position));)
            printf(" %s", run);
        printf("\n");
    }
}

int main(int argc, char **argv)
{
    pgo_error err = {0};
    const pgo_coverage_options options = {.size = sizeof options, .finds_runs = true};
    pgo_coverage_report *report =
        pgo_coverage_open((const char *const *)argv + 1, (size_t)argc - 1, &options, &err);
    if (!report) {
        fprintf(stderr, "covering: %s\n", err.message);
        return 1;
    }
    const pgo_coverage_file *file;
    for (size_t i = 0; (file = pgo_coverage_file_at(report, i)); i++)
        print_file(report, file);
    pgo_coverage_ratio lines = pgo_coverage_totals_of(report).lines;
    printf("%" PRIu64 " of %" PRIu64 " lines\n", lines.covered, lines.total);
    pgo_coverage_close(report);
    return 0;
}
