#include "coverage/result/profiles.h"

#include "instr/indexed/format.h"
#include "merge/classify.h"
#include "merge/instr/stage.h"
#include "merge/instr/traits.h"
#include "merge/merge.h"

enum { LLVM_18_RAW_VERSION = 9, BATCH = 64 };

/* NULL on failure, here and below. */
static pgo_cov_origin *origin_of(pgo_cov_thread_sums *thread, pgo_cov_origin wanted,
                                 pgo_failure *err)
{
    uint64_t hash = 2U * wanted.is_merged + wanted.is_llvm_18;
    for (size_t i = 0; i < wanted.build_id_count; i++)
        hash = pgo_hash_pair(hash, pgo_md5(wanted.build_ids[i]));
    uint64_t *number = pgo_map_insert(&thread->origin_of_hash, hash, err);
    if (!number)
        return NULL;
    if (*number)
        return &thread->origins.items[*number - 1];
    pgo_str *ids = PGO_ARENA_NEW(&thread->arena, pgo_str, wanted.build_id_count, err);
    for (size_t i = 0; ids && i < wanted.build_id_count; i++)
        ids[i] = pgo_arena_copy(&thread->arena, wanted.build_ids[i], err);
    wanted.build_ids = ids;
    if (!pgo_ok(err) || !PGO_PUSH(&thread->origins, err, wanted))
        return NULL;
    *number = thread->origins.count;
    return &thread->origins.items[*number - 1];
}

static pgo_cov_sum *sum_of(pgo_cov_thread_sums *thread, pgo_cov_origin *origin,
                           const pgo_tally *tally, pgo_failure *err)
{
    uint64_t *number = pgo_map_insert(&origin->sum_of_tally, (uintptr_t)tally, err);
    if (!number)
        return NULL;
    if (*number)
        return &thread->sums.items[*number - 1];
    const pgo_shape *shape = &tally->record.shape;
    size_t size = shape->counters * sizeof(uint64_t) + shape->bitmap_bytes;
    pgo_cov_sum sum = {tally->name->md5, tally->record.hash,
                       pgo_arena_alloc(&thread->arena, size, 1, err), shape->counters,
                       shape->bitmap_bytes};
    if (!sum.counters || !PGO_PUSH(&origin->sums, err, (uint32_t)thread->sums.count))
        return NULL;
    if (!PGO_PUSH(&thread->sums, err, sum))
        return NULL;
    *number = thread->sums.count;
    return &thread->sums.items[*number - 1];
}

/* The additions of a stage, from `record` up to `next`. */
static void add_record(pgo_cov_sum *sum, const pgo_stage *stage, pgo_staged_record record,
                       pgo_staged_record next)
{
    for (size_t i = record.first_count; i < next.first_count; i++) {
        pgo_staged_count staged = stage->counts.items[i];
        uint64_t *counter = &sum->counters[staged.counter - record.tally->counters];
        *counter = pgo_add_saturating(*counter, pgo_mul_saturating(staged.count, stage->weight));
    }
    uint8_t *bitmap = (uint8_t *)(sum->counters + sum->counter_count);
    for (size_t i = record.first_bits; i < next.first_bits; i++)
        bitmap[stage->bits.items[i].byte - record.tally->record.bitmap] |=
            stage->bits.items[i].bits;
}

static void pack_record(pgo_buffer *out, size_t sum, const pgo_stage *stage,
                        pgo_staged_record record, pgo_staged_record next)
{
    pgo_put_uleb(out, sum);
    pgo_put_uleb(out, next.first_count - record.first_count);
    for (size_t i = record.first_count; i < next.first_count; i++) {
        pgo_put_uleb(out, (uint64_t)(stage->counts.items[i].counter - record.tally->counters));
        pgo_put_uleb(out, stage->counts.items[i].count);
    }
}

/* A slot, its sum and the counters lie apart, and each is found from the one before. So each step
 * is a loop over a batch of records, which starts to fetch what the next reads. */
