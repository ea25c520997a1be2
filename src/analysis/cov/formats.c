#include "analysis/cov/formats.h"

const pgo_cov_format pgo_cov_formats[] = {
    {pgo_put_cov_table, .tells_all = true},
    {pgo_put_cov_text, .endings = {"txt"}},
    {pgo_put_cov_page, .needs_names = true, .needs_runs = true, .endings = {"html", "htm"}},
    {pgo_put_cov_lcov, .needs_names = true, .endings = {"lcov", "info"}},
    {pgo_put_cov_json, .needs_names = true, .endings = {"json"}},
    {pgo_put_cov_cobertura, .needs_names = true, .endings = {"xml"}},
    {pgo_put_cov_markdown, .tells_all = true, .endings = {"md"}},
    {pgo_put_cov_github},
    {pgo_put_cov_runs, .needs_runs = true},
    {pgo_put_cov_unique, .needs_runs = true},
};

int pgo_cov_format_of_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (int i = 0; dot && i < (int)PGO_COUNT(pgo_cov_formats); i++)
        for (const char *const *ending = pgo_cov_formats[i].endings; *ending; ending++)
            if (strcmp(dot + 1, *ending) == 0)
                return i;
    return -1;
}
