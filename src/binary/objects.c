#include "binary/objects.h"

#include "binary/architecture.h"
#include "binary/containers/archive.h"
#include "binary/containers/table.h"

/* Linux allows a process 65,530 mappings, so later files of a thin archive are read instead. */
enum { MAX_MAPPED_FILES = 8192 };

typedef struct lister {
    pgo_objects *objects;
    const pgo_objects_options *options;
    const char *architecture; /* NULL for any */
    size_t visited;
    pgo_failure *err;
} lister;

/* A whole file, or a member or slice of one. */
typedef struct part {
    const char *label; /* for messages */
    pgo_str bytes;
    pgo_binary_file *source;
    unsigned depth; /* the number of archives and universal files around it */
} part;

static bool add_part(lister *l, part p);

static pgo_binary_file *open_file(lister *l, const char *path)
{
    pgo_objects *objects = l->objects;
    pgo_binary_access access = l->options->access;
    if (objects->files.count >= MAX_MAPPED_FILES)
        access = PGO_BINARY_COPIED;
    pgo_binary_file *file = pgo_binary_file_open(path, access, l->err);
    if (file && PGO_PUSH(&objects->files, l->err, file))
        return file;
    pgo_binary_file_close(file);
    return NULL;
}

static bool check_architecture(const lister *l, const pgo_binary *binary)
{
    if (!l->architecture || pgo_binary_is_for(binary, l->architecture))
        return true;
    pgo_failure_set_as(l->err, PGO_INCOMPATIBLE, "No object file for requested architecture",
                       "it is for %s, not %s",
                       binary->architecture ? binary->architecture : "another architecture",
                       l->architecture);
    pgo_failure_advise(l->err, "leave out -arch, which only a universal file needs");
    return false;
}

static bool add_binary(lister *l, const pgo_container *container, part p)
{
    pgo_binary unread = {.path = p.label, .file = p.bytes, .source = p.source};
    if (!PGO_PUSH(l->objects, l->err, unread))
        return false;
    pgo_binary *binary = &l->objects->items[l->objects->count - 1];
    if (pgo_container_read(container, binary, l->err))
        check_architecture(l, binary);
    return pgo_binary_blame(binary, l->err);
}

static bool add_slices(lister *l, const pgo_members *slices, part p)
{
    bool takes_all = !l->architecture && l->options->takes_all_slices;
    for (size_t i = 0; i < slices->count; i++) {
        const pgo_member *slice = &slices->items[i];
        bool is_wanted = l->architecture && pgo_str_is(slice->name, l->architecture);
        if (!is_wanted && !takes_all)
            continue;
        if (!add_part(l, (part){p.label, slice->bytes, p.source, p.depth + 1}))
            return false;
        if (is_wanted)
            return true;
    }
    if (takes_all)
        return true;
    pgo_failure_start(l->err, p.label, PGO_INCOMPATIBLE,
                      "`-arch` specifier is invalid or missing for universal binary", "it holds ");
    pgo_failure_append_members(l->err, slices);
    pgo_failure_advise(l->err, "choose one with -arch");
    return false;
}

/* Merely opening a device or a pipe can have effects, and the user did not name this one. */
static pgo_binary_file *open_regular_file(lister *l, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        return open_file(l, path);
    pgo_failure_set_in(l->err, path, PGO_UNRECOGNIZED, "it is no regular file");
    return NULL;
}

/* The file that a thin archive names, which counts from the archive's directory. */
static pgo_binary_file *open_external(lister *l, const char *archive, pgo_str name)
{
    const char *slash = strrchr(archive, '/');
    int directory_size = 0;
    if (slash && !pgo_str_starts(name, "/"))
        directory_size = (int)(slash + 1 - archive);
    char *path = pgo_format(l->err, "%.*s%.*s", directory_size, archive, (int)name.size, name.data);
    if (!path)
        return NULL;
    /* The members that come from one ordinary archive follow each other. */
    pgo_binary_file *file = l->objects->files.items[l->objects->files.count - 1];
    if (strcmp(file->path, path) != 0)
        file = open_regular_file(l, path);
    free(path);
    if (!file) {
        pgo_failure_advise(l->err, "a thin archive holds only the paths of its members, so keep "
                                   "them with it");
        pgo_failure_in(l->err, archive);
    }
    return file;
}

