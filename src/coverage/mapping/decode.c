/* The stored lists are read into scratch space, where counts are still tagged. Then the fragments
 * are walked as the text reads, through each expansion, which gives expansions their counts and
 * decisions their conditions. Last, the expressions that are in use are put in an order in which
 * one pass evaluates them, and every count becomes the index of a value. */
#include "coverage/mapping/decode.h"

#include "base/cursor.h"
#include "coverage/mapping/decision.h"
#include "coverage/mapping/malformed.h"
#include "coverage/mapping/pairing.h"

enum { TAG_ZERO, TAG_COUNTER, TAG_DIFFERENCE, TAG_SUM, TAG_MASK = 3, TAG_BITS = 2 };
enum { EXPANSION_BIT = 1 << TAG_BITS, HEAD_BITS = TAG_BITS + 1 };
enum { MAX_CONDITIONS = INT16_MAX - 1 };

#define GAP_BIT (UINT32_C(1) << 31)

typedef struct stored_expression {
    uint32_t operands[2];
    bool is_sum; /* those who refer to it tell */
    enum { UNSEEN, OPEN, PLACED } state;
    uint32_t position; /* once it is placed */
} stored_expression;

/* A stored region of any kind, for the walk. */
typedef struct entry {
    pgo_cov_kind kind;
    uint32_t index; /* among the regions, the conditions or the decisions, as the kind says */
} entry;

typedef struct fragment_state {
    uint32_t first_entry;
    uint32_t count; /* of its first region */
    bool is_expanded;
} fragment_state;

struct pgo_cov_decoder {
    pgo_cursor in;
    pgo_failure *err;
    pgo_arena *arena;
    pgo_cov_mapping *mapping;
    pgo_cov_fragment *fragments;
    size_t walked; /* fragments */

    PGO_VEC(stored_expression) expressions;
    PGO_VEC(fragment_state) states;
    PGO_VEC(entry) entries;
    PGO_VEC(pgo_cov_region) regions;
    PGO_VEC(pgo_cov_branch) branches;
    PGO_VEC(pgo_cov_condition) conditions;
    PGO_VEC(pgo_cov_decision) decisions;

    pgo_cov_pairing pairing;
    PGO_VEC(uint32_t) stack, order; /* of expressions */
};

pgo_cov_decoder *pgo_cov_decoder_new(pgo_failure *err)
{
    return PGO_NEW(pgo_cov_decoder, 1, err);
}

void pgo_cov_decoder_free(pgo_cov_decoder *d)
{
    if (!d)
        return;
    free(d->expressions.items);
    free(d->states.items);
    free(d->entries.items);
    free(d->regions.items);
    free(d->branches.items);
    free(d->conditions.items);
    free(d->decisions.items);
    pgo_cov_pairing_free(&d->pairing);
    free(d->stack.items);
    free(d->order.items);
    free(d);
}

static uint32_t read_long_number(pgo_cov_decoder *d, uint64_t limit, const char *what)
{
    size_t at = d->in.at;
    uint64_t number = pgo_read_uleb(&d->in, what);
    if (number < limit)
        return (uint32_t)number;
    pgo_cov_malformed(d->err, "%s at byte %zu is %" PRIu64 ", and must be below %" PRIu64, what, at,
                      number, limit);
    return 0;
}

/* A number below `limit`. Nearly all have one byte or two. */
static inline uint32_t read_number(pgo_cov_decoder *d, uint64_t limit, const char *what)
{
    if (pgo_cursor_left(&d->in) >= 2) {
        const uint8_t *bytes = d->in.data + d->in.at;
        uint32_t is_long = bytes[0] >> 7, high = bytes[1] & -is_long;
        uint32_t number = (bytes[0] & 0x7f) | high << 7;
        if (high < 0x80 && number < limit) {
            d->in.at += 1 + is_long;
            return number;
        }
    }
    return read_long_number(d, limit, what);
}

/* The length of a list whose items have at least `item_size` bytes. */
static uint32_t read_length(pgo_cov_decoder *d, size_t item_size, const char *what)
{
    return read_number(d, pgo_cursor_left(&d->in) / item_size + 1, what);
}

