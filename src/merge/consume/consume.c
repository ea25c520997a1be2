#include "merge/consume/consume.h"

#include "base/os.h"
#include "base/run_both.h"
#include "instr/reader.h"
#include "merge/consume/inputs.h"
#include "merge/consume/recovery.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

struct pgo_consumer {
    const char *output; /* as it was named */
    char *real_output;
    struct stat output_status; /* when it was first looked at; all zero if there was none */
    int directory, lock;       /* both locked */
    char *lock_path;
    const pgo_observer *observer;
    pgo_journal journal;
    PGO_VEC(pgo_claim) files; /* of each input; with no path for one that is not to be deleted */
};

static bool is_in_use(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == EWOULDBLOCK;
    bool reserved = pgo_os_reserve_file(fd);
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
    int error = 0;
    if (!pgo_os_reserve_file(fd))
        error = EWOULDBLOCK;
    else if (rename(path, new_path) != 0)
        error = errno;
    close(fd);
    return error;
}

static bool lock_directory(pgo_consumer *consumer, pgo_failure *err)
{
    char *target = pgo_output_target(consumer->output, err);
    if (!target)
        return pgo_fail_in(err, consumer->output, PGO_INVALID,
                           "--consume needs a regular file as its output; give one with -o");
    pgo_str unused, name;
    if (!pgo_str_split_last(pgo_str_of(target), '/', &unused, &name))
        name = unused;
    char *copy = pgo_format(err, "%s", target);
    char *directory = copy ? realpath(dirname(copy), NULL) : NULL;
    if (directory)
        consumer->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!directory || consumer->directory < 0 || flock(consumer->directory, LOCK_EX) != 0)
        pgo_failure_set_errno_in(err, consumer->output, "cannot lock its directory");
    else
        consumer->real_output = pgo_format(err, "%s/%s", directory[1] ? directory : "", name.data);
    free(directory);
    free(copy);
    free(target);
    return consumer->real_output != NULL;
}

/* A lock on a directory holds only on this machine; one on a file also holds over NFS. The file is
 * deleted before it is unlocked, so whoever gets the lock must see that it still has its name. */
static bool lock_output(pgo_consumer *consumer, pgo_failure *err)
{
    char *path = pgo_hidden_path(consumer->real_output, consumer->real_output, "lock", err);
    while (path && consumer->lock < 0 && pgo_ok(err)) {
        struct stat held, named;
        int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (fd < 0 || flock(fd, LOCK_EX) != 0 || fstat(fd, &held) != 0) {
            pgo_failure_set_errno(err, "cannot lock %s", path);
            pgo_failure_in(err, consumer->output);
        } else if (stat(path, &named) == 0 && pgo_is_same_file(&held, &named)) {
            consumer->lock = fd;
        }
        if (fd >= 0 && consumer->lock < 0)
            close(fd);
    }
    consumer->lock_path = path;
    if (consumer->lock >= 0)
        fchmod(consumer->lock, 0666); /* for the next user, if a kill leaves it */
    return pgo_ok(err);
}

pgo_consumer *pgo_consumer_new(const char *output, unsigned threads, const pgo_observer *observer,
                               pgo_failure *err)
{
    pgo_consumer *consumer = PGO_NEW(pgo_consumer, 1, err);
    if (!consumer)
        return NULL;
    *consumer = (pgo_consumer){.output = output, .directory = -1, .lock = -1, .observer = observer};
    if (!lock_directory(consumer, err) || !lock_output(consumer, err)) {
        pgo_consumer_free(consumer);
        return NULL;
    }
    consumer->journal.output = consumer->real_output;
    consumer->journal.threads = threads;
    return consumer;
}

void pgo_consumer_free(pgo_consumer *consumer)
{
    if (!consumer)
        return;
    if (consumer->lock >= 0) {
        unlink(consumer->lock_path);
        close(consumer->lock);
    }
    if (consumer->directory >= 0)
        close(consumer->directory);
    pgo_journal_free(&consumer->journal);
    free(consumer->files.items);
    free(consumer->lock_path);
    free(consumer->real_output);
    free(consumer);
}

static bool is_indexed(const char *path, pgo_failure *err)
{
    pgo_source source = {0};
    bool indexed =
        pgo_source_open(&source, path, err) && pgo_instr_sniff(&source, err) == PGO_INSTR_INDEXED;
    pgo_source_free(&source);
    return indexed;
}

