/* The source files that listings show, read when they are first needed. Any thread may ask. */
#ifndef PGO_COVERAGE_SHOW_SOURCE_H
#define PGO_COVERAGE_SHOW_SOURCE_H

#include "base/source.h"

#include <pthread.h>

typedef struct pgo_cov_source {
    const char *text;
    PGO_VEC(size_t) starts; /* of the lines, and then the end of the last with its line break */

    pgo_source file;
    unsigned users;
    char *fault; /* why it cannot be read; owned */
} pgo_cov_source;

static inline size_t pgo_cov_line_count(const pgo_cov_source *source)
{
    return source->starts.count - 1;
}

/* Without its LF or CRLF. `number` is from 1 to the count. */
static inline pgo_str pgo_cov_line_text(const pgo_cov_source *source, size_t number)
{
    const size_t *start = &source->starts.items[number - 1];
    pgo_str line = {source->text + start[0], start[1] - start[0]};
    if (line.data[line.size - 1] == '\n')
        line.size -= line.size > 1 && line.data[line.size - 2] == '\r' ? 2 : 1;
    return line;
}

/* One file by itself, into a source that is all zero. Unload it whatever this returns. */
bool pgo_cov_read_source(pgo_cov_source *source, const char *path, pgo_failure *err);
void pgo_cov_unload_source(pgo_cov_source *source);

typedef struct pgo_cov_sources {
    const pgo_str *paths; /* borrowed; each is followed by a NUL */
    pgo_cov_source *items;
    size_t count;
    pthread_mutex_t lock;
} pgo_cov_sources;

bool pgo_cov_sources_start(pgo_cov_sources *sources, const pgo_str *paths, size_t count,
                           pgo_failure *err);

/* The file stays in memory until each call is matched by a release. NULL if it cannot be read; that
 * sets its `fault`, and `err` only if memory ran out. */
const pgo_cov_source *pgo_cov_use_source(pgo_cov_sources *sources, uint32_t path, pgo_failure *err);
void pgo_cov_release_source(pgo_cov_sources *sources, uint32_t path);

void pgo_cov_sources_free(pgo_cov_sources *sources);

#endif
