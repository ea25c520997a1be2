#include "coverage/indexed_counts.h"

#include "instr/indexed/entries.h"

/* A search for one name costs two reads, which is as much as passing over this many entries. */
enum { ENTRIES_PER_SEARCH = 64, BATCH = 128 };

static bool pass_on_failure(pgo_cov_indexed *profile, pgo_failure *err)
{
    pgo_failure_in(&profile->failure, profile->path);
    return pgo_failure_take(err, &profile->failure);
}

static bool check_is_indexed(pgo_source *source, pgo_failure *err)
{
    pgo_instr_format format = pgo_instr_sniff(source, err);
    if (format == PGO_INSTR_INDEXED || !pgo_ok(err))
        return pgo_ok(err);
    if (format == PGO_INSTR_EMPTY) {
        pgo_failure_set(err, PGO_UNRECOGNIZED, "empty raw profile file");
        pgo_failure_advise(err, "run the program, and give what `llvm-profdata merge` writes");
        return false;
    }
    bool is_profile = pgo_instr_is_dump(format) || format == PGO_INSTR_TEXT;
    pgo_failure_set_as(err, PGO_UNRECOGNIZED, "invalid instrumentation profile data (bad magic)",
                       "it is %s", is_profile ? "a profile, but not an indexed one" : "no profile");
    pgo_failure_advise(err, "give what `llvm-profdata merge` writes");
    return false;
}

bool pgo_cov_indexed_open(pgo_cov_indexed *profile, const char *path, pgo_failure *err)
{
    profile->path = path;
    pgo_failure *failure = &profile->failure;
    if (pgo_source_open(&profile->source, path, failure) &&
        check_is_indexed(&profile->source, failure))
        pgo_instr_reader_open(&profile->reader, &profile->source, false, failure);
    return pass_on_failure(profile, err);
}

static void offer_entry(pgo_instr_reader *reader, const pgo_cov_symbol *symbol,
                        pgo_cov_counts *counts)
{
    pgo_cov_record kept;
    while (pgo_indexed_next_of_name(reader) &&
           pgo_cov_counts_keep(counts, &reader->record, &kept, reader->err))
        pgo_cov_counts_offer(counts, symbol, reader->record.hash, &kept);
}

static void search_each_name(pgo_instr_reader *reader, pgo_cov_counts *counts)
{
    const pgo_cov_programs *programs = counts->programs;
    reader->source->is_random = true;
    for (size_t i = 0; i < programs->symbols.count && pgo_ok(reader->err); i++)
        if (pgo_indexed_seek(reader, programs->symbols.items[i].md5, (pgo_str){0}))
            offer_entry(reader, &programs->symbols.items[i], counts);
}

/* Entries lie in the order of their hashes, so every look-up misses the cache. Each step is taken
 * for a whole batch, which lets the misses overlap. */
static void find_symbols(const pgo_cov_counts *counts, const uint64_t *md5s, size_t count,
                         const pgo_cov_symbol **symbols)
{
    const pgo_cov_programs *programs = counts->programs;
    pgo_cov_prefetch_symbols(programs, md5s, count);
    for (size_t i = 0; i < count; i++) {
        symbols[i] = pgo_cov_find_symbol(programs, md5s[i]);
        if (!symbols[i])
            continue;
        pgo_prefetch(&programs->functions.items[symbols[i]->first_function]);
        pgo_prefetch(&counts->records[symbols[i]->first_function]);
    }
}

static void scan_entries(pgo_instr_reader *reader, pgo_cov_counts *counts)
{
    pgo_indexed_entry entries[BATCH];
    for (size_t count; (count = pgo_indexed_next_entries(reader, entries, BATCH));) {
        uint64_t md5s[BATCH];
        for (size_t i = 0; i < count; i++)
            md5s[i] = entries[i].md5;
        const pgo_cov_symbol *symbols[BATCH];
        find_symbols(counts, md5s, count, symbols);
        for (size_t i = 0; i < count; i++) {
            if (!symbols[i])
                continue;
            pgo_indexed_enter(reader, &entries[i]);
            offer_entry(reader, symbols[i], counts);
        }
    }
}

typedef struct pgo_cov_indexed_batch {
    struct pgo_cov_indexed_batch *next;
    size_t count;
    uint64_t md5s[BATCH], hashes[BATCH];
    pgo_cov_record records[BATCH];
} batch;

/* Returns the batch that it went to; NULL on failure. */
static batch *keep_record(pgo_cov_indexed *profile, batch *last, pgo_cov_counts *counts)
{
    const pgo_instr_reader *reader = &profile->reader;
    if (!last || last->count == BATCH) {
        batch **link = last ? &last->next : &profile->batches;
        last = *link = PGO_ARENA_NEW(&counts->arena, batch, 1, reader->err);
    }
    if (!last)
        return NULL;
    last->md5s[last->count] = reader->md5;
    last->hashes[last->count] = reader->record.hash;
    pgo_cov_counts_keep(counts, &reader->record, &last->records[last->count++], reader->err);
    return last;
}

void pgo_cov_indexed_read_ahead(pgo_cov_indexed *profile, pgo_cov_counts *counts)
{
    pgo_instr_reader *reader = &profile->reader;
    profile->is_read_ahead = true;
    pgo_arena_expect(&counts->arena, pgo_indexed_entries_left(reader) * sizeof(batch) / BATCH);
    pgo_indexed_entry entries[BATCH];
    batch *last = NULL;
    for (size_t count; (count = pgo_indexed_next_entries(reader, entries, BATCH));) {
        for (size_t i = 0; i < count; i++) {
            pgo_indexed_enter(reader, &entries[i]);
            while (pgo_ok(reader->err) && pgo_indexed_next_of_name(reader))
                last = keep_record(profile, last, counts);
        }
    }
}

static void offer_batches(const pgo_cov_indexed *profile, pgo_cov_counts *counts)
{
    for (const batch *b = profile->batches; b; b = b->next) {
        const pgo_cov_symbol *symbols[BATCH];
        find_symbols(counts, b->md5s, b->count, symbols);
        for (size_t i = 0; i < b->count; i++)
            if (symbols[i])
                pgo_cov_counts_offer(counts, symbols[i], b->hashes[i], &b->records[i]);
    }
}

bool pgo_cov_indexed_offer(pgo_cov_indexed *profile, pgo_cov_counts *counts, pgo_failure *err)
{
    pgo_instr_reader *reader = &profile->reader;
    counts->flags = reader->flags;
    counts->indexed_version = reader->version;
    if (profile->is_read_ahead)
        offer_batches(profile, counts);
    else if (counts->programs->symbols.count <
             pgo_indexed_entries_left(reader) / ENTRIES_PER_SEARCH)
        search_each_name(reader, counts);
    else
        scan_entries(reader, counts);
    return pass_on_failure(profile, err);
}

void pgo_cov_indexed_close(pgo_cov_indexed *profile)
{
    pgo_instr_reader_close(&profile->reader);
    pgo_source_free(&profile->source);
}
