/* For each file:
 *
 *     SF:path   FN:line,name...   FNDA:count,name...   FNF:functions   FNH:those that ran
 *     DA:line,count...   BRDA:line,branch,side,count...   BRF: BRH: LF: LH:   end_of_record
 *
 * A branch in a macro is listed at the macro's definition, and again at the line that uses it. */
#include "coverage/export/export.h"

#include "base/run_both.h"
#include "base/workers.h"
#include "coverage/digits.h"
#include "coverage/listing.h"
#include "coverage/segments.h"
#include "instr/model.h"

#include <pthread.h>

/* Names are most of the output and little of the work, and lines and branches are the reverse. So
 * one thread writes, and copies the names as it goes. The others make the lines and the branches of
 * the files ahead of it, as *blocks*. A block is made by whoever locks it first. */
enum { FILES_AT_ONCE = 128 };

typedef struct block {
    pthread_mutex_t lock;
    bool is_made;
    pgo_buffer text;
} block;

typedef struct lcov {
    const pgo_cov_export_options *options;
    pgo_buffer *out;
    pgo_cov_file *const *files;
    size_t file_count;
    block blocks[2 * FILES_AT_ONCE]; /* the lines of each file, and its branches */
} lcov;

/* Starts to fetch later instances, a link of each chain of pointers at a time. */
static void prefetch_instances(const pgo_cov_file *file, size_t index)
{
    if (index + 24 >= file->instance_count)
        return;
    const pgo_cov_instance *const *instances = file->instances + index;
    pgo_prefetch(instances[24]);
    pgo_prefetch(&instances[24]->name);
    pgo_prefetch(instances[16]->mapping);
    pgo_prefetch(instances[8]->mapping->fragments);
    pgo_prefetch(instances[8]->mapping->regions);
    pgo_prefetch(instances[8]->values + 1);
    pgo_prefetch_item(instances[8]->name.data);
}

typedef enum function_field { START, COUNT } function_field;

static void put_functions(pgo_buffer *out, const pgo_cov_file *file, function_field field)
{
    for (size_t i = 0; i < file->instance_count; i++) {
        prefetch_instances(file, i);
        const pgo_cov_instance *instance = file->instances[i];
        if (!pgo_cov_is_listed_in(instance, file))
            continue;
        char *at = pgo_room_for(out, strlen("FNDA:\n") + PGO_NUMBER_ROOM + instance->name.size);
        if (!at)
            return;
        if (field == START)
            at = pgo_write_number(pgo_write_text(at, "FN:"),
                                  pgo_cov_line_of(instance->mapping->regions[0].start), ',');
        else
            at = pgo_write_number(pgo_write_text(at, "FNDA:"), pgo_cov_count_of(instance), ',');
        at = mempcpy(at, instance->name.data, instance->name.size);
        pgo_written_to(out, pgo_write_text(at, "\n"));
    }
}

static void put_lines(pgo_buffer *out, const pgo_cov_file *file)
{
    pgo_cov_segments segments = {0};
    pgo_cov_segment_file(&segments, file, out->err);
    pgo_cov_line line = pgo_cov_before_lines(&segments);
    while (pgo_ok(out->err) && pgo_cov_next_mapped_line(&segments, &line)) {
        char *at = pgo_room_for(out, strlen("DA:") + 2 * (size_t)PGO_NUMBER_ROOM);
        if (!at)
            break;
        at = pgo_write_number(pgo_write_text(at, "DA:"), line.number, ',');
        pgo_written_to(out, pgo_write_number(at, line.count, '\n'));
    }
    pgo_cov_segments_free(&segments);
}

/* A branch is known by its *route*: the starts of the expansions that lead to it from the body of a
 * function, or if it is listed where it stands, its own start. */
typedef struct routed_branch {
    pgo_cov_place start; /* of the route, which decides most comparisons */
    const pgo_cov_place *route;
    uint32_t length;
    uint32_t position; /* in the order of finding */
    uint64_t counts[2];
} routed_branch;

typedef struct branch_list {
    PGO_VEC(routed_branch) list;
    pgo_cov_place route[PGO_COV_MAX_DEPTH + 1]; /* to the fragment that is being searched */
    uint32_t position;
    pgo_arena arena;
    pgo_failure *err;
} branch_list;

