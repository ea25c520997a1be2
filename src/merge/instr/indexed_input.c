/* Staging the records of an indexed file, a batch of entries at a time. A name's slot, the name and
 * its tally lie apart, and each is found from the one before. So every step is a loop over the
 * batch, which starts to fetch what the next loop reads. */
#include "merge/instr/state.h"

#include "base/workers.h"
#include "instr/indexed/entries.h"
#include "instr/indexed/parts.h"
#include "instr/malformed.h"

enum { BATCH = 128 };

typedef struct batch {
    pgo_merge_worker *worker;
    pgo_instr_reader *reader;
    pgo_zero_entries *cache; /* or NULL */
    size_t count;
    pgo_indexed_entry entries[BATCH];
    pgo_digest digests[BATCH];
    pgo_name *names[BATCH];   /* NULL for one not seen before */
    uint64_t new_md5s[BATCH]; /* computed, for those in turn */
} batch;

static void digest_entries(batch *b)
{
    const pgo_kernels *kernels = b->worker->merge->chunks.kernels;
    for (size_t i = 0; i < b->count; i++) {
        pgo_zero_entries_prefetch(b->cache, b->entries[i].md5);
        b->digests[i] = kernels->digest(b->entries[i].whole.data, b->entries[i].whole.size);
        b->digests[i].low ^= b->reader->version; /* which decides what the bytes mean */
    }
}

static bool meet_zero_entries(pgo_stage *stage, pgo_zero_entry *const *found, size_t count,
                              pgo_failure *err)
{
    for (size_t i = 0; i < count; i++) {
        if (pgo_tally_needs_no_meeting(found[i]->tally, stage->input))
            atomic_store_explicit(&found[i]->met_from, stage->input, memory_order_relaxed);
        else if (!pgo_stage_meet(stage, found[i]->tally, err))
            return false;
    }
    return true;
}

/* Leaves in the batch only the entries that must be decoded. */
static bool take_zero_entries(batch *b, pgo_failure *err)
{
    pgo_merge_worker *w = b->worker;
    pgo_zero_entry *unmet[BATCH];
    size_t kept = 0, unmet_count = 0;
    digest_entries(b);
    for (size_t i = 0; i < b->count; i++) {
        pgo_zero_entry *found = pgo_zero_entries_find(b->cache, b->entries[i].md5, b->digests[i]);
        if (!found) {
            b->digests[kept] = b->digests[i];
            b->entries[kept++] = b->entries[i];
            continue;
        }
        w->traits.features |= found->features;
        if (w->stage.input < atomic_load_explicit(&found->met_from, memory_order_relaxed)) {
            __builtin_prefetch(&found->tally->first_input);
            unmet[unmet_count++] = found;
        }
    }
    b->count = kept;
    return meet_zero_entries(&w->stage, unmet, unmet_count, err);
}

/* The file states each name's MD5. That is computed only for a name not seen before. */
static void look_up_names(batch *b)
{
    const pgo_instr_merge *merge = b->worker->merge;
    const pgo_names *set = merge->profile->names;
    for (size_t i = 0; i < b->count; i++)
        pgo_names_prefetch(set, b->entries[i].md5);
    for (size_t i = 0; i < b->count; i++)
        pgo_prefetch_item(pgo_names_guess(set, b->entries[i].md5));
    pgo_str new_names[BATCH];
    size_t new_count = 0;
    for (size_t i = 0; i < b->count; i++) {
        pgo_name *name = b->names[i] = pgo_names_find(set, b->entries[i].md5, b->entries[i].name);
        if (name)
            pgo_prefetch_item(atomic_load_explicit(&name->data, memory_order_relaxed));
        else
            new_names[new_count++] = b->entries[i].name;
    }
    if (new_count)
        merge->chunks.kernels->md5_many(new_names, new_count, b->new_md5s);
}

static pgo_name *add_name(pgo_merge_worker *w, const pgo_indexed_entry *entry, uint64_t md5,
                          pgo_failure *err)
{
    if (md5 == entry->md5)
        return pgo_names_add(w->merge->profile->names, md5, entry->name, &w->maker.arena, err);
    (void)pgo_malformed(err,
                        "records section: expected the name '%.*s' to have the stored hash "
                        "%#" PRIx64 ", found %#" PRIx64 "; the file is damaged",
                        PGO_STR_ARG(entry->name), entry->md5, md5);
    return NULL;
}

static bool stage_entry(batch *b, size_t index, pgo_name *name, pgo_failure *err)
{
    pgo_merge_worker *w = b->worker;
    const pgo_record *record = &b->reader->record;
    size_t before = pgo_stage_additions(&w->stage), records = 0;
    pgo_tally *tally = NULL;
    pgo_indexed_enter(b->reader, &b->entries[index]);
    for (; pgo_indexed_next_of_name(b->reader); records++) {
        tally = pgo_stage_named_record(w, name, record, err);
        if (!tally)
            return false;
    }
    if (!pgo_ok(err))
        return false;
    if (b->cache && records == 1 && pgo_stage_additions(&w->stage) == before)
        pgo_zero_entries_add(b->cache, name->md5, b->digests[index], tally);
    return true;
}