/* Fills in `file`, or says why the input is to be set aside. */
static pgo_ignored_as note_content(pgo_consumer *consumer, const pgo_input *input, pgo_claim *file,
                                   pgo_failure *err)
{
    char *real_path = realpath(input->path, NULL);
    if (!real_path && errno == ENOENT)
        return PGO_IGNORED_CHANGED;
    if (real_path)
        file->path = pgo_arena_copy(&consumer->journal.arena, pgo_str_of(real_path), err).data;
    else
        pgo_failure_set_errno_in(err, input->path, NULL);
    free(real_path);
    if (!file->path || !pgo_ok(err))
        return PGO_NOT_IGNORED;
    if (is_in_use(file->path))
        return PGO_IGNORED_IN_USE;

    pgo_failure unread = {0};
    if (input->scanned && is_indexed(file->path, &unread))
        return PGO_IGNORED_MAYBE_OUTPUT;
    if (unread.status != PGO_NO_MEMORY) {
        pgo_failure_clear(&unread);
        pgo_digest_file(file->path, consumer->journal.threads, &file->digest, &unread);
    }
    if (unread.status == PGO_NO_MEMORY)
        pgo_failure_take(err, &unread);
    else if (!pgo_ok(&unread) && unread.status != PGO_SYSTEM)
        return PGO_IGNORED_CHANGED;
    return PGO_NOT_IGNORED; /* if it cannot be read, the merge will tell why */
}

static bool note_output(pgo_consumer *consumer, pgo_failure *err)
{
    consumer->journal.old_digest = (pgo_digest){0};
    if (stat(consumer->real_output, &consumer->output_status) == 0)
        return pgo_digest_file(consumer->real_output, consumer->journal.threads,
                               &consumer->journal.old_digest, err);
    if (errno == ENOENT)
        return true;
    return pgo_fail_errno_in(err, consumer->output, NULL);
}

bool pgo_consumer_prepare(pgo_consumer *consumer, pgo_inputs *inputs, pgo_failure *err)
{
    size_t missing;
    if (!pgo_recover(&consumer->journal, inputs, err))
        return false;
    if (!note_output(consumer, err))
        return false;
    if (!pgo_choose_consumed_inputs(inputs, consumer->output, &consumer->journal, &missing, err))
        return false;
    consumer->journal.claims.count = 0;
    if (missing)
        pgo_warn(consumer->observer,
                 "%zu of the named inputs %s not exist; an earlier run may have consumed %s",
                 missing, missing == 1 ? "does" : "do", missing == 1 ? "it" : "them");
    for (size_t i = 0; i < inputs->list.count && pgo_ok(err); i++) {
        pgo_input *input = &inputs->list.items[i];
        pgo_claim file = {0};
        if (input->status == PGO_INPUT_PENDING && !input->stream && !input->is_base) {
            pgo_ignored_as refusal = note_content(consumer, input, &file, err);
            if (refusal)
                pgo_input_ignore(input, refusal);
        }
        (void)PGO_PUSH(&consumer->files, err, file);
    }
    return pgo_ok(err);
}

static bool is_to_be_claimed(const pgo_consumer *consumer, const pgo_inputs *inputs, size_t i)
{
    return consumer->files.items[i].path && inputs->list.items[i].status == PGO_INPUT_MERGED;
}

/* Says why the file cannot be had, if it cannot. */
static pgo_ignored_as claim(const pgo_journal *journal, size_t index, pgo_failure *err)
{
    const pgo_claim *file = &journal->claims.items[index];
    char *claimed = pgo_claimed_path(journal, index, file->path, err);
    pgo_ignored_as refusal = PGO_NOT_IGNORED;
    pgo_digest digest;
    if (!claimed)
        return refusal;
    errno = rename_if_unused(file->path, claimed);
    if (errno) {
        if (errno == ENOENT)
            refusal = PGO_IGNORED_CHANGED;
        else if (errno == EWOULDBLOCK)
            refusal = PGO_IGNORED_IN_USE;
        else
            pgo_failure_set_errno_in(err, file->path, "--consume could not delete it");
    } else if (is_in_use(claimed)) {
        refusal = PGO_IGNORED_IN_USE;
    } else if (pgo_digest_file(claimed, journal->threads, &digest, err) &&
               !pgo_digest_equal(digest, file->digest)) {
        refusal = PGO_IGNORED_CHANGED;
    }
    free(claimed);
    return refusal;
}