static void add_branch(branch_list *b, pgo_cov_item item, const pgo_cov_place *route,
                       uint32_t length)
{
    routed_branch branch = {route[0],
                            route,
                            length,
                            b->position++,
                            {pgo_cov_branch_count(item, false), pgo_cov_branch_count(item, true)}};
    if (!pgo_cov_is_folded(pgo_cov_branch_of(item)))
        (void)PGO_PUSH(&b->list, b->err, branch);
}

static void add_expanded_branches(branch_list *b, const pgo_cov_instance *instance,
                                  const pgo_cov_region *expansion, uint32_t depth)
{
    const pgo_cov_fragment *f = &instance->mapping->fragments[expansion->expanded];
    if (!f->has_branches)
        return;
    b->route[depth++] = expansion->start;
    for (uint32_t i = f->first_region; i < f[1].first_region; i++)
        if (instance->mapping->regions[i].kind == PGO_COV_EXPANSION)
            add_expanded_branches(b, instance, &instance->mapping->regions[i], depth);
    if (f->first_branch == f[1].first_branch)
        return;
    pgo_cov_place *route = PGO_ARENA_NEW(&b->arena, pgo_cov_place, depth, b->err);
    if (!route)
        return;
    memcpy(route, b->route, depth * sizeof *route);
    for (uint32_t i = f->first_branch; i < f[1].first_branch; i++)
        add_branch(b, (pgo_cov_item){instance, i}, route, depth);
}

static void find_branches(branch_list *b, const pgo_cov_listing *listing)
{
    for (size_t i = 0; i < listing->branches.count; i++) {
        pgo_cov_item item = listing->branches.items[i];
        if (!pgo_cov_is_folded(pgo_cov_branch_of(item)))
            add_branch(b, item, &pgo_cov_branch_of(item)->start, 1);
    }
    b->position = 0;
    for (size_t i = 0; i < listing->expansions.count; i++) {
        pgo_cov_item item = listing->expansions.items[i];
        add_expanded_branches(b, item.instance, pgo_cov_region_of(item), 0);
    }
}

static int compare_routes(const routed_branch *a, const routed_branch *b)
{
    if (a->start != b->start)
        return pgo_compare(a->start, b->start);
    for (size_t i = 1; i < pgo_min(a->length, b->length); i++)
        if (a->route[i] != b->route[i])
            return pgo_compare(a->route[i], b->route[i]);
    return pgo_compare(a->length, b->length);
}

static int by_route(const void *a, const void *b)
{
    const routed_branch *x = a, *y = b;
    int order = compare_routes(x, y);
    return order ? order : pgo_compare(x->position, y->position);
}

/* Returns how many are left. */
static size_t join_equal_routes(routed_branch *branches, size_t count)
{
    size_t kept = count > 0;
    for (size_t i = 1; i < count; i++) {
        routed_branch *last = &branches[kept - 1];
        if (compare_routes(last, &branches[i]) != 0) {
            branches[kept++] = branches[i];
            continue;
        }
        last->counts[false] += branches[i].counts[false];
        last->counts[true] += branches[i].counts[true];
    }
    return kept;
}

/* llvm-cov writes only the low 32 bits of these counts. */
static void put_branch(pgo_buffer *out, const routed_branch *branch, uint64_t number_in_line)
{
    uint32_t counts[2] = {(uint32_t)branch->counts[true], (uint32_t)branch->counts[false]};
    for (size_t side = 0; side < 2; side++) {
        char *at = pgo_room_for(out, strlen("BRDA:") + 4 * (size_t)PGO_NUMBER_ROOM);
        if (!at)
            return;
        at = pgo_write_number(pgo_write_text(at, "BRDA:"), pgo_cov_line_of(branch->start), ',');
        at = pgo_write_number(pgo_write_number(at, number_in_line, ','), 2 * number_in_line + side,
                              ',');
        bool was_reached = counts[0] || counts[1];
        pgo_written_to(out, was_reached ? pgo_write_number(at, counts[side], '\n')
                                        : pgo_write_text(at, "-\n"));
    }
}

