#include "coverage/show/source.h"

#include <sys/stat.h>

bool pgo_cov_sources_start(pgo_cov_sources *sources, const pgo_str *paths, size_t count,
                           pgo_failure *err)
{
    pgo_cov_source *items = PGO_NEW(pgo_cov_source, count, err);
    *sources = (pgo_cov_sources){paths, items, items ? count : 0, PTHREAD_MUTEX_INITIALIZER};
    return items != NULL;
}

/* As in llvm-cov, the text ends at a NUL. */
static bool find_lines(pgo_cov_source *source, pgo_str text, pgo_failure *err)
{
    source->text = text.data;
    text.size = strnlen(text.data, text.size);
    for (pgo_str line, rest = text; rest.size; pgo_str_split(rest, '\n', &line, &rest))
        if (!PGO_PUSH(&source->starts, err, (size_t)(rest.data - text.data)))
            return false;
    return PGO_PUSH(&source->starts, err, text.size);
}

void pgo_cov_unload_source(pgo_cov_source *source)
{
    pgo_source_free(&source->file);
    free(source->starts.items);
    *source = (pgo_cov_source){.fault = source->fault};
}

/* A program can name any path, and reading a device or a pipe might never end. */
bool pgo_cov_read_source(pgo_cov_source *source, const char *path, pgo_failure *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return pgo_fail_errno(err, "%s", "");
    if (!S_ISREG(status.st_mode) || strcmp(path, "-") == 0)
        return pgo_fail(err, PGO_INVALID, "it is not a regular file");
    if (!pgo_source_open(&source->file, path, err))
        return false;
    pgo_str text = pgo_source_head(&source->file, source->file.size, err);
    pgo_source_close(&source->file); /* which keeps the memory */
    return pgo_ok(err) && find_lines(source, text, err);
}

static void load(pgo_cov_source *source, const char *path, pgo_failure *err)
{
    pgo_failure failure = {0};
    if (pgo_cov_read_source(source, path, &failure))
        return;
    pgo_cov_unload_source(source);
    if (failure.status == PGO_NO_MEMORY)
        pgo_failure_take(err, &failure);
    else
        source->fault = pgo_format(err, "%s", pgo_describe(&failure).message);
}

const pgo_cov_source *pgo_cov_use_source(pgo_cov_sources *sources, uint32_t path, pgo_failure *err)
{
    pgo_cov_source *source = &sources->items[path];
    pthread_mutex_lock(&sources->lock);
    if (!source->text && !source->fault)
        load(source, sources->paths[path].data, err);
    bool is_loaded = source->text != NULL;
    source->users += is_loaded;
    pthread_mutex_unlock(&sources->lock);
    return is_loaded ? source : NULL;
}

void pgo_cov_release_source(pgo_cov_sources *sources, uint32_t path)
{
    pthread_mutex_lock(&sources->lock);
    if (--sources->items[path].users == 0)
        pgo_cov_unload_source(&sources->items[path]);
    pthread_mutex_unlock(&sources->lock);
}

void pgo_cov_sources_free(pgo_cov_sources *sources)
{
    for (size_t i = 0; i < sources->count; i++) {
        pgo_cov_unload_source(&sources->items[i]);
        free(sources->items[i].fault);
    }
    free(sources->items);
}