static inline uint32_t check_count(pgo_cov_decoder *d, uint32_t count)
{
    uint32_t tag = count & TAG_MASK, number = count >> TAG_BITS;
    if (tag == TAG_COUNTER && number >= PGO_COV_MAX_COUNTERS) {
        pgo_cov_malformed(d->err, "the counter before byte %zu is past the limit of %d", d->in.at,
                          PGO_COV_MAX_COUNTERS);
        return 0;
    }
    if (tag < TAG_DIFFERENCE)
        return tag == TAG_ZERO ? 0 : count;
    if (number >= d->expressions.count) {
        pgo_cov_malformed(d->err, "the count before byte %zu is expression %" PRIu32 " of %zu",
                          d->in.at, number, d->expressions.count);
        return 0;
    }
    d->expressions.items[number].is_sum = tag == TAG_SUM;
    return count;
}

static uint32_t read_count(pgo_cov_decoder *d)
{
    return check_count(d, read_number(d, UINT32_MAX, "a count"));
}

static bool start_mapping(pgo_cov_decoder *d, pgo_cov_path_list paths)
{
    d->fragments = PGO_ARENA_NEW(d->arena, pgo_cov_fragment, paths.count + 1, d->err);
    if (!d->fragments || !PGO_RESERVE(&d->states, paths.count + 1, d->err))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        d->fragments[i].path = paths.items[i];
        d->states.items[i] = (fragment_state){0};
    }
    *d->mapping =
        (pgo_cov_mapping){.fragments = d->fragments, .fragment_count = (uint32_t)paths.count};
    return true;
}

static bool read_expressions(pgo_cov_decoder *d)
{
    uint32_t count = read_length(d, 2, "the number of expressions");
    if (!PGO_RESERVE(&d->expressions, count, d->err))
        return false;
    d->expressions.count = count;
    for (uint32_t i = 0; i < count; i++)
        d->expressions.items[i] = (stored_expression){0};
    for (size_t i = 0; i < 2 * (size_t)count; i++)
        d->expressions.items[i / 2].operands[i % 2] = read_count(d);
    return pgo_ok(d->err);
}

/* `*line` is where the previous region of the fragment starts. Returns whether it is a gap. */
static inline bool read_range(pgo_cov_decoder *d, uint32_t *line, pgo_cov_place *start,
                              pgo_cov_place *end)
{
    *line += read_number(d, PGO_COV_MAX_LINE - *line, "the distance to a region's line");
    uint32_t start_column = read_number(d, UINT64_C(1) << 32, "a column");
    uint32_t end_line = *line + read_number(d, PGO_COV_MAX_LINE - *line, "a region's height");
    uint32_t stored_column = read_number(d, UINT32_MAX, "a column");
    uint32_t end_column = stored_column & ~GAP_BIT;
    if (start_column == 0 && end_column == 0) { /* whole lines */
        start_column = 1;
        end_column = UINT32_MAX;
    }
    *start = pgo_cov_place_at(*line, start_column);
    *end = pgo_cov_place_at(end_line, end_column);
    if (*start > *end)
        pgo_cov_malformed(d->err, "the region before byte %zu ends before it starts", d->in.at);
    return stored_column & GAP_BIT;
}

static void add_entry(pgo_cov_decoder *d, pgo_cov_kind kind, size_t index)
{
    d->entries.items[d->entries.count++] = (entry){kind, (uint32_t)index};
}

static inline void read_plain_region(pgo_cov_decoder *d, pgo_cov_region region, uint32_t *line)
{
    if (read_range(d, line, &region.start, &region.end) && region.kind != PGO_COV_EXPANSION)
        region.kind = PGO_COV_GAP;
    add_entry(d, region.kind, d->regions.count);
    d->regions.items[d->regions.count++] = region;
}

/* Ids are stored plus 1, so that 0 ends the decision. */
static int32_t read_condition_id(pgo_cov_decoder *d)
{
    return (int32_t)read_number(d, MAX_CONDITIONS + 1, "the id of a condition") - 1;
}

/* Returns its count for true. */
static uint32_t read_branch(pgo_cov_decoder *d, pgo_cov_kind kind, uint32_t fragment,
                            uint32_t *line)
{
    pgo_cov_branch branch = {.fragment = fragment, .kind = kind};
    branch.values[true] = read_count(d);
    branch.values[false] = read_count(d);
    if (kind == PGO_COV_CONDITION) {
        pgo_cov_condition condition = {.branch = (uint32_t)d->branches.count};
        condition.id = (uint32_t)read_condition_id(d);
        condition.next[true] = read_condition_id(d);
        condition.next[false] = read_condition_id(d);
        if (PGO_PUSH(&d->conditions, d->err, condition))
            add_entry(d, kind, d->conditions.count - 1);
    } else {
        add_entry(d, kind, 0);
    }
    read_range(d, line, &branch.start, &branch.end);
    d->fragments[fragment].has_branches = true;
    return PGO_PUSH(&d->branches, d->err, branch) ? branch.values[true] : 0;
}

