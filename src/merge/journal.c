#include "merge/journal.h"

#include "base/hash.h"
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MAGIC "pgokit journal 1\n"

enum { MOST_STRAY_NAMES = 10000 };

bool pgo_digest_file(const char *path, pgo_digest *digest, pgo_error *err)
{
    const pgo_kernels *kernels = pgo_kernels_for(pgo_isa_best());
    pgo_source source = {0};
    pgo_digest chain[2] = {0};
    pgo_source_open(&source, path, err);
    for (uint64_t at = 0; at < source.size && pgo_ok(err); at += PGO_WINDOW_SIZE) {
        size_t size = pgo_min(source.size - at, PGO_WINDOW_SIZE);
        const uint8_t *bytes = pgo_source_view(&source, at, size, "content", err);
        chain[1] = kernels->digest(bytes, bytes ? size : 0);
        chain[0] = kernels->digest(chain, sizeof chain);
    }
    *digest = chain[0];
    pgo_source_free(&source);
    pgo_error_within(err, "%s", path);
    return pgo_ok(err);
}

static char *journal_path(const pgo_journal *journal, pgo_error *err)
{
    return pgo_hidden_path(journal->output, journal->output, "journal", err);
}

/* The name tells the claims of different outputs apart, and does not grow with the input's. */
char *pgo_claimed_path(const pgo_journal *journal, size_t claim, pgo_error *err)
{
    char suffix[64];
    snprintf(suffix, sizeof suffix, "%016" PRIx64 "-%zu.claimed",
             pgo_md5(pgo_str_of(journal->claims.items[claim].path)) ^ journal->output_digest.low,
             claim);
    return pgo_hidden_path(journal->claims.items[claim].path, journal->output, suffix, err);
}

static void put_digest(pgo_buffer *out, pgo_digest digest)
{
    pgo_put_le64(out, digest.low);
    pgo_put_le64(out, digest.high);
}

static pgo_digest read_digest(pgo_cursor *c)
{
    uint64_t low = pgo_read_u64(c, "digest");
    return (pgo_digest){low, pgo_read_u64(c, "digest")};
}

bool pgo_journal_write(const pgo_journal *journal, pgo_error *err)
{
    char *path = journal_path(journal, err);
    if (!path)
        return false;
    pgo_output file;
    if (pgo_output_open_locked(&file, path, err)) {
        pgo_put(&file.buffer, MAGIC);
        put_digest(&file.buffer, journal->output_digest);
        for (size_t i = 0; i < journal->claims.count; i++) {
            const pgo_claim *claim = &journal->claims.items[i];
            put_digest(&file.buffer, claim->digest);
            pgo_put_bytes(&file.buffer, claim->path, strlen(claim->path) + 1);
        }
        pgo_output_sync(&file);
    }
    bool ok = pgo_output_close(&file) && pgo_sync_directory_of(path, err);
    free(path);
    return ok;
}

bool pgo_journal_sync_claims(const pgo_journal *journal, pgo_error *err)
{
    pgo_str previous = {0}, directory, name;
    for (size_t i = 0; i < journal->claims.count; i++) {
        const char *path = journal->claims.items[i].path;
        pgo_str_split_last(pgo_str_of(path), '/', &directory, &name);
        if ((i == 0 || !pgo_str_equal(directory, previous)) && !pgo_sync_directory_of(path, err))
            return false;
        previous = directory;
    }
    return true;
}

