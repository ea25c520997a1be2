/* libdebuginfod brings curl and TLS with it, which would cost every start of the program many
 * milliseconds, so it is loaded only when it is asked for. */
#include "binary/locate.h"

#include "base/alloc.h"
#include "base/buffer.h"

#include <dlfcn.h>
#include <unistd.h>

static const char library_name[] = "libdebuginfod.so.1";

typedef struct client_library {
    void *(*begin)(void);
    int (*find)(void *client, const unsigned char *id, int id_size, char **path);
    void (*end)(void *client);
} client_library;

static bool load_library(client_library *library, pgo_failure *err)
{
    /* Its dependencies register handlers that must outlive it. */
    void *handle = dlopen(library_name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (handle) {
        *(void **)&library->begin = dlsym(handle, "debuginfod_begin");
        *(void **)&library->find = dlsym(handle, "debuginfod_find_debuginfo");
        *(void **)&library->end = dlsym(handle, "debuginfod_end");
    }
    if (handle && library->begin && library->find && library->end)
        return true;
    return pgo_fail(err, PGO_SYSTEM,
                    "cannot load %s; install elfutils' debuginfod client (libdebuginfod1)",
                    library_name);
}

static char *ask_servers(const char *id, pgo_failure *err)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers) {
        pgo_failure_set(err, PGO_INCOMPATIBLE, "DEBUGINFOD_URLS names no server");
        return NULL;
    }
    client_library library;
    if (!load_library(&library, err))
        return NULL;
    void *client = library.begin();
    if (!client) {
        pgo_failure_set(err, PGO_SYSTEM, "cannot start the debuginfod client");
        return NULL;
    }
    char *path = NULL;
    int fd = library.find(client, (const unsigned char *)id, 0, &path); /* size 0: hexadecimal */
    library.end(client);
    if (fd < 0) {
        pgo_failure_set(err, PGO_INCOMPATIBLE, "no server in DEBUGINFOD_URLS gave it (%s)",
                        strerror(-fd));
        return NULL;
    }
    close(fd);
    return path;
}

static char *search_directories(const pgo_build_id_search *search, const char *id, pgo_failure *err)
{
    static const char *const system_directory = "/usr/lib/debug";
    const char *const *directories =
        search->directory_count ? search->directories : &system_directory;
    size_t count = pgo_max(search->directory_count, 1);
    for (size_t i = 0; i < count; i++) {
        char *path = pgo_format(err, "%s/.build-id/%.2s/%s.debug", directories[i], id, id + 2);
        if (!path || access(path, F_OK) == 0)
            return path;
        if (i + 1 == count && !search->uses_debuginfod)
            pgo_failure_set(err, PGO_INCOMPATIBLE, "copy the unstripped program to %s", path);
        free(path);
    }
    return NULL;
}

char *pgo_locate_by_build_id(const pgo_build_id_search *search, pgo_str build_id, pgo_failure *err)
{
    pgo_buffer text = {.err = err};
    pgo_put_hex_bytes(&text, build_id);
    const char *id = pgo_buffer_text(&text).data;
    char *path = NULL;
    if (pgo_ok(err)) {
        path = search_directories(search, id, err);
        if (!path && pgo_ok(err))
            path = ask_servers(id, err);
        pgo_failure_at(err, "Missing build ID: %s", id);
    }
    pgo_buffer_free(&text);
    return path;
}