static void read_decision(pgo_cov_decoder *d, uint32_t fragment, uint32_t *line)
{
    pgo_cov_decision decision = {.fragment = fragment};
    decision.bitmap_index = read_number(d, UINT32_MAX, "the place of a decision in the bitmap");
    decision.condition_count = read_number(d, MAX_CONDITIONS + 1, "the number of conditions");
    read_range(d, line, &decision.start, &decision.end);
    if (PGO_PUSH(&d->decisions, d->err, decision))
        add_entry(d, PGO_COV_DECISION, d->decisions.count - 1);
}

static void mark_expanded(pgo_cov_decoder *d, uint32_t fragment)
{
    if (fragment >= d->mapping->fragment_count || d->states.items[fragment].is_expanded)
        pgo_cov_malformed(d->err,
                          "the region before byte %zu expands file %" PRIu32
                          ", which is missing or expanded already",
                          d->in.at, fragment);
    else
        d->states.items[fragment].is_expanded = true;
}

/* Returns its count. */
static inline uint32_t read_region(pgo_cov_decoder *d, uint32_t fragment, uint32_t *line)
{
    uint32_t head = read_number(d, UINT32_MAX, "the head of a region"), rest = head >> HEAD_BITS;
    pgo_cov_region region = {.fragment = fragment};
    if (head & TAG_MASK) {
        region.value = check_count(d, head);
    } else if (head & EXPANSION_BIT) {
        region.kind = PGO_COV_EXPANSION;
        region.expanded = rest;
        mark_expanded(d, rest);
    } else if (rest == PGO_COV_CODE || rest == PGO_COV_SKIPPED) {
        region.kind = (pgo_cov_kind)rest;
    } else if (rest == PGO_COV_BRANCH || rest == PGO_COV_CONDITION) {
        return read_branch(d, (pgo_cov_kind)rest, fragment, line);
    } else if (rest == PGO_COV_DECISION) {
        read_decision(d, fragment, line);
        return 0;
    } else {
        pgo_cov_malformed(d->err, "the region before byte %zu has the unknown kind %" PRIu32,
                          d->in.at, rest);
    }
    read_plain_region(d, region, line);
    return region.value;
}

static void start_fragment(pgo_cov_decoder *d, uint32_t fragment)
{
    d->states.items[fragment].first_entry = (uint32_t)d->entries.count;
    d->fragments[fragment].first_region = (uint32_t)d->regions.count;
    d->fragments[fragment].first_branch = (uint32_t)d->branches.count;
}

static bool read_regions(pgo_cov_decoder *d)
{
    enum { SMALLEST_REGION = 5 };
    for (uint32_t fragment = 0; fragment < d->mapping->fragment_count; fragment++) {
        start_fragment(d, fragment);
        uint32_t count = read_length(d, SMALLEST_REGION, "the number of regions"), line = 0;
        if (!PGO_RESERVE(&d->entries, d->entries.count + count, d->err) ||
            !PGO_RESERVE(&d->regions, d->regions.count + count, d->err))
            return false;
        for (uint32_t i = 0; i < count && pgo_ok(d->err); i++) {
            uint32_t value = read_region(d, fragment, &line);
            if (i == 0)
                d->states.items[fragment].count = value;
        }
    }
    start_fragment(d, d->mapping->fragment_count);
    return pgo_ok(d->err);
}

static void *keep(pgo_cov_decoder *d, const void *items, size_t count, size_t item_size)
{
    void *copy = pgo_arena_alloc(d->arena, count, item_size, d->err);
    return copy && count ? memcpy(copy, items, count * item_size) : copy;
}

