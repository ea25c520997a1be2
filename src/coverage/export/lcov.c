/* For each file:
 *
 *     SF:path   FN:line,name...   FNDA:count,name...   FNF:functions   FNH:those that ran
 *     DA:line,count...   BRDA:line,branch,side,count...   BRF: BRH: LF: LH:   end_of_record
 *
 * A branch in a macro is listed at the macro's definition, and again at the line that uses it. */
#include "coverage/export/export.h"

#include "base/parts.h"
#include "coverage/digits.h"
#include "coverage/listing.h"
#include "coverage/segments.h"
#include "instr/model.h"

/* Names are most of the output, so a file with many is cut into parts that stay in the cache. Its
 * lines and its branches are most of the work, and are made side by side. */
typedef struct part {
    const pgo_cov_file *file;
    enum { STARTS, COUNTS, LINES, BRANCHES } kind;
    size_t first, end; /* among the file's instances */
} part;

typedef struct lcov {
    const pgo_cov_export_options *options;
    PGO_VEC(part) parts;
} lcov;

enum { INSTANCES_PER_PART = 1024 };

static void put_functions(pgo_buffer *out, const part *p)
{
    enum { AHEAD = 8 };
    for (size_t i = p->first; i < p->end; i++) {
        if (i + AHEAD < p->end)
            pgo_prefetch_item(p->file->instances[i + AHEAD]->name.data);
        const pgo_cov_instance *instance = p->file->instances[i];
        if (!pgo_cov_is_listed_in(instance, p->file))
            continue;
        char *at = pgo_room_for(out, strlen("FNDA:\n") + PGO_NUMBER_ROOM + instance->name.size);
        if (!at)
            return;
        if (p->kind == STARTS)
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

static void put_part(void *context, size_t index, pgo_buffer *out)
{
    const lcov *l = context;
    const part *p = &l->parts.items[index];
    const pgo_cov_file *file = p->file;
    if (index == 0 || p[-1].kind == BRANCHES)
        pgo_putf(out, "SF:%s\n", file->path.data);
    if (p->kind < LINES) {
        put_functions(out, p);
        return;
    }
    if (p->kind == LINES) {
        put_ratio(out, "FN", file->totals.of[PGO_COV_FUNCTIONS]);
        if (!l->options->only_totals)
            put_lines(out, file);
        return;
    }
    if (!l->options->only_totals && !l->options->skips_branches)
        put_branches(out, file, l->options->keeps_instances_apart);
    if (!l->options->skips_branches)
        put_ratio(out, "BR", file->totals.of[PGO_COV_BRANCHES]);
    put_ratio(out, "L", file->totals.of[PGO_COV_LINES]);
    pgo_put(out, "end_of_record\n");
}

bool pgo_cov_put_lcov(pgo_buffer *out, const pgo_cov_files *files,
                      const pgo_cov_export_options *options)
{
    lcov l = {options};
    bool has_functions = !options->only_totals && !options->skips_functions;
    for (size_t f = 0; f < files->count; f++) {
        const pgo_cov_file *file = files->items[f];
        for (int kind = STARTS; has_functions && kind < LINES; kind++)
            for (size_t i = 0; i < file->instance_count; i += INSTANCES_PER_PART)
                (void)PGO_PUSH(
                    &l.parts, out->err,
                    (part){file, kind, i, pgo_min(i + INSTANCES_PER_PART, file->instance_count)});
        (void)PGO_PUSH(&l.parts, out->err, (part){file, LINES});
        (void)PGO_PUSH(&l.parts, out->err, (part){file, BRANCHES});
    }
    if (pgo_ok(out->err))
        pgo_put_parts(out, options->threads, l.parts.count, put_part, &l);
    free(l.parts.items);
    return pgo_ok(out->err);
}