/* Not every file system can refuse to replace; on those a look beforehand has to do. */
static int rename_unless_taken(const char *from, const char *to)
{
    int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (result == 0 || errno != EINVAL)
        return result;
    if (access(to, F_OK) != 0)
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

/* A running program may have made a new file of the old name. The new name keeps the extension, so
 * that the pattern which found the file finds it again. */
static bool put_back(pgo_journal *journal, const char *claimed, const char *path, pgo_error *err)
{
    if (rename_unless_taken(claimed, path) == 0)
        return true;
    const char *dot = strrchr(basename(path), '.');
    int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    for (int n = 1; errno == EEXIST && n <= MOST_STRAY_NAMES; n++) {
        char *name = pgo_format(err, "%.*s-%d%s", stem, path, n, path + stem);
        if (!name)
            return false;
        bool renamed = rename_unless_taken(claimed, name) == 0;
        const char *kept =
            renamed ? pgo_arena_copy(&journal->arena, pgo_str_of(name), err).data : 0;
        free(name);
        if (renamed)
            return kept && PGO_PUSH(&journal->strays, err, kept);
    }
    return pgo_fail_errno(err, "cannot rename %s back to %s", claimed, path);
}

static bool settle_claim(pgo_journal *journal, size_t index, bool committed, bool verify,
                         pgo_error *err)
{
    const pgo_claim *claim = &journal->claims.items[index];
    char *claimed = pgo_claimed_path(journal, index, err);
    pgo_digest digest = claim->digest;
    if (claimed && (access(claimed, F_OK) == 0 || errno != ENOENT) &&
        (!verify || pgo_digest_file(claimed, &digest, err))) {
        if (!committed || !pgo_digest_equal(digest, claim->digest))
            put_back(journal, claimed, claim->path, err);
        else if (unlink(claimed) != 0)
            pgo_error_set_errno(err, "cannot delete %s", claimed);
    }
    free(claimed);
    return pgo_ok(err);
}

static bool settle(pgo_journal *journal, bool committed, bool verify, pgo_error *err)
{
    for (size_t i = 0; i < journal->claims.count; i++)
        if (!settle_claim(journal, i, committed, verify, err))
            return false;
    char *path = pgo_journal_sync_claims(journal, err) ? journal_path(journal, err) : NULL;
    if (path && unlink(path) != 0 && errno != ENOENT)
        pgo_error_set_errno(err, "cannot delete %s", path);
    free(path);
    journal->claims.count = 0;
    return pgo_ok(err);
}

bool pgo_journal_settle(pgo_journal *journal, bool committed, pgo_error *err)
{
    return settle(journal, committed, false, err);
}

static bool read_journal(pgo_journal *journal, const char *path, pgo_error *err)
{
    pgo_source source = {0};
    pgo_str text = {0};
    if (pgo_source_open(&source, path, err))
        text = pgo_arena_copy(&journal->arena, pgo_source_head(&source, SIZE_MAX, err), err);
    pgo_source_free(&source);
    if (!pgo_str_starts(text, MAGIC))
        pgo_error_set(err, PGO_MALFORMED, "not a journal that this version of pgokit can finish");
    pgo_cursor c = pgo_cursor_over(text.data, text.size, err);
    pgo_take(&c, strlen(MAGIC), 1, "magic");
    journal->output_digest = read_digest(&c);
    while (pgo_cursor_more(&c)) {
        pgo_claim claim = {.digest = read_digest(&c)};
        claim.path = pgo_read_string(&c, "path").data;
        (void)PGO_PUSH(&journal->claims, err, claim);
    }
    pgo_error_within(err, "%s", path);
    return pgo_ok(err);
}

/* Inputs that add nothing leave the output as it was, so that it matches before the claims have
 * been checked. Hence each is checked again here. */
bool pgo_journal_recover(pgo_journal *journal, pgo_error *err)
{
    char *path = journal_path(journal, err);
    pgo_digest digest = {0};
    if (path && access(path, F_OK) == 0 && read_journal(journal, path, err) &&
        (access(journal->output, F_OK) != 0 || pgo_digest_file(journal->output, &digest, err)) &&
        pgo_sync_directory_of(journal->output, err)) {
        bool committed =
            access(journal->output, F_OK) == 0 && pgo_digest_equal(digest, journal->output_digest);
        settle(journal, committed, committed, err);
    }
    free(path);
    return pgo_ok(err);
}

void pgo_journal_free(pgo_journal *journal)
{
    free(journal->claims.items);
    free(journal->strays.items);
    pgo_arena_free(&journal->arena);
}
