#include "gen/gcc/fit.h"

#include "binary/sorted.h"
#include "sample/combine.h"

enum {
    /* Calls and blocks without code of their own take discriminators that no row shows. */
    UNSEEN_DISCRIMINATORS = 3,
    MOST_DISCRIMINATORS = 256,
    LEAST_HOT = 2, /* for GCC 13 to 15 */
};

typedef struct fitting {
    pgo_sample_profile *profile;
    pgo_gcc_target target;
    pgo_failure *err;
} fitting;

/* How many discriminators the statements of a line may have. */
static uint32_t discriminators_of(const pgo_sample_node *node, uint32_t line)
{
    pgo_location next = pgo_location_of(line + 1, 0);
    size_t end =
        pgo_count_through(node->lines.items, node->lines.count, sizeof(pgo_sample_line), next - 1);
    pgo_location last = end ? node->lines.items[end - 1].at : 0;
    uint32_t highest = pgo_location_line(last) == line ? pgo_location_discriminator(last) : 0;
    return pgo_min(highest + 1 + UNSEEN_DISCRIMINATORS, MOST_DISCRIMINATORS);
}

/* Another release numbers the blocks of a line otherwise, so each gets the count of the hottest,
 * and an inlined call keeps only its line. */
static void blur(const fitting *self, pgo_sample_node *node)
{
    pgo_sample_node old = *node;
    node->lines = (pgo_sample_lines){0};
    node->targets = (pgo_sample_targets){0};
    node->callees = (pgo_sample_nodes){0};
    for (uint32_t first = 0, end = 0; first < old.lines.count; first = end) {
        uint32_t line = pgo_location_line(old.lines.items[first].at);
        uint64_t most = 0;
        for (; end < old.lines.count && pgo_location_line(old.lines.items[end].at) == line; end++)
            most = pgo_max(most, old.lines.items[end].count);
        for (uint32_t d = 0, count = discriminators_of(&old, line); d < count; d++)
            pgo_sample_bump(
                pgo_sample_add_line(self->profile, node, pgo_location_of(line, d), self->err),
                most);
    }
    for (uint32_t i = 0; i < old.callees.count && pgo_ok(self->err); i++) {
        const pgo_sample_node *callee = old.callees.items[i];
        pgo_location site = pgo_location_of(pgo_location_line(callee->site), 0);
        pgo_sample_combine(
            self->profile,
            pgo_sample_add_callee(self->profile, node, site, callee->name, self->err), callee,
            self->err);
    }
}

/* These releases repeat an inlining if they find it under the discriminator of the call, but then
 * seek its counts under 0, and record 0. A token at each discriminator gets them that far. */
static void add_tokens(const fitting *self, pgo_sample_node *node)
{
    for (uint32_t i = 0; i < node->callees.count && pgo_ok(self->err); i++) {
        const pgo_sample_node *callee = node->callees.items[i];
        uint32_t line = pgo_location_line(callee->site);
        if (pgo_location_discriminator(callee->site) || callee->total < LEAST_HOT)
            continue;
        for (uint32_t d = 1, count = discriminators_of(node, line); d < count; d++) {
            pgo_sample_node *token = pgo_sample_add_callee(
                self->profile, node, pgo_location_of(line, d), callee->name, self->err);
            pgo_sample_bump(pgo_sample_add_line(self->profile, token, 0, self->err), LEAST_HOT);
        }
    }
}

static bool needs_blur(pgo_gcc_target target)
{
    return target.reader->discriminators != target.builder->discriminators &&
           target.reader->discriminators != PGO_GCC_IGNORED;
}

/* A call may have lost its mark. Calls cannot be summed, since a location may have several. */
static void cover_calls(pgo_sample_node *node)
{
    for (uint32_t i = 0; i < node->targets.count; i++) {
        pgo_sample_line *line = pgo_sample_find_line(node, node->targets.items[i].at);
        if (!line->count)
            line->count = node->targets.items[i].count;
    }
}

static void fit_node(const fitting *self, pgo_sample_node *node, bool has_run)
{
    cover_calls(node);
    if (needs_blur(self->target))
        blur(self, node);
    node->total = 0;
    for (uint32_t i = 0; i < node->lines.count; i++) {
        if (self->target.reader->doubts_zeros && has_run && !node->lines.items[i].count)
            node->lines.items[i].count = 1;
        pgo_sample_bump(&node->total, node->lines.items[i].count);
    }
    for (uint32_t i = 0; i < node->callees.count && pgo_ok(self->err); i++) {
        fit_node(self, node->callees.items[i], has_run);
        pgo_sample_bump(&node->total, node->callees.items[i]->total);
    }
    if (self->target.reader->discriminators == PGO_GCC_PLAIN)
        add_tokens(self, node);
}

bool pgo_conversion_fit_to_gcc(pgo_conversion *conversion, pgo_gcc_target target)
{
    fitting self = {conversion->profile, target, conversion->err};
    if (needs_blur(target))
        pgo_warn(conversion->options->observer,
                 "%s was not built by GCC %u, so the branches within a line cannot be told apart; "
                 "a recording of that release's build gains more",
                 conversion->program.binary->path, target.reader->number);
    for (size_t i = 0; i < self.profile->roots.count && pgo_ok(self.err); i++) {
        pgo_sample_node *node = &self.profile->roots.items[i]->node;
        fit_node(&self, node, pgo_sample_max_count(node) > 0);
        /* Such as main, or one that is called through a pointer. */
        if (pgo_node_sum_totals(node) && !node->head)
            node->head = 1;
    }
    return pgo_ok(self.err);
}