static bool walk_fragment(pgo_cov_decoder *d, uint32_t fragment, unsigned depth)
{
    if (depth > PGO_COV_MAX_DEPTH)
        return pgo_fail(d->err, PGO_UNSUPPORTED, "macros nest deeper than the limit of %d",
                        PGO_COV_MAX_DEPTH);
    d->walked++;
    fragment_state *state = &d->states.items[fragment];
    for (uint32_t i = state->first_entry; i < state[1].first_entry; i++) {
        entry e = d->entries.items[i];
        if (e.kind == PGO_COV_EXPANSION) {
            pgo_cov_region *region = &d->regions.items[e.index];
            d->pairing.at.items[fragment] = (pgo_cov_range){region->start, region->end};
            d->fragments[region->expanded].is_in_body = d->fragments[fragment].is_in_body;
            if (!walk_fragment(d, region->expanded, depth + 1))
                return false;
            region->value = d->states.items[region->expanded].count;
            if (i == state->first_entry)
                state->count = region->value;
            d->fragments[fragment].has_branches |= d->fragments[region->expanded].has_branches;
        } else if (e.kind == PGO_COV_DECISION) {
            pgo_cov_meet_decision(&d->pairing, &d->decisions.items[e.index], d->err);
        } else if (e.kind == PGO_COV_CONDITION) {
            const pgo_cov_condition *condition = &d->conditions.items[e.index];
            const pgo_cov_branch *branch = &d->branches.items[condition->branch];
            d->pairing.at.items[fragment] = (pgo_cov_range){branch->start, branch->end};
            pgo_cov_meet_condition(&d->pairing, condition, d->arena, d->err);
        }
    }
    pgo_cov_leave_fragment(&d->pairing, fragment);
    return pgo_ok(d->err);
}

/* No fragment is expanded twice, so one that no walk reaches is part of a cycle. */
static bool walk_fragments(pgo_cov_decoder *d)
{
    d->walked = 0;
    if (!pgo_cov_pairing_start(&d->pairing, d->mapping->fragment_count, d->err))
        return false;
    for (uint32_t fragment = 0; fragment < d->mapping->fragment_count; fragment++) {
        if (d->states.items[fragment].is_expanded)
            continue;
        if (d->walked == 0) {
            d->mapping->body = fragment;
            d->fragments[fragment].is_in_body = true;
        }
        if (!walk_fragment(d, fragment, 0))
            return false;
    }
    return d->walked == d->mapping->fragment_count ||
           pgo_cov_malformed(d->err, "a macro expands to itself");
}

/* Notes that the count is in use. Returns whether it is an expression that is still to be placed.
 */
static inline bool use_count(pgo_cov_decoder *d, uint32_t count)
{
    uint32_t tag = count & TAG_MASK, number = count >> TAG_BITS;
    if (tag == TAG_COUNTER && number >= d->mapping->counter_count)
        d->mapping->counter_count = number + 1;
    return tag >= TAG_DIFFERENCE && d->expressions.items[number].state != PLACED;
}

/* Places an expression after its operands. Chains can be very long, so the stack is explicit. */
static void place_expression(pgo_cov_decoder *d, uint32_t count)
{
    d->stack.items[0] = count >> TAG_BITS;
    for (size_t depth = 1; depth;) {
        stored_expression *e = &d->expressions.items[d->stack.items[depth - 1]];
        e->state = OPEN;
        int side = 0;
        while (side < 2 && !use_count(d, e->operands[side]))
            side++;
        if (side == 2) {
            e->state = PLACED;
            e->position = (uint32_t)d->order.count;
            d->order.items[d->order.count++] = d->stack.items[--depth];
            continue;
        }
        uint32_t operand = e->operands[side] >> TAG_BITS;
        if (d->expressions.items[operand].state == OPEN) {
            pgo_cov_malformed(d->err, "expression %" PRIu32 " depends on itself", operand);
            return;
        }
        d->stack.items[depth++] = operand;
    }
}

static bool order_expressions(pgo_cov_decoder *d)
{
    if (!PGO_RESERVE(&d->stack, d->expressions.count, d->err) ||
        !PGO_RESERVE(&d->order, d->expressions.count, d->err))
        return false;
    for (size_t i = 0; i < d->regions.count && pgo_ok(d->err); i++)
        if (use_count(d, d->regions.items[i].value))
            place_expression(d, d->regions.items[i].value);
    for (size_t i = 0; i < 2 * d->branches.count && pgo_ok(d->err); i++)
        if (use_count(d, d->branches.items[i / 2].values[i % 2]))
            place_expression(d, d->branches.items[i / 2].values[i % 2]);
    return pgo_ok(d->err);
}

static inline uint32_t value_of(const pgo_cov_decoder *d, uint32_t count)
{
    uint32_t tag = count & TAG_MASK, number = count >> TAG_BITS;
    if (tag < TAG_DIFFERENCE)
        return tag == TAG_ZERO ? 0 : 1 + number;
    return 1 + d->mapping->counter_count + d->expressions.items[number].position;
}

