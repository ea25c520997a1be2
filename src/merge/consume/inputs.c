#include "merge/consume/inputs.h"

#include "base/hash.h"
#include "base/index.h"

#include <errno.h>
#include <unistd.h>

/* How a file came to be an input. Where it is mentioned in several ways, the last of these gives
 * its weight. */
typedef enum mention { SCANNED, RECOVERED, NAMED } mention;

typedef struct chosen_file {
    char *real_path;
    size_t input;
    mention how;
} chosen_file;

typedef struct chooser {
    pgo_inputs *inputs; /* the list that is being made */
    const char *output;
    struct stat output_status;
    bool has_output;
    char *working_directory;
    PGO_VEC(chosen_file) files;
    pgo_index by_real_path;
    size_t missing;
    size_t linked; /* the first input that is in a directory named through a link, plus one */
    pgo_failure *err;
} chooser;

static bool is_within(const char *path, const char *directory)
{
    size_t size = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    return strncmp(path, directory, size) == 0 && (path[size] == '/' || path[size] == '\0');
}

/* Steps `*end` to the end of the next part of `path` that is a link. `path` must be writable. */
static bool next_link(char *path, size_t *end, struct stat *status)
{
    while (path[*end]) {
        *end += strspn(path + *end, "/");
        *end += strcspn(path + *end, "/");
        char after = path[*end];
        path[*end] = '\0';
        bool is_link = lstat(path, status) == 0 && S_ISLNK(status->st_mode);
        path[*end] = after;
        if (is_link)
            return true;
    }
    return false;
}

static bool is_on_the_way_to_the_output(const chooser *c, const struct stat *link)
{
    char *path = pgo_format(c->err, "%s", c->output);
    bool found = false;
    struct stat status;
    for (size_t end = 0; path && !found && next_link(path, &end, &status);)
        found = pgo_is_same_file(&status, link);
    free(path);
    return found;
}

/* As when $PWD, or /home, is a link: it lies outside the working directory and leads to it. */
static bool is_on_the_way_here(const chooser *c, const char *path, size_t end)
{
    if (!c->working_directory)
        return false;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    char *link = pgo_format(c->err, "%.*s", (int)end, path);
    char *parent = pgo_format(c->err, "%.*s.", (int)start, path);
    char *target = link ? realpath(link, NULL) : NULL;
    char *home = parent ? realpath(parent, NULL) : NULL;
    bool leads_here = false;
    if (target && home)
        leads_here =
            is_within(c->working_directory, target) && !is_within(home, c->working_directory);
    free(link);
    free(parent);
    free(target);
    free(home);
    return leads_here;
}

/* Whether `path` has a link that leads away from where the user works. Deleting the link would
 * leave its file to be counted again, and deleting the file would reach somewhere else. */
static bool is_behind_a_link(const chooser *c, char *path)
{
    struct stat link;
    for (size_t end = 0; next_link(path, &end, &link);)
        if (!is_on_the_way_to_the_output(c, &link) && !is_on_the_way_here(c, path, end))
            return true;
    return false;
}

/* The list takes over what `input` owns. */
static bool keep(chooser *c, pgo_input *input)
{
    if (!PGO_PUSH(&c->inputs->list, c->err, *input))
        return false;
    *input = (pgo_input){0};
    return true;
}

static void mention_again(chooser *c, chosen_file *file, const pgo_input *input, mention how)
{
    pgo_input *first = &c->inputs->list.items[file->input];
    if (how > file->how) {
        first->weight = input->weight;
        first->scanned = false;
        file->how = how;
    } else if (how == file->how && input->weight != first->weight) {
        pgo_failure_set_in(c->err, input->path, PGO_INVALID,
                           "given with the weights %" PRIu64 " and %" PRIu64
                           ", but --consume counts a file once; give it one weight",
                           first->weight, input->weight);
    }
}

static uint64_t hash_of(const char *real_path)
{
    return pgo_hash_bytes(real_path, strlen(real_path));
}

static chosen_file *find_chosen(const chooser *c, const char *real_path)
{
    pgo_probe probe = pgo_index_probe(&c->by_real_path, hash_of(real_path));
    for (uint32_t id; c->files.items && pgo_index_next(&c->by_real_path, &probe, &id);)
        if (strcmp(c->files.items[id].real_path, real_path) == 0)
            return &c->files.items[id];
    return NULL;
}