static const char *label_of(lister *l, const char *archive, pgo_str member)
{
    char *text = pgo_format(l->err, "%s(%.*s)", archive, PGO_STR_ARG(member));
    if (!text)
        return NULL;
    const char *label = pgo_arena_copy(&l->objects->arena, pgo_str_of(text), l->err).data;
    free(text);
    return label;
}

/* One that is damaged past recognition must fail, or its functions would be lost unnoticed. */
static bool is_meant_as_binary(pgo_member member)
{
    if (pgo_container_of(member.bytes) || pgo_is_bitcode(member.bytes))
        return true;
    pgo_str stem, extension;
    pgo_str_split_last(member.name, '.', &stem, &extension);
    return pgo_str_is(extension, "o") || pgo_str_is(extension, "obj");
}

static bool add_member(lister *l, pgo_member member, part archive)
{
    pgo_binary_file *source = archive.source;
    if (member.is_external) {
        source = open_external(l, archive.source->path, member.name);
        if (!source)
            return false;
        member.bytes = source->bytes;
        if (member.nested_at)
            member = pgo_archive_member_at(source->bytes, member.nested_at, l->err);
        if (!pgo_binary_blame_path(source->path, l->err))
            return false;
    }
    if (!is_meant_as_binary(member))
        return true;
    const char *label = label_of(l, archive.label, member.name);
    if (!label)
        return false;
    return add_part(l, (part){label, member.bytes, source, archive.depth + 1});
}

static bool check_limits(const lister *l, part p)
{
    if (p.depth > PGO_MAX_ARCHIVE_DEPTH)
        return pgo_fail_in(l->err, p.source->path, PGO_UNSUPPORTED,
                           "archives are nested more than %d deep, or one holds itself; give the "
                           "inner one",
                           PGO_MAX_ARCHIVE_DEPTH);
    if (l->visited > PGO_MAX_OBJECTS)
        return pgo_fail_in(l->err, l->objects->files.items[0]->path, PGO_UNSUPPORTED,
                           "it has more than %d members; split it, or give the linked program",
                           PGO_MAX_OBJECTS);
    return true;
}

static bool add_part(lister *l, part p)
{
    if (!check_limits(l, p))
        return false;
    const pgo_container *container = pgo_container_of(p.bytes);
    if (!container) {
        pgo_container_fail_unrecognized(p.bytes, l->err);
        return pgo_binary_blame_path(p.label, l->err);
    }
    if (!container->list)
        return add_binary(l, container, p);

    pgo_members members = {0};
    container->list(p.bytes, &members, l->err);
    l->visited += members.count;
    if (pgo_binary_blame_path(p.label, l->err) && check_limits(l, p)) {
        if (container->has_slices)
            add_slices(l, &members, p);
        else
            for (size_t i = 0; i < members.count && pgo_ok(l->err); i++)
                add_member(l, members.items[i], p);
    }
    free(members.items);
    return pgo_ok(l->err);
}

bool pgo_is_object_file(pgo_str head)
{
    return pgo_container_of(head) != NULL;
}

bool pgo_objects_open(pgo_objects *objects, const char *path, const pgo_objects_options *options,
                      pgo_failure *err)
{
    *objects = (pgo_objects){0};
    lister l = {.objects = objects, .options = options, .err = err};
    if (options->architecture && *options->architecture)
        l.architecture = options->architecture;
    pgo_binary_file *file = open_file(&l, path);
    if (!file)
        return false;
    return add_part(&l, (part){file->path, file->bytes, file, 0});
}

void pgo_objects_close(pgo_objects *objects)
{
    for (size_t i = 0; i < objects->count; i++)
        pgo_arena_free(&objects->items[i].arena);
    for (size_t i = 0; i < objects->files.count; i++)
        pgo_binary_file_close(objects->files.items[i]);
    free(objects->items);
    free(objects->files.items);
    pgo_arena_free(&objects->arena);
    *objects = (pgo_objects){0};
}

bool pgo_objects_are_unchanged(const pgo_objects *objects, pgo_failure *err)
{
    for (size_t i = 0; i < objects->files.count; i++)
        pgo_binary_file_is_unchanged(objects->files.items[i], err);
    return pgo_ok(err);
}
