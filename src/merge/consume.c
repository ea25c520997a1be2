#include "merge/consume.h"

#include "base/hash.h"
#include "base/names.h"
#include "merge/journal.h"
#include "merge/report.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

struct pgo_consumer {
    const char *output; /* as it was named */
    char *real_output;
    int directory; /* locked */
    const pgo_observer *observer;
    pgo_journal journal;
    PGO_VEC(pgo_claim) files; /* of each input; with no path for a pipe */
    size_t output_index;      /* SIZE_MAX if there is no output yet */
};

static const char in_use[] = "in use: a live process has it open, locked or mapped; it is left for "
                             "a later run";
static const char changed[] = "changed during the merge: it is left for a later run";

/* A lease is granted only on a file that nobody else has open or mapped. It needs the file's owner
 * and a local file system, and without one only locks can be seen. */
static bool reserve(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    /* Breaking the lease sends a signal; the default one would kill us. */
    fcntl(fd, F_SETSIG, SIGURG);
    bool used = (fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) ||
                (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
                (fcntl(fd, F_SETLEASE, F_WRLCK) != 0 && errno == EAGAIN);
    return !used;
}

static bool is_in_use(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == EWOULDBLOCK;
    bool reserved = reserve(fd);
    close(fd);
    return !reserved;
}

/* A program in continuous mode comes back to its file by name, so one that is in use must keep its
 * name at every moment. The lease makes others wait to open it until it has been renamed. Returns 0
 * or an errno, which is EWOULDBLOCK for a file in use. */
static int rename_if_unused(const char *path, const char *new_path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = !reserve(fd) ? EWOULDBLOCK : rename(path, new_path) != 0 ? errno : 0;
    close(fd);
    return error;
}

static bool lock_directory(pgo_consumer *consumer, pgo_error *err)
{
    char *target = pgo_output_target(consumer->output, err);
    if (!target)
        return pgo_fail(err, PGO_INVALID,
                        "%s: --consume needs a regular file as its output; give one with -o",
                        consumer->output);
    pgo_str unused, name;
    if (!pgo_str_split_last(pgo_str_of(target), '/', &unused, &name))
        name = unused;
    char *copy = pgo_format(err, "%s", target),
         *directory = copy ? realpath(dirname(copy), NULL) : 0;
    consumer->directory = directory ? open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (consumer->directory < 0 || flock(consumer->directory, LOCK_EX) != 0)
        pgo_error_set_errno(err, "%s: cannot lock its directory", consumer->output);
    else
        consumer->real_output = pgo_format(err, "%s/%s", directory[1] ? directory : "", name.data);
    free(directory);
    free(copy);
    free(target);
    return consumer->real_output != NULL;
}

pgo_consumer *pgo_consumer_new(const char *output, const pgo_observer *observer, pgo_error *err)
{
    pgo_consumer *consumer = PGO_NEW(pgo_consumer, 1, err);
    if (!consumer)
        return NULL;
    *consumer = (pgo_consumer){
        .output = output, .directory = -1, .observer = observer, .output_index = SIZE_MAX};
    if (lock_directory(consumer, err)) {
        consumer->journal.output = consumer->real_output;
        if (pgo_journal_recover(&consumer->journal, err))
            return consumer;
    }
    pgo_consumer_free(consumer);
    return NULL;
}

void pgo_consumer_free(pgo_consumer *consumer)
{
    if (!consumer)
        return;
    if (consumer->directory >= 0)
        close(consumer->directory);
    pgo_journal_free(&consumer->journal);
    free(consumer->files.items);
    free(consumer->real_output);
    free(consumer);
}

bool pgo_consumer_is_output(const pgo_consumer *consumer, size_t input)
{
    return input == consumer->output_index;
}

/* The input's real path; NULL if an earlier input had it too, or on failure. */
static const char *first_sight(pgo_consumer *consumer, pgo_names *seen, const pgo_input *input,
                               pgo_error *err)
{
    char *real = realpath(input->path, NULL);
    if (!real) {
        pgo_error_set_errno(err, "%s", input->path);
        return NULL;
    }
    pgo_str path = pgo_str_of(real);
    uint64_t hash = pgo_hash_bytes(path.data, path.size);
    const pgo_name *name = pgo_names_find(seen, hash, path)
                               ? NULL
                               : pgo_names_add(seen, hash, path, &consumer->journal.arena, err);
    free(real);
    return name ? name->text : NULL;
}

/* Deleting a link would leave its file to be counted again, and deleting that file would reach
 * outside of what was named. */
static bool is_foreign_link(const pgo_consumer *consumer, const char *path)
{
    struct stat link, target, output;
    return lstat(path, &link) == 0 && S_ISLNK(link.st_mode) &&
           !(stat(path, &target) == 0 && stat(consumer->real_output, &output) == 0 &&
             pgo_is_same_file(&target, &output));
}

static bool note_content(pgo_input *input, pgo_claim *file, pgo_error *err)
{
    if (is_in_use(file->path))
        return pgo_input_ignore(input, in_use, err);
    pgo_error unread = {0};
    if (pgo_digest_file(file->path, &file->digest, &unread) || unread.status == PGO_SYSTEM)
        return true; /* the merge will tell why it cannot be read */
    if (unread.status == PGO_NO_MEMORY)
        return pgo_fail(err, unread.status, "%s", unread.message);
    return pgo_input_ignore(input, changed, err);
}

/* The output is listed first, so that any other mention of it is a repeat. */
static bool list_output_first(pgo_consumer *consumer, pgo_inputs *inputs, pgo_error *err)
{
    if (access(consumer->real_output, F_OK) != 0)
        return true;
    if (!pgo_inputs_add(inputs, consumer->output, 1, err))
        return false;
    pgo_input *list = inputs->list.items, output = list[inputs->list.count - 1];
    memmove(list + 1, list, (inputs->list.count - 1) * sizeof *list);
    list[0] = output;
    consumer->output_index = 0;
    return true;
}

bool pgo_consumer_prepare(pgo_consumer *consumer, pgo_inputs *inputs, pgo_error *err)
{
    for (size_t i = 0; i < consumer->journal.strays.count; i++)
        if (!pgo_inputs_add(inputs, consumer->journal.strays.items[i], 1, err))
            return false;
    consumer->journal.strays.count = 0;
    pgo_names *seen = list_output_first(consumer, inputs, err) ? pgo_names_new(0, err) : NULL;
    if (!seen)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->list.count; i++) {
        pgo_input input = inputs->list.items[i];
        pgo_claim file = {0};
        if (!input.stream && is_foreign_link(consumer, input.path)) {
            pgo_input_ignore(&input, "a symbolic link: --consume takes only the files themselves",
                             err);
        } else if (!input.stream && access(input.path, F_OK) != 0 && errno == ENOENT) {
            pgo_input_ignore(&input, "gone: it was removed after it was listed", err);
        } else if (!input.stream && !(file.path = first_sight(consumer, seen, &input, err))) {
            pgo_input_free(&input);
            continue;
        }
        if (i == consumer->output_index)
            file.path = NULL;
        if (file.path && pgo_ok(err))
            note_content(&input, &file, err);
        inputs->list.items[kept++] = input;
        (void)PGO_PUSH(&consumer->files, err, file);
    }
    inputs->list.count = kept;
    pgo_names_free(seen);
    return pgo_ok(err);
}

