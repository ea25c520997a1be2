/* Each block is digested by itself, so threads share the blocks, and only the short chain over
 * their digests is made in order. */
#include "merge/consume/file_digest.h"

#include "base/source.h"
#include "base/workers.h"

enum { BLOCK_BYTES = 256 << 10, BLOCKS_WORTH_A_THREAD = 4 };

typedef struct blocks {
    const pgo_kernels *kernels;
    pgo_source *sources; /* of each worker */
    pgo_digest *digests;
} blocks;

static bool digest_block(void *context, unsigned worker, size_t block, pgo_failure *err)
{
    const blocks *b = context;
    pgo_source *source = &b->sources[worker];
    uint64_t at = (uint64_t)block * BLOCK_BYTES;
    size_t size = pgo_min(source->size - at, BLOCK_BYTES);
    const uint8_t *bytes = pgo_source_view(source, at, size, "content", err);
    if (!bytes)
        return false;
    b->digests[block] = b->kernels->digest(bytes, size);
    return true;
}

static pgo_digest digest_source(const pgo_source *source, unsigned threads, pgo_failure *err)
{
    size_t count = (source->size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    unsigned workers = pgo_worker_count(threads, count / BLOCKS_WORTH_A_THREAD);
    blocks b = {pgo_kernels_for(pgo_isa_best()), PGO_NEW(pgo_source, workers, err),
                PGO_NEW(pgo_digest, count, err)};
    for (unsigned i = 0; b.sources && i < workers; i++)
        b.sources[i] = pgo_source_share(source);
    pgo_parallel(workers, count, digest_block, &b, err);
    pgo_digest chain[2] = {0};
    for (size_t i = 0; i < count && pgo_ok(err); i++) {
        chain[1] = b.digests[i];
        chain[0] = b.kernels->digest(chain, sizeof chain);
    }
    for (unsigned i = 0; b.sources && i < workers; i++)
        pgo_source_free(&b.sources[i]);
    free(b.sources);
    free(b.digests);
    return chain[0];
}

bool pgo_digest_file(const char *path, unsigned threads, pgo_digest *digest, pgo_failure *err)
{
    pgo_source source = {0};
    *digest = (pgo_digest){0};
    if (pgo_source_open(&source, path, err))
        *digest = digest_source(&source, threads, err);
    pgo_source_free(&source);
    pgo_failure_in(err, path);
    return pgo_ok(err);
}
