/* A vector's number is the sum of the offsets on its path (see mapping/decision.c), so the path is
 * found from the end: the edge that led to a node is the one whose block of numbers has what is
 * left of the sum. Only the vectors that ran are traced, since the possible ones can be billions.
 *
 * From LLVM 19 on, a decision's bits are in the order of those numbers, and end at `bitmap_index`.
 * In LLVM 18 they start at byte `bitmap_index`, and a vector's bit is at the binary number that has
 * a digit for each condition, by id, which is 1 if it was true. */
#include "coverage/mcdc.h"

#include "base/alloc.h"

enum { MAX_LLVM_18_CONDITIONS = 6 };

#define NO_EDGE UINT32_MAX

/* Edge 2 * c + t leaves condition c when it is t. The node after the conditions is the end. */
typedef struct tracer {
    const pgo_cov_decision *decision;
    PGO_VEC(uint32_t) first_edge_into, next_edge;
    PGO_VEC(uint8_t) vector;
    PGO_VEC(uint8_t) ran[2]; /* by result */
    pgo_failure *err;
} tracer;

static bool start_decision(tracer *t, const pgo_cov_decision *decision)
{
    size_t count = decision->condition_count;
    t->decision = decision;
    t->ran[false].count = t->ran[true].count = 0;
    if (!PGO_RESERVE(&t->first_edge_into, count + 1, t->err) ||
        !PGO_RESERVE(&t->next_edge, 2 * count, t->err) || !PGO_RESERVE(&t->vector, count, t->err))
        return false;
    for (size_t node = 0; node <= count; node++)
        t->first_edge_into.items[node] = NO_EDGE;
    for (uint32_t edge = 0; edge < 2 * count; edge++) {
        int32_t next = decision->conditions[edge / 2].next[edge % 2];
        uint32_t *first = &t->first_edge_into.items[next == PGO_COV_DECIDED ? count : (size_t)next];
        t->next_edge.items[edge] = *first;
        *first = edge;
    }
    return true;
}

/* Fills in t->vector, and returns the result. */
static bool trace(tracer *t, uint32_t number)
{
    const pgo_cov_condition *conditions = t->decision->conditions;
    uint32_t end = t->decision->condition_count;
    memset(t->vector.items, PGO_COV_UNEVALUATED, end);
    bool result = false;
    for (uint32_t node = end; node != 0;) {
        uint32_t edge = t->first_edge_into.items[node];
        while (number - conditions[edge / 2].offsets[edge % 2] >= conditions[edge / 2].paths)
            edge = t->next_edge.items[edge];
        number -= conditions[edge / 2].offsets[edge % 2];
        if (node == end)
            result = edge % 2;
        node = edge / 2;
        t->vector.items[node] = edge % 2;
    }
    return result;
}

static bool keep_vector(tracer *t, bool result)
{
    size_t size = t->decision->condition_count;
    if (t->ran[false].count + t->ran[true].count + size > PGO_COV_MAX_VECTOR_CELLS) {
        pgo_failure_set(t->err, PGO_UNSUPPORTED,
                        "the %zu conditions of the decision in line %" PRIu32
                        ", times its test vectors that ran, pass the limit of %d",
                        size, pgo_cov_line_of(t->decision->start), PGO_COV_MAX_VECTOR_CELLS);
        pgo_failure_advise(t->err, "build with a lower -fmcdc-max-test-vectors");
        return false;
    }
    if (!PGO_RESERVE(&t->ran[result], t->ran[result].count + size, t->err))
        return false;
    memcpy(t->ran[result].items + t->ran[result].count, t->vector.items, size);
    t->ran[result].count += size;
    return true;
}

static bool is_set(pgo_str bitmap, uint64_t bit)
{
    return bit / 8 < bitmap.size && (uint8_t)bitmap.data[bit / 8] >> bit % 8 & 1;
}

static void find_vectors(tracer *t, pgo_str bitmap)
{
    uint64_t first = t->decision->bitmap_index - t->decision->vector_count;
    uint64_t end = pgo_min(t->decision->bitmap_index, 8 * (uint64_t)bitmap.size);
    for (uint64_t bit = first; bit < end && pgo_ok(t->err); bit++)
        if (is_set(bitmap, bit))
            keep_vector(t, trace(t, (uint32_t)(bit - first)));
}