static bool is_to_be_claimed(const pgo_consumer *consumer, const pgo_inputs *inputs, size_t i)
{
    return consumer->files.items[i].path && pgo_input_was_merged(&inputs->list.items[i]);
}

/* Returns NULL, or why the file cannot be had. */
static const char *claim(const pgo_journal *journal, size_t index, pgo_error *err)
{
    const pgo_claim *file = &journal->claims.items[index];
    char *claimed = pgo_claimed_path(journal, index, err);
    const char *refusal = NULL;
    pgo_digest digest;
    if (!claimed)
        return NULL;
    if ((errno = rename_if_unused(file->path, claimed)) != 0) {
        if (errno == ENOENT || errno == EWOULDBLOCK)
            refusal = errno == ENOENT ? changed : in_use;
        else
            pgo_error_set_errno(err, "%s: --consume could not delete it", file->path);
    } else if (is_in_use(claimed)) {
        refusal = in_use;
    } else if (pgo_digest_file(claimed, &digest, err) && !pgo_digest_equal(digest, file->digest)) {
        refusal = changed;
    }
    free(claimed);
    return refusal;
}

static bool claim_all(pgo_consumer *consumer, pgo_inputs *inputs, bool *again, pgo_error *err)
{
    pgo_journal *journal = &consumer->journal;
    for (size_t i = 0; i < inputs->list.count; i++)
        if (is_to_be_claimed(consumer, inputs, i) &&
            !PGO_PUSH(&journal->claims, err, consumer->files.items[i]))
            return false;
    if (!pgo_journal_write(journal, err))
        return false;
    for (size_t i = 0, index = 0; i < inputs->list.count && pgo_ok(err); i++) {
        const char *refusal =
            is_to_be_claimed(consumer, inputs, i) ? claim(journal, index++, err) : NULL;
        if (refusal) {
            pgo_input_ignore(&inputs->list.items[i], refusal, err);
            *again = true;
        }
    }
    return pgo_ok(err) && !*again && pgo_journal_sync_claims(journal, err);
}

/* The merge will be done again. A file that went back under a new name is left for a later run. */
static void start_over(pgo_consumer *consumer, pgo_inputs *inputs)
{
    for (size_t i = 0; i < consumer->journal.strays.count; i++)
        pgo_warn(consumer->observer, "%s: left under this name, since a new file has its old one",
                 consumer->journal.strays.items[i]);
    consumer->journal.strays.count = 0;
    for (size_t i = 0; i < inputs->list.count; i++)
        if (pgo_input_was_merged(&inputs->list.items[i]))
            pgo_input_reset(&inputs->list.items[i]);
}

bool pgo_consumer_commit(pgo_consumer *consumer, pgo_inputs *inputs, pgo_output *output,
                         bool *again, pgo_error *err)
{
    pgo_journal *journal = &consumer->journal;
    bool claimed = pgo_output_sync(output) &&
                   pgo_digest_file(output->temporary, &journal->output_digest, err) &&
                   claim_all(consumer, inputs, again, err);
    if (!claimed)
        pgo_output_discard(output);
    if (claimed && pgo_output_close(output))
        return pgo_sync_directory_of(consumer->real_output, err) &&
               pgo_journal_settle(journal, true, err);

    pgo_error stuck = {0};
    if (!pgo_journal_settle(journal, false, pgo_ok(err) ? err : &stuck) && !pgo_ok(&stuck))
        pgo_warn(consumer->observer, "%s; the next run will put the inputs back", stuck.message);
    if (pgo_ok(err))
        start_over(consumer, inputs);
    return pgo_ok(err);
}
