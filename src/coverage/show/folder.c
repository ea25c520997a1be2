#include "coverage/show/folder.h"

#include "base/alloc.h"
#include "coverage/path.h"

#include <errno.h>
#include <sys/stat.h>

static bool leads_out(pgo_str path, pgo_failure *err)
{
    pgo_buffer normal = {.err = err};
    pgo_put_normal_path(&normal, path);
    bool is_outside = pgo_str_starts(pgo_buffer_text(&normal), "../");
    pgo_buffer_free(&normal);
    return is_outside;
}

void pgo_cov_put_page_path(pgo_buffer *out, pgo_str path, const char *extension)
{
    size_t start = out->size;
    pgo_str folder, name;
    if (!pgo_str_split_last(path, '/', &folder, &name)) {
        name = path;
        folder.size = 0;
    }
    pgo_buffer normal = {.err = out->err};
    pgo_put_normal_path(&normal, folder);
    folder = pgo_buffer_text(&normal);
    folder = pgo_str_after(folder, pgo_str_starts(folder, "/"));
    pgo_putf(out, "coverage/%s%s%.*s.%s", folder.data, folder.size ? "/" : "", (int)name.size,
             name.data, extension);
    pgo_buffer_free(&normal);
    pgo_turn_backslashes(out, start);
    if (!pgo_ok(out->err) || !leads_out(pgo_str_after(pgo_buffer_text(out), start), out->err))
        return;
    for (char *up = out->data + start; (up = strstr(up, "/../"));)
        memset(up + 1, '_', 2);
}

size_t pgo_cov_folders_down(pgo_str page_path)
{
    size_t count = 0;
    for (size_t i = 0; i < page_path.size; i++)
        count += page_path.data[i] == '/';
    return count;
}

/* Makes the directories that end at a slash of `path`, which is changed meanwhile. */
static bool make_directories_of(char *path, pgo_failure *err)
{
    char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return true;
    *slash = '\0';
    int result = mkdir(path, 0777);
    if (result != 0 && errno == ENOENT && make_directories_of(path, err))
        result = mkdir(path, 0777);
    if (result != 0 && errno != EEXIST)
        pgo_failure_set_errno_in(err, path, "could not create output directory!");
    *slash = '/';
    return pgo_ok(err);
}

bool pgo_cov_make_directory(const char *path, pgo_failure *err)
{
    char *with_slash = pgo_format(err, "%s/", path);
    if (with_slash)
        make_directories_of(with_slash, err);
    free(with_slash);
    return pgo_ok(err);
}

bool pgo_cov_page_open(pgo_cov_page *page, const char *directory, pgo_str page_path,
                       pgo_failure *err)
{
    *page = (pgo_cov_page){{.buffer.err = err, .fd = -1}};
    page->path = pgo_format(err, "%s/%.*s", directory, (int)page_path.size, page_path.data);
    if (!page->path || !pgo_ok(err) || !make_directories_of(page->path, err))
        return false;
    return pgo_output_open(&page->output, page->path, err);
}

bool pgo_cov_page_close(pgo_cov_page *page)
{
    bool ok = pgo_output_close(&page->output);
    free(page->path);
    return ok;
}