static bool claim_all(pgo_consumer *consumer, pgo_inputs *inputs, bool *again, pgo_failure *err)
{
    pgo_journal *journal = &consumer->journal;
    for (size_t i = 0; i < inputs->list.count; i++)
        if (is_to_be_claimed(consumer, inputs, i) &&
            !PGO_PUSH(&journal->claims, err, consumer->files.items[i]))
            return false;
    if (!pgo_journal_write(journal, err))
        return false;
    for (size_t i = 0, index = 0; i < inputs->list.count && pgo_ok(err); i++) {
        if (!is_to_be_claimed(consumer, inputs, i))
            continue;
        pgo_ignored_as refusal = claim(journal, index++, err);
        if (refusal) {
            pgo_input_ignore(&inputs->list.items[i], refusal);
            *again = true;
        }
    }
    if (!pgo_ok(err) || *again)
        return false;
    return pgo_journal_sync_claims(journal, err);
}

/* A merge without --consume takes no lock, and replacing what it wrote would lose that. */
static bool check_output_unchanged(const pgo_consumer *consumer, pgo_failure *err)
{
    struct stat now;
    if (stat(consumer->real_output, &now) != 0)
        now = (struct stat){0};
    if (now.st_ino != consumer->output_status.st_ino)
        return pgo_fail_in(err, consumer->output, PGO_SYSTEM,
                           "another program replaced it during the merge; run the merge again");
    return pgo_check_unwritten(consumer->output, &consumer->output_status, &now, err);
}

/* Puts the claimed files back. Until they are, the new output's hidden file must stay, as the sign
 * that it was never committed. */
static void roll_back(pgo_consumer *consumer, pgo_output *output, pgo_failure *err)
{
    pgo_failure stuck = {0};
    if (!pgo_journal_settle(&consumer->journal, PGO_PUT_BACK, &stuck)) {
        free(output->temporary);
        output->temporary = NULL;
        pgo_failure_advise(&stuck, "the next run will put the inputs back");
        pgo_warn_of(consumer->observer, &stuck);
        pgo_failure_set_in(err, consumer->output, stuck.status, "nothing was added");
    }
    pgo_output_discard(output);
}

/* The merge will be done again. A file that went back under a new name is left for a later run. */
static void start_over(pgo_consumer *consumer, pgo_inputs *inputs)
{
    pgo_journal *journal = &consumer->journal;
    for (const pgo_claim *c = journal->claims.items;
         c < journal->claims.items + journal->claims.count; c++)
        if (c->put_back && c->put_back != c->path)
            pgo_warn(consumer->observer,
                     "%s: left under this name, since a new file has its old one", c->put_back);
    journal->claims.count = 0;
    pgo_inputs_reset_merged(inputs->list.items, inputs->list.count);
}

/* Steps 2 and 3 of the commit. After false the old output stands. */
static bool claim_and_replace(pgo_consumer *consumer, pgo_inputs *inputs, pgo_output *output,
                              bool *again, pgo_failure *err)
{
    if (!claim_all(consumer, inputs, again, err))
        return false;
    if (!check_output_unchanged(consumer, err))
        return false;
    return pgo_output_commit(output);
}

typedef struct new_output {
    pgo_output *file;
    pgo_journal *journal;
} new_output;

static bool sync_output(void *context, pgo_failure *err)
{
    (void)err; /* the output records its failures there itself */
    return pgo_output_sync(((new_output *)context)->file);
}

static bool digest_output(void *context, pgo_failure *err)
{
    const new_output *o = context;
    return pgo_digest_file(o->file->temporary, o->journal->threads, &o->journal->new_digest, err);
}

bool pgo_consumer_commit(pgo_consumer *consumer, pgo_inputs *inputs, pgo_output *output,
                         bool *again, pgo_failure *err)
{
    pgo_journal *journal = &consumer->journal;
    if (!pgo_buffer_flush(&output->buffer) ||
        !pgo_run_both(journal->threads, sync_output, digest_output, &(new_output){output, journal},
                      err)) {
        pgo_output_discard(output);
        return false;
    }
    if (!claim_and_replace(consumer, inputs, output, again, err)) {
        roll_back(consumer, output, err);
        if (pgo_ok(err))
            start_over(consumer, inputs);
        return pgo_ok(err);
    }
    pgo_output_discard(output);
    if (!pgo_sync_directory_of(consumer->real_output, err))
        return false;
    return pgo_journal_settle(journal, PGO_DELETE, err);
}