static void find_llvm_18_vectors(tracer *t, pgo_str bitmap)
{
    const pgo_cov_decision *decision = t->decision;
    if (decision->condition_count > MAX_LLVM_18_CONDITIONS)
        return;
    for (uint32_t number = 0; number < decision->vector_count; number++) {
        bool result = trace(t, number);
        uint64_t bit = 8 * (uint64_t)decision->bitmap_index;
        for (size_t i = 0; i < decision->condition_count; i++)
            bit += (uint64_t)(t->vector.items[i] == PGO_COV_TRUE) << decision->conditions[i].id;
        if (is_set(bitmap, bit))
            keep_vector(t, result);
    }
}

/* The only condition that both evaluate and on which they differ, or else `size`. */
static size_t sole_difference(const uint8_t *a, const uint8_t *b, size_t size)
{
    size_t found = size;
    for (size_t i = 0; i < size; i++) {
        if (a[i] + b[i] != PGO_COV_FALSE + PGO_COV_TRUE)
            continue;
        if (found != size)
            return size;
        found = i;
    }
    return found;
}

static void find_pairs(const pgo_cov_outcome *outcome, size_t size, uint32_t (*pairs)[2])
{
    size_t missing = size;
    for (uint32_t yes = outcome->false_count; yes < outcome->vector_count && missing; yes++) {
        for (uint32_t no = 0; no < outcome->false_count; no++) {
            size_t condition =
                sole_difference(outcome->vectors + yes * size, outcome->vectors + no * size, size);
            if (condition == size || pairs[condition][0])
                continue;
            pairs[condition][0] = no + 1;
            pairs[condition][1] = yes + 1;
            missing--;
        }
    }
}

static void finish_outcome(tracer *t, pgo_cov_outcome *outcome, pgo_arena *arena)
{
    size_t size = t->decision->condition_count, false_cells = t->ran[false].count;
    size_t cells = false_cells + t->ran[true].count;
    if (cells == 0)
        return;
    uint8_t *vectors = PGO_ARENA_NEW(arena, uint8_t, cells, t->err);
    uint32_t(*pairs)[2] = pgo_arena_alloc(arena, size, sizeof *pairs, t->err);
    if (!vectors || !pairs)
        return;
    for (size_t i = 0; i < cells; i++)
        vectors[i] = i < false_cells ? t->ran[false].items[i] : t->ran[true].items[i - false_cells];
    *outcome = (pgo_cov_outcome){(uint32_t)(cells / size), (uint32_t)(false_cells / size), vectors,
                                 (const uint32_t(*)[2])pairs};
    find_pairs(outcome, size, pairs);
}

const pgo_cov_outcome *pgo_cov_read_outcomes(const pgo_cov_mapping *mapping, pgo_str bitmap,
                                             bool is_llvm_18, pgo_arena *arena, pgo_failure *err)
{
    pgo_cov_outcome *outcomes = PGO_ARENA_NEW(arena, pgo_cov_outcome, mapping->decision_count, err);
    if (!outcomes || bitmap.size == 0)
        return outcomes;
    for (size_t i = 0; i < mapping->decision_count; i++) /* no bits end before they start */
        is_llvm_18 |= mapping->decisions[i].bitmap_index < mapping->decisions[i].vector_count;
    tracer t = {.err = err};
    for (size_t i = 0; i < mapping->decision_count && pgo_ok(err); i++) {
        if (!start_decision(&t, &mapping->decisions[i]))
            break;
        if (is_llvm_18)
            find_llvm_18_vectors(&t, bitmap);
        else
            find_vectors(&t, bitmap);
        if (pgo_ok(err))
            finish_outcome(&t, &outcomes[i], arena);
    }
    free(t.first_edge_into.items);
    free(t.next_edge.items);
    free(t.vector.items);
    free(t.ran[false].items);
    free(t.ran[true].items);
    return pgo_ok(err) ? outcomes : NULL;
}