static bool stage_batch(batch *b, pgo_failure *err)
{
    if (b->cache && !take_zero_entries(b, err))
        return false;
    look_up_names(b);
    const uint64_t *new_md5 = b->new_md5s;
    for (size_t i = 0; i < b->count; i++) {
        pgo_name *name = b->names[i];
        if (!name)
            name = add_name(b->worker, &b->entries[i], *new_md5++, err);
        if (!name || !stage_entry(b, i, name, err))
            return false;
    }
    return true;
}

/* Remembering entries pays only if several indexed inputs follow. One alone, as when new runs are
 * added to a merged profile, is the usual case, so the cache waits for a second. */
static pgo_zero_entries *zero_entries_for(pgo_merge_worker *w, uint64_t entries, pgo_failure *err)
{
    enum { FEWEST_INPUTS = 4 };
    pgo_instr_merge *merge = w->merge;
    pthread_mutex_lock(&merge->commit_lock);
    bool is_wanted = merge->indexed_inputs++ > 0 && merge->input_count >= FEWEST_INPUTS;
    pgo_zero_entries *cache = NULL;
    if (is_wanted && pgo_zero_entries_fit(&merge->zero_entries, entries, err))
        cache = merge->zero_entries;
    pthread_mutex_unlock(&merge->commit_lock);
    return cache;
}

static bool stage_entries(pgo_merge_worker *w, pgo_instr_reader *reader, pgo_zero_entries *cache)
{
    pgo_failure *err = reader->err;
    batch b = {w, reader, cache};
    bool has_records = false;
    for (;;) {
        b.count = pgo_indexed_next_entries(reader, b.entries, BATCH);
        if (b.count == 0 || !stage_batch(&b, err))
            return has_records;
        has_records = true;
    }
}

/* The input's own worker, and others that are set up to help it. */
typedef struct part_workers {
    pgo_merge_worker *own, *helpers;
    pgo_zero_entries *cache;
} part_workers;

static void stage_part(void *context, unsigned worker, size_t part, pgo_instr_reader *reader)
{
    (void)part;
    const part_workers *workers = context;
    stage_entries(worker ? &workers->helpers[worker - 1] : workers->own, reader, workers->cache);
}

/* An input gets as large a share of the threads as it has of the bytes that are left to merge. */
static unsigned threads_for(const pgo_merge_worker *w)
{
    const pgo_instr_merge *merge = w->merge;
    uint64_t left = pgo_max(merge->bytes_total - merge->bytes_done, 1);
    uint64_t threads = pgo_worker_count(merge->request->threads, SIZE_MAX);
    return (unsigned)pgo_min(threads, 1 + threads * w->input->size / left);
}

/* Returns false if the entries are still to be staged. */
static bool stage_in_parts(pgo_merge_worker *w, const pgo_instr_reader *reader,
                           pgo_zero_entries *cache, pgo_failure *err)
{
    pgo_instr_merge *merge = w->merge;
    /* Only a commit looks at the parts of a stage. */
    if (w->stage.is_taken || merge->request->hooks.input_staged || merge->bidding)
        return false;
    unsigned count = pgo_indexed_part_workers(reader, threads_for(w)) - 1;
    if (count == 0 || !PGO_RESERVE(&w->stage.parts, count, err))
        return false;
    pgo_merge_worker *helpers = PGO_NEW(pgo_merge_worker, count, err);
    if (!helpers)
        return false;
    for (pgo_merge_worker *helper = helpers; helper < helpers + count; helper++) {
        *helper = (pgo_merge_worker){.merge = merge, .maker.index = w->maker.index};
        pgo_stage_start(&helper->stage, w->stage.input, w->stage.weight);
    }
    bool are_staged =
        pgo_indexed_read_parts(reader, 1 + count, stage_part, &(part_workers){w, helpers, cache});
    for (pgo_merge_worker *helper = helpers; helper < helpers + count; helper++) {
        pgo_tally_maker_adopt(&w->maker, &helper->maker, err);
        w->stage.parts.items[w->stage.parts.count++] = helper->stage;
        w->traits.features |= helper->traits.features;
    }
    free(helpers);
    if (!are_staged) {
        pgo_stage_start(&w->stage, w->stage.input, w->stage.weight);
        w->traits.features = 0;
    }
    return are_staged;
}

bool pgo_stage_indexed_records(pgo_merge_worker *w, pgo_instr_reader *reader, pgo_failure *err)
{
    pgo_zero_entries *cache = zero_entries_for(w, pgo_indexed_entries_left(reader), err);
    return stage_in_parts(w, reader, cache, err) || stage_entries(w, reader, cache);
}
