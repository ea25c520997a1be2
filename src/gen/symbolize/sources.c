#include "gen/symbolize/sources.h"

#include "base/workers.h"
#include "sample/arrays.h"

#include <pthread.h>

void pgo_sources_free(pgo_sources *sources)
{
    pgo_count_table_free(&sources->scopes);
    pgo_map_free(&sources->name_of_text);
    pgo_map_free(&sources->places_of_run);
    pgo_arena_free(&sources->arena);
    *sources = (pgo_sources){sources->program, sources->names};
}

size_t pgo_named_frames(const pgo_source_stack *stack)
{
    size_t count = 0;
    while (count < stack->frames.count && stack->frames.items[count].function.size)
        count++;
    return count;
}

/* Consecutive instructions of one place. Of its `depth` scopes, the first `shared` are also those
 * of the row before, and the others follow in the draft's `entered`. */
typedef struct row {
    pgo_location at;
    uint32_t instructions, shared, depth;
} row;

typedef struct link {
    pgo_str name;
    pgo_location site;
} link;

/* A symbolized run whose scopes have no numbers yet. Making one touches nothing that is shared. */
typedef struct draft {
    PGO_VEC(row) rows;
    PGO_VEC(link) entered, chain;
    PGO_VEC(uint32_t) numbers;
    pgo_source_stack stack;
} draft;

static void draft_free(draft *notes)
{
    free(notes->rows.items);
    free(notes->entered.items);
    free(notes->chain.items);
    free(notes->numbers.items);
    free(notes->stack.frames.items);
}

static bool draft_row(draft *notes, uint32_t instructions, pgo_failure *err)
{
    const pgo_source_frame *frames = notes->stack.frames.items;
    size_t depth = pgo_named_frames(&notes->stack), shared = 0;
    if (depth >= PGO_SAMPLE_MAX_DEPTH)
        return pgo_sample_too_deep(err);
    if (!PGO_RESERVE(&notes->chain, depth, err))
        return false;
    pgo_location at = 0;
    for (size_t i = 0; i < depth; at = pgo_frame_location(&frames[i++])) {
        link *old = &notes->chain.items[i];
        if (shared == i && i < notes->chain.count && old->site == at &&
            old->name.data == frames[i].function.data)
            shared++;
        else if (!PGO_PUSH(&notes->entered, err, *old = (link){frames[i].function, at}))
            return false;
    }
    notes->chain.count = depth;
    return PGO_PUSH(&notes->rows, err, (row){at, instructions, (uint32_t)shared, (uint32_t)depth});
}

static bool draft_run(draft *notes, pgo_debug *debug, const pgo_code_run *run, pgo_failure *err)
{
    notes->rows.count = notes->entered.count = notes->chain.count = 0;
    for (size_t first = 0, end; first < run->count; first = end) {
        if (!pgo_symbolize(debug, run->instructions[first].address, &notes->stack, err))
            return false;
        for (end = first + 1;
             end < run->count && run->instructions[end].address < notes->stack.end;)
            end++;
        if (!draft_row(notes, (uint32_t)(end - first), err))
            return false;
    }
    return true;
}

static uint32_t number_scope(pgo_sources *sources, uint32_t caller, link entered, pgo_failure *err)
{
    uint64_t *name = pgo_map_insert(&sources->name_of_text, (uintptr_t)entered.name.data, err);
    if (name && !*name)
        *name = (uintptr_t)pgo_sample_intern(sources->names, entered.name, err);
    return name && *name
               ? pgo_count_table_add(&sources->scopes, caller, entered.site, *name, 0, err)
               : 0;
}

static const pgo_source_location *adopt_draft(pgo_sources *sources, draft *notes,
                                              const pgo_code_run *run, pgo_failure *err)
{
    pgo_source_location *places =
                            PGO_ARENA_NEW(&sources->arena, pgo_source_location, run->count, err),
                        *next = places;
    uint64_t *slot = pgo_map_insert(&sources->places_of_run, run->start, err);
    if (!places || !slot)
        return NULL;
    *slot = (uintptr_t)places;
    size_t entered = 0;
    for (size_t i = 0; i < notes->rows.count; i++) {
        row line = notes->rows.items[i];
        notes->numbers.count = line.shared;
        uint32_t scope = line.shared ? notes->numbers.items[line.shared - 1] : 0;
        while (notes->numbers.count < line.depth) {
            scope = number_scope(sources, scope, notes->entered.items[entered++], err);
            if (!scope || !PGO_PUSH(&notes->numbers, err, scope))
                return NULL;
        }
        while (line.instructions--)
            *next++ = (pgo_source_location){line.at, scope};
    }
    return places;
}

typedef struct preparation {
    pgo_sources *sources;
    const pgo_binary_function *const *functions;
    draft *drafts;
    pthread_mutex_t lock;
} preparation;

static bool prepare_function(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    preparation *work = context;
    const pgo_program *program = work->sources->program;
    const pgo_binary_function *function = work->functions[task];
    for (uint32_t i = 0; i < function->part_count; i++) {
        const pgo_code_run *run = pgo_code_run_at(program->code, function->parts[i].start, err);
        if (!run || run->start != function->parts[i].start)
            continue;
        if (!draft_run(&work->drafts[worker], program->debug, run, err))
            return false;
        pthread_mutex_lock(&work->lock);
        if (!pgo_map_find(&work->sources->places_of_run, run->start))
            adopt_draft(work->sources, &work->drafts[worker], run, err);
        pthread_mutex_unlock(&work->lock);
    }
    return pgo_ok(err);
}

bool pgo_sources_prepare(pgo_sources *sources, const pgo_binary_function *const *functions,
                         size_t count, unsigned threads, pgo_failure *err)
{
    unsigned workers = pgo_worker_count(threads, count);
    preparation work = {sources, functions, PGO_NEW(draft, workers, err),
                        PTHREAD_MUTEX_INITIALIZER};
    if (!work.drafts)
        return false;
    pgo_parallel(threads, count, prepare_function, &work, err);
    for (unsigned i = 0; i < workers; i++)
        draft_free(&work.drafts[i]);
    free(work.drafts);
    return pgo_ok(err);
}

static const pgo_source_location *places_of(pgo_sources *sources, const pgo_code_run *run,
                                            pgo_failure *err)
{
    const uint64_t *known = pgo_map_find(&sources->places_of_run, run->start);
    if (known)
        return pgo_count_table_pointer(*known);
    draft notes = {0};
    const pgo_source_location *places =
        pgo_ok(err) && draft_run(&notes, sources->program->debug, run, err)
            ? adopt_draft(sources, &notes, run, err)
            : NULL;
    draft_free(&notes);
    return places;
}

pgo_source_location pgo_sources_here(pgo_sources *sources, const pgo_walk *walk, pgo_failure *err)
{
    if (walk->run != sources->last_run) {
        sources->last_run = walk->run;
        sources->last_places = places_of(sources, walk->run, err);
    }
    return sources->last_places ? sources->last_places[walk->index] : (pgo_source_location){0};
}

pgo_source_location pgo_sources_at(pgo_sources *sources, uint64_t address, pgo_failure *err)
{
    pgo_walk walk = {sources->program, address, address};
    return pgo_walk_next(&walk, err) ? pgo_sources_here(sources, &walk, err)
                                     : (pgo_source_location){0};
}