/* A fragment's regions are in the order of their first lines. */
static uint32_t count_lines(const pgo_cov_decoder *d)
{
    uint64_t count = 0;
    for (const pgo_cov_fragment *f = d->fragments; f < d->fragments + d->mapping->fragment_count;
         f++) {
        if (f->first_region == f[1].first_region)
            continue;
        pgo_cov_place end = 0;
        for (uint32_t i = f->first_region; i < f[1].first_region; i++)
            end = pgo_max(end, d->regions.items[i].end);
        count +=
            pgo_cov_line_of(end) - pgo_cov_line_of(d->regions.items[f->first_region].start) + 1;
    }
    return (uint32_t)pgo_min(count, UINT32_MAX);
}

static bool fill_mapping(pgo_cov_decoder *d)
{
    pgo_cov_expression *expressions =
        PGO_ARENA_NEW(d->arena, pgo_cov_expression, d->order.count, d->err);
    if (!expressions)
        return false;
    for (size_t i = 0; i < d->order.count; i++) {
        const stored_expression *e = &d->expressions.items[d->order.items[i]];
        expressions[i] = (pgo_cov_expression){value_of(d, e->operands[0]),
                                              value_of(d, e->operands[1]), e->is_sum};
    }
    for (size_t i = 0; i < d->regions.count; i++)
        d->regions.items[i].value = value_of(d, d->regions.items[i].value);
    for (size_t i = 0; i < 2 * d->branches.count; i++) {
        uint32_t *value = &d->branches.items[i / 2].values[i % 2];
        *value = value_of(d, *value);
    }
    pgo_cov_mapping *m = d->mapping;
    m->line_count = count_lines(d);
    m->expressions = expressions;
    m->expression_count = (uint32_t)d->order.count;
    m->region_count = (uint32_t)d->regions.count;
    m->regions = keep(d, d->regions.items, m->region_count, sizeof *m->regions);
    m->branch_count = (uint32_t)d->branches.count;
    m->branches = keep(d, d->branches.items, m->branch_count, sizeof *m->branches);
    pgo_cov_sort_decisions(d->pairing.complete.items, d->pairing.complete.count);
    m->decision_count = (uint32_t)d->pairing.complete.count;
    m->decisions = keep(d, d->pairing.complete.items, m->decision_count, sizeof *m->decisions);
    return pgo_ok(d->err);
}

bool pgo_cov_decode(pgo_cov_decoder *d, const pgo_cov_encoded *encoded, pgo_cov_mapping *mapping,
                    pgo_arena *arena, pgo_failure *err)
{
    d->in = pgo_cursor_over(encoded->rest.data, encoded->rest.size, err);
    d->err = err;
    d->arena = arena;
    d->mapping = mapping;
    d->entries.count = d->regions.count = d->branches.count = d->conditions.count = 0;
    d->decisions.count = d->order.count = 0;
    if (!start_mapping(d, encoded->paths) || !read_expressions(d) || !read_regions(d))
        return false;
    return walk_fragments(d) && order_expressions(d) && fill_mapping(d);
}

bool pgo_cov_resolve_paths(pgo_str bytes, pgo_cov_path_list unit, pgo_cov_indexes *scratch,
                           pgo_cov_encoded *encoded, pgo_failure *err)
{
    enum { MAX_SIZE = 1 << 30 }; /* so that the index of a value fits in 31 bits */
    if (bytes.size >= MAX_SIZE)
        return pgo_fail(err, PGO_UNSUPPORTED, "a mapping is past the limit of 1 GiB");
    pgo_cursor c = pgo_cursor_over(bytes.data, bytes.size, err);
    uint64_t count = pgo_read_uleb(&c, "the number of a function's files");
    if (count > pgo_cursor_left(&c))
        return pgo_cov_malformed(err, "a mapping of %zu bytes claims %" PRIu64 " files", bytes.size,
                                 count);
    if (!PGO_RESERVE(scratch, count + 1, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t file = pgo_read_uleb(&c, "the index of a file");
        if (file >= unit.count)
            return pgo_cov_malformed(err, "a mapping refers to file %" PRIu64 " of %zu", file,
                                     unit.count);
        scratch->items[i] = unit.items[file];
    }
    *encoded = (pgo_cov_encoded){{scratch->items, count}, pgo_str_after(bytes, c.at)};
    return pgo_ok(err);
}

bool pgo_cov_is_placeholder(const pgo_cov_encoded *encoded)
{
    const uint8_t *bytes = (const uint8_t *)encoded->rest.data;
    if (encoded->paths.count != 1 || encoded->rest.size < 3)
        return false;
    uint8_t expressions = bytes[0], regions = bytes[1], head = bytes[2];
    return expressions == 0 && regions == 1 && (head & TAG_MASK) == TAG_ZERO;
}