static void keep_once(chooser *c, pgo_input *input, mention how)
{
    char *real_path = realpath(input->path, NULL);
    if (!real_path) {
        pgo_failure_set_errno_in(c->err, input->path, NULL);
        return;
    }
    chosen_file *earlier = find_chosen(c, real_path);
    if (earlier) {
        mention_again(c, earlier, input, how);
        free(real_path);
        return;
    }
    if (!PGO_PUSH(&c->files, c->err, (chosen_file){real_path, c->inputs->list.count, how}))
        free(real_path);
    else if (pgo_index_add(&c->by_real_path, hash_of(real_path), c->files.count - 1, c->err))
        keep(c, input);
}

static void choose_file(chooser *c, pgo_input *input, mention how)
{
    struct stat status;
    if (stat(input->path, &status) != 0) {
        if (errno != ENOENT) {
            pgo_failure_set_errno_in(c->err, input->path, NULL);
        } else if (how == NAMED) {
            c->missing++;
        } else {
            pgo_input_ignore(input, PGO_IGNORED_GONE);
            keep(c, input);
        }
        return;
    }
    input->size = (uint64_t)status.st_size;
    if (c->has_output && pgo_is_same_file(&status, &c->output_status)) {
        if (input->weight != 1)
            pgo_failure_set_in(
                c->err, input->path, PGO_INVALID,
                "--consume cannot weight what its output already holds; leave it out "
                "of the inputs");
    } else if (!is_behind_a_link(c, input->path)) {
        keep_once(c, input, how);
    } else {
        pgo_input_ignore(input, PGO_IGNORED_LINK);
        if (how == SCANNED && !c->linked)
            c->linked = c->inputs->list.count + 1;
        keep(c, input);
    }
}

/* A file that could not go back to its name stands in for that name, weight and all. */
static void choose_recovered_files(chooser *c, const char *path, uint64_t weight)
{
    for (unsigned n = 1; pgo_ok(c->err); n++) {
        pgo_input input = {.path = pgo_recovered_path(path, n, c->err), .weight = weight};
        bool exists = input.path && access(input.path, F_OK) == 0;
        if (exists)
            choose_file(c, &input, RECOVERED);
        pgo_input_free(&input);
        if (!exists)
            break;
    }
}

static void choose(chooser *c, pgo_input *input)
{
    if (input->stream || input->status != PGO_INPUT_PENDING) {
        keep(c, input);
        return;
    }
    if (!input->scanned)
        choose_recovered_files(c, input->path, input->weight);
    choose_file(c, input, input->scanned ? SCANNED : NAMED);
}

/* The shell expanded `*.profraw` while the file was hidden. It cannot be taken unasked, since the
 * weight and options that were meant for it are unknown. */
static void list_if_unnamed(chooser *c, const char *put_back)
{
    char *real_path = realpath(put_back, NULL);
    if (!real_path || find_chosen(c, real_path)) {
        free(real_path);
        return;
    }
    pgo_input input = {.path = real_path, .weight = 1};
    pgo_input_ignore(&input, PGO_IGNORED_PUT_BACK);
    keep(c, &input);
    pgo_input_free(&input);
}

bool pgo_choose_consumed_inputs(pgo_inputs *inputs, const char *output,
                                const pgo_journal *recovered, size_t *missing, pgo_failure *err)
{
    pgo_inputs gathered = {0};
    gathered.list = inputs->list;
    memset(&inputs->list, 0, sizeof inputs->list);
    chooser c = {.inputs = inputs, .output = output, .err = err};
    c.working_directory = getcwd(NULL, 0);
    c.has_output = stat(recovered->output, &c.output_status) == 0;
    if (!c.has_output && errno != ENOENT)
        pgo_failure_set_errno_in(err, output, NULL);
    if (c.has_output && pgo_inputs_add(inputs, output, 1, err))
        inputs->list.items[0].is_base = true;
    for (size_t i = 0; i < gathered.list.count && pgo_ok(err); i++)
        choose(&c, &gathered.list.items[i]);
    for (size_t i = 0; i < recovered->claims.count && pgo_ok(err); i++)
        if (recovered->claims.items[i].put_back)
            list_if_unnamed(&c, recovered->claims.items[i].put_back);
    *missing = c.missing;
    /* A job that would never add anything again must not seem to succeed. */
    if (pgo_ok(err) && c.linked && c.files.count == 0) {
        pgo_fail_for_input(&inputs->list.items[c.linked - 1], err);
        err->heading = "it is behind a symbolic link";
        err->status = PGO_INVALID;
    }

    for (size_t i = 0; i < c.files.count; i++)
        free(c.files.items[i].real_path);
    free(c.files.items);
    pgo_index_free(&c.by_real_path);
    free(c.working_directory);
    pgo_inputs_free(&gathered);
    return pgo_ok(err);
}