static void put_branches(pgo_buffer *out, const pgo_cov_file *file, bool keeps_instances_apart)
{
    pgo_cov_listing listing = {0};
    unsigned wanted = PGO_COV_LIST_BRANCHES | PGO_COV_LIST_EXPANSIONS;
    if (keeps_instances_apart)
        pgo_cov_list_file(&listing, file, wanted, out->err);
    else
        pgo_cov_list_sums(&listing, file, wanted, out->err);
    branch_list b = {.err = out->err};
    find_branches(&b, &listing);
    routed_branch *branches = b.list.items;
    pgo_sort(branches, b.list.count, sizeof *branches, by_route);
    size_t count = keeps_instances_apart ? b.list.count : join_equal_routes(branches, b.list.count);
    for (size_t i = 0, first_of_line = 0; i < count; i++) {
        if (pgo_cov_line_of(branches[i].start) != pgo_cov_line_of(branches[first_of_line].start))
            first_of_line = i;
        put_branch(out, &branches[i], i - first_of_line);
    }
    free(b.list.items);
    pgo_arena_free(&b.arena);
    pgo_cov_listing_free(&listing);
}

static void put_ratio(pgo_buffer *out, const char *key, pgo_cov_ratio ratio)
{
    pgo_putf(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", key, ratio.total, key, ratio.covered);
}

/* The caller holds its lock. */
static void make_block(lcov *l, size_t index, pgo_failure *err)
{
    block *b = &l->blocks[index];
    if (b->is_made)
        return;
    const pgo_cov_file *file = l->files[index / 2];
    pgo_buffer out = {.err = err};
    if (index % 2 == 0) {
        put_ratio(&out, "FN", file->totals.of[PGO_COV_FUNCTIONS]);
        if (!l->options->only_totals)
            put_lines(&out, file);
    } else {
        if (!l->options->only_totals && !l->options->skips_branches)
            put_branches(&out, file, l->options->keeps_instances_apart);
        if (!l->options->skips_branches)
            put_ratio(&out, "BR", file->totals.of[PGO_COV_BRANCHES]);
        put_ratio(&out, "L", file->totals.of[PGO_COV_LINES]);
        pgo_put(&out, "end_of_record\n");
    }
    b->text = out;
    b->is_made = true;
}

static bool make_block_if_free(void *context, unsigned worker, size_t index, pgo_failure *err)
{
    (void)worker;
    lcov *l = context;
    if (pthread_mutex_trylock(&l->blocks[index].lock) == 0) {
        make_block(l, index, err);
        pthread_mutex_unlock(&l->blocks[index].lock);
    }
    return pgo_ok(err);
}

static bool make_blocks(void *context, pgo_failure *err)
{
    lcov *l = context;
    size_t count = 2 * l->file_count;
    unsigned helpers = pgo_worker_count(l->options->threads, count + 1) - 1;
    return helpers == 0 || pgo_parallel(helpers, count, make_block_if_free, l, err);
}

/* Rather than wait for a block that is being made, the writer makes later ones. */
static void put_block(lcov *l, size_t index, pgo_failure *err)
{
    block *b = &l->blocks[index];
    for (size_t later = index + 1; pthread_mutex_trylock(&b->lock) != 0; later++) {
        if (later == 2 * l->file_count) {
            pthread_mutex_lock(&b->lock);
            break;
        }
        make_block_if_free(l, 0, later, err);
    }
    make_block(l, index, err);
    pgo_put_block(l->out, b->text.data, b->text.size);
    pgo_buffer_free(&b->text);
    pthread_mutex_unlock(&b->lock);
}

static bool put_files(void *context, pgo_failure *err)
{
    lcov *l = context;
    for (size_t i = 0; i < l->file_count && pgo_ok(err); i++) {
        pgo_putf(l->out, "SF:%s\n", l->files[i]->path.data);
        if (!l->options->only_totals && !l->options->skips_functions) {
            put_functions(l->out, l->files[i], START);
            put_functions(l->out, l->files[i], COUNT);
        }
        put_block(l, 2 * i, err);
        put_block(l, 2 * i + 1, err);
    }
    return pgo_ok(err);
}

bool pgo_cov_put_lcov(pgo_buffer *out, const pgo_cov_files *files,
                      const pgo_cov_export_options *options)
{
    for (size_t first = 0; first < files->count && pgo_ok(out->err); first += FILES_AT_ONCE) {
        lcov l = {options, out, files->items + first, pgo_min(files->count - first, FILES_AT_ONCE)};
        for (size_t i = 0; i < 2 * l.file_count; i++)
            l.blocks[i] = (block){.lock = PTHREAD_MUTEX_INITIALIZER};
        pgo_run_both(options->threads, put_files, make_blocks, &l, out->err);
        for (size_t i = 0; i < 2 * l.file_count; i++)
            pgo_buffer_free(&l.blocks[i].text);
    }
    return pgo_ok(out->err);
}
