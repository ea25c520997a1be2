#include "coverage/path.h"

/* A path that is being written at the end of a buffer. */
typedef struct normal_path {
    pgo_buffer *out;
    size_t root_end;  /* after the leading slash, if there is one */
    size_t fixed_end; /* after the leading "..", which no later one removes */
    bool is_absolute, has_backslashes;
} normal_path;

static bool is_separator(const normal_path *p, char c)
{
    return c == '/' || (c == '\\' && p->has_backslashes);
}

static normal_path start_path(pgo_buffer *out, pgo_str first, bool has_backslashes)
{
    normal_path p = {.out = out, .has_backslashes = has_backslashes};
    p.is_absolute = first.size && is_separator(&p, first.data[0]);
    if (p.is_absolute)
        pgo_put_char(out, '/');
    p.root_end = p.fixed_end = out->size;
    return p;
}

static void add_component(normal_path *p, pgo_str name)
{
    pgo_buffer *out = p->out;
    bool is_parent = pgo_str_is(name, "..");
    if (name.size == 0 || pgo_str_is(name, "."))
        return;
    if (is_parent && out->size > p->fixed_end) {
        do
            out->size--;
        while (out->size > p->fixed_end && out->data[out->size] != '/');
        return;
    }
    if (is_parent && p->is_absolute)
        return;
    if (out->size > p->root_end)
        pgo_put_char(out, '/');
    pgo_put_str(out, name);
    if (is_parent)
        p->fixed_end = out->size;
}

static void add_components(normal_path *p, pgo_str path)
{
    for (size_t start = 0, end = 0; start < path.size; start = ++end) {
        while (end < path.size && !is_separator(p, path.data[end]))
            end++;
        add_component(p, (pgo_str){path.data + start, end - start});
    }
}

void pgo_put_normal_path_under(pgo_buffer *out, pgo_str directory, pgo_str path)
{
    normal_path p = start_path(out, directory.size ? directory : path, false);
    add_components(&p, directory);
    add_components(&p, path);
}

void pgo_put_normal_path(pgo_buffer *out, pgo_str path)
{
    pgo_put_normal_path_under(out, (pgo_str){0}, path);
}

void pgo_put_portable_path(pgo_buffer *out, pgo_str path)
{
    normal_path p = start_path(out, path, true);
    add_components(&p, path);
}

void pgo_turn_backslashes(pgo_buffer *out, size_t start)
{
    for (size_t i = start; i < out->size; i++)
        if (out->data[i] == '\\')
            out->data[i] = '/';
}

size_t pgo_shared_components(pgo_str a, pgo_str b)
{
    if (pgo_str_equal(a, b))
        return a.size;
    size_t shared = 0;
    for (size_t i = 0; i < pgo_min(a.size, b.size) && a.data[i] == b.data[i]; i++)
        if (a.data[i] == '/')
            shared = i + 1;
    return shared;
}
