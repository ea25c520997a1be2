#include "coverage/mapping/names.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "base/kernels/kernels.h"
#include "base/workers.h"
#include "base/zlib.h"
#include "coverage/mapping/malformed.h"

enum { SEPARATOR = 1, BATCH = 256 };
enum { LEAST_AHEAD = 256 << 10, MOST_AHEAD = 16 << 20 }; /* bytes of text */

typedef struct pgo_cov_name_chunk {
    pgo_str stored;
    uint64_t plain_size; /* 0 if it is not compressed */
    const char *file;
    char *text; /* owned; holds the names that were claimed */
} chunk;

static bool collect_chunk(pgo_cov_name_chunks *chunks, chunk new, pgo_failure *err)
{
    uint64_t hash = pgo_hash_bytes(new.stored.data, new.stored.size);
    pgo_probe probe = pgo_index_probe(&chunks->index, hash);
    for (uint32_t id; pgo_index_next(&chunks->index, &probe, &id);)
        if (pgo_str_equal(chunks->list.items[id].stored, new.stored))
            return true;
    new.stored = pgo_arena_copy(&chunks->arena, new.stored, err);
    if (!new.stored.data || !PGO_PUSH(&chunks->list, err, new))
        return false;
    return pgo_index_add(&chunks->index, hash, chunks->list.count - 1, err);
}

bool pgo_cov_collect_names(pgo_cov_name_chunks *chunks, pgo_str section, const char *file,
                           pgo_failure *err)
{
    const char *what = "a chunk of names";
    pgo_cursor c = pgo_cursor_over(section.data, section.size, err);
    while (pgo_cursor_more(&c)) {
        uint64_t plain_size = pgo_read_uleb(&c, what);
        if (plain_size == 0) /* padding */
            continue;
        uint64_t packed_size = pgo_read_uleb(&c, what);
        uint64_t size = packed_size ? packed_size : plain_size;
        const char *bytes = (const char *)pgo_take(&c, size, 1, what);
        if (bytes)
            collect_chunk(chunks, (chunk){{bytes, size}, packed_size ? plain_size : 0, file}, err);
    }
    return pgo_ok(err);
}

/* The end of the next chunks that fit; `*size` grows by their text. */
static size_t end_of_ahead(const pgo_cov_name_chunks *chunks, uint64_t *size)
{
    size_t end = chunks->ahead_count;
    while (end < chunks->list.count && chunks->list.items[end].plain_size <= MOST_AHEAD - *size)
        *size += chunks->list.items[end++].plain_size;
    return end;
}

bool pgo_cov_has_names_to_inflate(const pgo_cov_name_chunks *chunks)
{
    uint64_t size = chunks->ahead_size;
    end_of_ahead(chunks, &size);
    return size - chunks->ahead_size >= LEAST_AHEAD;
}

static bool inflate_chunk(chunk *c, pgo_failure *err)
{
    if (c->text || c->plain_size == 0)
        return true;
    pgo_buffer plain = {.err = err};
    pgo_inflater inflater = {0};
    if (pgo_inflate(&inflater, c->stored, c->plain_size, &plain))
        c->text = plain.data;
    else
        pgo_buffer_free(&plain);
    pgo_inflater_free(&inflater);
    return c->text != NULL;
}

void pgo_cov_inflate_names_ahead(pgo_cov_name_chunks *chunks)
{
    size_t first = chunks->ahead_count;
    chunks->ahead_count = end_of_ahead(chunks, &chunks->ahead_size);
    pgo_failure ignored = {0};
    for (size_t i = first; i < chunks->ahead_count && pgo_ok(&ignored); i++)
        inflate_chunk(&chunks->list.items[i], &ignored);
}

typedef struct offer {
    pgo_cov_name_chunks *chunks;
    const pgo_kernels *kernels;
    pgo_cov_claim_names *claim;
    void *context;
} offer;

typedef struct claimed_names {
    PGO_VEC(pgo_str *) list;
    size_t size; /* of their text */
} claimed_names;

static bool offer_text(const offer *o, pgo_str text, claimed_names *claimed, pgo_failure *err)
{
    while (text.size) {
        pgo_str names[BATCH];
        uint64_t md5s[BATCH];
        size_t count = 0;
        while (count < BATCH && text.size)
            pgo_str_split(text, SEPARATOR, &names[count++], &text);
        o->kernels->md5_many(names, count, md5s);
        pgo_str *places[BATCH];
        o->claim(o->context, md5s, count, places);
        for (size_t i = 0; i < count; i++) {
            pgo_str *place = places[i];
            if (!place)
                continue;
            *place = names[i];
            claimed->size += names[i].size;
            if (!PGO_PUSH(&claimed->list, err, place))
                return false;
        }
    }
    return true;
}

/* Every unit repeats the names of the inline functions that it uses, so of most chunks little is
 * claimed. Then that is moved to a block of its own size. */
static void shrink_to_claimed(chunk *c, const claimed_names *claimed, pgo_failure *err)
{
    char *small = pgo_alloc(claimed->size, 1, err), *at = small;
    if (!small)
        return;
    for (size_t i = 0; i < claimed->list.count; i++) {
        pgo_str *name = claimed->list.items[i];
        name->data = memcpy(at, name->data, name->size);
        at += name->size;
    }
    free(c->text);
    c->text = small;
}

static bool offer_chunk(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    const offer *o = context;
    chunk *c = &o->chunks->list.items[task];
    claimed_names claimed = {0};
    if (inflate_chunk(c, err)) {
        pgo_str text = c->text ? (pgo_str){c->text, c->plain_size} : c->stored;
        if (memchr(text.data, '/', text.size))
            o->chunks->has_slash = true;
        if (offer_text(o, text, &claimed, err) && claimed.size < c->plain_size / 2)
            shrink_to_claimed(c, &claimed, err);
    }
    free(claimed.list.items);
    pgo_failure_at(err, "the names of its functions");
    pgo_failure_in(err, c->file);
    return pgo_cov_explain_damage(err);
}

bool pgo_cov_offer_names(pgo_cov_name_chunks *chunks, unsigned threads, pgo_cov_claim_names *claim,
                         void *context, pgo_failure *err)
{
    offer o = {chunks, pgo_kernels_for(pgo_isa_best()), claim, context};
    return pgo_parallel(threads, chunks->list.count, offer_chunk, &o, err);
}

void pgo_cov_name_chunks_free(pgo_cov_name_chunks *chunks)
{
    for (size_t i = 0; i < chunks->list.count; i++)
        free(chunks->list.items[i].text);
    free(chunks->list.items);
    pgo_index_free(&chunks->index);
    pgo_arena_free(&chunks->arena);
}