static void prefetch_sums(const pgo_cov_thread_sums *thread, const pgo_map *sum_of_tally,
                          const pgo_staged_record *records, size_t count)
{
    const pgo_cov_sum *sums[BATCH];
    size_t found = 0;
    for (size_t i = 0; i < count && sum_of_tally->count; i++) {
        size_t slot = pgo_hash_u64((uintptr_t)records[i].tally) & (sum_of_tally->capacity - 1);
        pgo_prefetch(&sum_of_tally->slots[slot]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t *number = pgo_map_find(sum_of_tally, (uintptr_t)records[i].tally);
        if (!number) {
            pgo_prefetch(records[i].tally->name);
            continue;
        }
        sums[found] = &thread->sums.items[*number - 1];
        pgo_prefetch(sums[found++]);
    }
    for (size_t i = 0; i < found; i++)
        pgo_prefetch(sums[i]->counters);
}

static bool add_records(pgo_cov_thread_sums *thread, pgo_cov_origin wanted, const pgo_stage *stage,
                        size_t first, size_t end, bool packs, pgo_failure *err)
{
    pgo_cov_origin *origin = origin_of(thread, wanted, err);
    const pgo_staged_record after_last = {NULL, stage->counts.count, stage->bits.count};
    for (size_t i = first; origin && i < end; i++) {
        if ((i - first) % BATCH == 0)
            prefetch_sums(thread, &origin->sum_of_tally, &stage->records.items[i],
                          pgo_min(BATCH, end - i));
        pgo_staged_record record = stage->records.items[i];
        pgo_staged_record next =
            i + 1 < stage->records.count ? stage->records.items[i + 1] : after_last;
        pgo_cov_sum *sum = sum_of(thread, origin, record.tally, err);
        if (!sum)
            return false;
        add_record(sum, stage, record, next);
        if (packs)
            pack_record(&thread->packed, (size_t)(sum - thread->sums.items), stage, record, next);
    }
    return pgo_ok(err);
}

static bool take_counts(void *context, const pgo_staged_input *staged, pgo_failure *err)
{
    pgo_cov_profiles *profiles = context;
    if (!profiles->threads[staged->worker])
        profiles->threads[staged->worker] = PGO_NEW(pgo_cov_thread_sums, 1, err);
    pgo_cov_thread_sums *thread = profiles->threads[staged->worker];
    if (!thread)
        return false;
    const pgo_stage *stage = staged->stage;
    thread->flags_set |= staged->traits->flags_set;
    thread->flags_clear |= staged->traits->flags_clear;
    thread->packed.size = 0;
    thread->packed.err = err;
    bool packs = profiles->runs != NULL;
    bool is_llvm_18 = staged->traits->raw_versions == 1U << LLVM_18_RAW_VERSION ||
                      staged->traits->indexed_versions == 1U << PGO_INDEXED_BITMAPS;
    if (stage->modules.count == 0) {
        pgo_cov_origin all = {staged->build_ids->items, staged->build_ids->count, true, is_llvm_18};
        add_records(thread, all, stage, 0, stage->records.count, packs, err);
    }
    for (size_t i = 0; i < stage->modules.count && pgo_ok(err); i++) {
        const pgo_staged_module *module = &stage->modules.items[i];
        pgo_cov_origin one = {&module->build_id, module->build_id.size != 0, false, is_llvm_18};
        size_t end = i + 1 < stage->modules.count ? module[1].first_record : stage->records.count;
        add_records(thread, one, stage, module->first_record, end, packs, err);
    }
    if (packs)
        profiles->runs[stage->input] = (pgo_cov_packed_run){
            thread, pgo_arena_copy(&thread->arena, pgo_buffer_text(&thread->packed), err)};
    return pgo_ok(err);
}

static bool require_counters(void *context, const pgo_merge_survey *survey,
                             pgo_merge_request *request, pgo_failure *err)
{
    (void)context;
    (void)request;
    if (!(survey->contents & (1U << PGO_CONTENT_SAMPLE | PGO_ONLY_MEMPROF_CONTENTS)))
        return true;
    pgo_source source = {0};
    for (size_t i = 0; i < survey->inputs->list.count && pgo_ok(err); i++) {
        const pgo_input *input = &survey->inputs->list.items[i];
        if (input->status != PGO_INPUT_PENDING || !pgo_input_open(input, &source, err))
            continue;
        if (pgo_classify(&source, err) >= PGO_CONTENT_RAW_MEMPROF)
            pgo_failure_set_in(err, input->path, PGO_INCOMPATIBLE,
                               "a profile of samples or of memory tells nothing of coverage; run a "
                               "program built with -fprofile-instr-generate -fcoverage-mapping");
    }
    pgo_source_free(&source);
    return pgo_ok(err);
}

bool pgo_cov_read_profiles(pgo_cov_profiles *profiles, const pgo_cov_inputs *inputs,
                           const pgo_cov_request *request, pgo_failure *err)
{
    if (request->needs_runs)
        profiles->runs = PGO_NEW(pgo_cov_packed_run, inputs->profiles.count, err);
    pgo_merge_request merge = PGO_MERGE_DEFAULTS;
    merge.from.specs = inputs->profiles.items;
    merge.from.spec_count = inputs->profiles.count;
    merge.kind = PGO_INSTR_KIND;
    merge.failure_mode =
        request->tolerates_damage ? PGO_FAIL_IF_ALL_INVALID : PGO_FAIL_IF_ANY_INVALID;
    merge.allows_empty = true;
    merge.correlation.mode = PGO_CORRELATE_BINARY;
    merge.correlation.paths = inputs->correlated.items;
    merge.correlation.path_count = inputs->correlated.count;
    merge.binary_access = request->access;
    merge.threads = request->threads;
    merge.observer = request->observer;
    merge.hooks = (pgo_merge_hooks){profiles, require_counters, .takes_counts = take_counts};
    pgo_merge_result result;
    pgo_merge(&merge, &result, err);
    if (err->status == PGO_UNRECOGNIZED)
        pgo_failure_advise(err, "nor is it a program, a library or an object file");
    else if (inputs->profiles.count > 1 && !request->tolerates_damage &&
             (err->status == PGO_MALFORMED || err->status == PGO_TRUNCATED))
        pgo_failure_advise(err, "--failure-mode=all goes on without such profiles");
    pgo_merge_result_free(&result);

    uint64_t flags_set = 0, flags_clear = 0;
    for (size_t i = 0; i < PGO_MAX_WORKERS; i++) {
        if (!profiles->threads[i])
            continue;
        flags_set |= profiles->threads[i]->flags_set;
        flags_clear |= profiles->threads[i]->flags_clear;
    }
    profiles->has_only_bits = flags_set & ~flags_clear & PGO_FLAG_BYTE_COVERAGE;
    profiles->is_for_pgo = flags_set & ~flags_clear & PGO_FLAG_IR;
    return pgo_ok(err);
}

void pgo_cov_profiles_free(pgo_cov_profiles *profiles)
{
    for (size_t i = 0; i < PGO_MAX_WORKERS; i++) {
        pgo_cov_thread_sums *thread = profiles->threads[i];
        if (!thread)
            continue;
        for (size_t o = 0; o < thread->origins.count; o++) {
            free(thread->origins.items[o].sums.items);
            pgo_map_free(&thread->origins.items[o].sum_of_tally);
        }
        free(thread->origins.items);
        free(thread->sums.items);
        pgo_map_free(&thread->origin_of_hash);
        pgo_buffer_free(&thread->packed);
        pgo_arena_free(&thread->arena);
        free(thread);
    }
    free(profiles->runs);
    *profiles = (pgo_cov_profiles){0};
}
