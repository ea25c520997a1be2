#include "carry/shift.h"

#include "carry/starts.h"
#include "carry/steps.h"

/* Offsets have 16 bits. The upper half are of lines before the function's start. */
enum { MAX_OFFSET = 0x7fff };

/* The samples of a function's own lines, over all its copies. */
typedef struct function_tally {
    const pgo_sample_name *name;
    double stayed, lost;
    bool is_known, has_moved;
} function_tally;

typedef struct shifter {
    pgo_function_starts starts;
    pgo_map tally_ids;
    PGO_VEC(function_tally) tallies;
    pgo_failure *err;
} shifter;

/* What the diff does to one function. */
typedef struct move {
    const pgo_diff_file *changes; /* NULL if it does nothing */
    uint32_t old_start, new_start;
} move;

/* Lines that replace others are paired with them in order. For a line that has no successor, this
 * gives the place where it was. */
static uint32_t new_line(const pgo_diff_file *changes, uint32_t old, bool *is_gone)
{
    const pgo_diff_edit *edit = pgo_diff_last_edit(changes, old);
    if (!edit)
        return old;
    uint32_t within = old - edit->old_line;
    if (within >= edit->removed)
        return edit->new_line + edit->added + (within - edit->removed);
    *is_gone = within >= edit->added;
    return edit->new_line + (uint32_t)pgo_min(within, edit->added);
}

/* False if the line is gone. The order of locations stays as it is. */
static bool shift(const move *m, pgo_location *at, function_tally *tally)
{
    uint32_t offset = pgo_location_line(*at);
    if (!m->changes || offset > MAX_OFFSET)
        return true;
    bool is_gone = false;
    uint32_t moved = new_line(m->changes, m->old_start + offset, &is_gone) - m->new_start;
    tally->has_moved |= is_gone || moved != offset;
    *at = pgo_location_of(moved, pgo_location_discriminator(*at));
    return !is_gone && moved <= MAX_OFFSET;
}

static void shift_targets(const move *m, pgo_sample_targets *targets, function_tally *tally)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < targets->count; i++)
        if (shift(m, &targets->items[i].at, tally))
            targets->items[kept++] = targets->items[i];
    targets->count = kept;
}

static void add_tally(shifter *s, function_tally term)
{
    uint64_t *id_plus = pgo_map_insert(&s->tally_ids, pgo_sample_name_md5(term.name), s->err);
    if (id_plus && *id_plus) {
        function_tally *sum = &s->tallies.items[*id_plus - 1];
        sum->stayed += term.stayed;
        sum->lost += term.lost;
        sum->has_moved |= term.has_moved;
    } else if (id_plus && PGO_PUSH(&s->tallies, s->err, term)) {
        *id_plus = s->tallies.count;
    }
}

/* The totals stay, since a function is no colder for having been edited. */
static void shift_node(shifter *s, pgo_sample_node *node, bool is_lost)
{
    const pgo_function_start *start =
        pgo_function_start_of(&s->starts, pgo_sample_name_md5(node->name));
    function_tally tally = {node->name, .is_known = start};
    move m = {start ? s->starts.files.items[start->file].changes : NULL};
    if (m.changes)
        m = (move){m.changes, start->line, new_line(m.changes, start->line, &(bool){false})};

    uint32_t kept = 0;
    for (uint32_t i = 0; i < node->lines.count; i++) {
        pgo_sample_line line = node->lines.items[i];
        bool stays = shift(&m, &line.at, &tally) && !is_lost;
        *(stays ? &tally.stayed : &tally.lost) += (double)line.count;
        if (stays)
            node->lines.items[kept++] = line;
    }
    node->lines.count = kept;
    shift_targets(&m, &node->targets, &tally);
    if (node->extras)
        shift_targets(&m, &node->extras->vtables, &tally);
    kept = 0;
    for (uint32_t i = 0; i < node->callees.count; i++) {
        pgo_sample_node *callee = node->callees.items[i];
        bool stays = shift(&m, &callee->site, &tally);
        shift_node(s, callee, is_lost || !stays);
        if (stays)
            node->callees.items[kept++] = callee;
    }
    node->callees.count = kept;
    add_tally(s, tally);
}

static void give_account(const shifter *s, pgo_carry_result *result)
{
    pgo_buffer text = {.err = s->err};
    for (const function_tally *t = s->tallies.items; t < s->tallies.items + s->tallies.count; t++) {
        text.size = 0;
        pgo_put_sample_name(&text, t->name, false);
        pgo_str name = pgo_arena_copy(&result->from.arena, pgo_buffer_text(&text), s->err);
        pgo_fate fate = t->has_moved ? PGO_MENDED : PGO_KEPT;
        pgo_add_to_account(result,
                           (pgo_carried_function){t->is_known ? fate : PGO_UNMAPPED, .name = name,
                                                  .counts = t->stayed},
                           s->err);
        pgo_add_to_account(
            result, (pgo_carried_function){PGO_DROPPED, PGO_DROP_LINES, name, .counts = t->lost},
            s->err);
    }
    pgo_buffer_free(&text);
    if (pgo_ok(s->err))
        pgo_sort_account(result);
}

static bool read_inputs(const pgo_shift_request *request, shifter *s, pgo_diff_files *diff)
{
    pgo_source source = {0};
    if (pgo_source_open(&source, request->diff, s->err))
        pgo_diff_parse(diff, &source, s->err);
    pgo_source_free(&source);
    pgo_failure_in(s->err, request->diff);
    for (size_t i = 0; i < request->binary_count && pgo_ok(s->err); i++) {
        pgo_binary *binary = pgo_binary_open(request->binaries[i], PGO_BINARY_MAPPED, s->err);
        if (binary && pgo_provenance_check_binary(&request->profile->provenance, binary, s->err))
            pgo_add_function_starts(&s->starts, binary, request->observer, s->err);
        pgo_binary_close(binary);
    }
    if (pgo_ok(s->err) && !pgo_assign_changes(&s->starts, diff, s->err) && diff->list.count &&
        pgo_ok(s->err))
        pgo_warn(request->observer, "%s changes no source file of %s", request->diff,
                 request->binaries[0]);
    return pgo_ok(s->err);
}

bool pgo_shift_samples(const pgo_shift_request *request, pgo_carry_result *result, pgo_failure *err)
{
    *result = (pgo_carry_result){0};
    pgo_sample_profile *profile = request->profile;
    if (profile->traits.has_probes)
        return pgo_fail_in(err, request->label, PGO_UNSUPPORTED,
                           "it counts pseudo probes, which do not move with lines; use it as it "
                           "is, with Clang's -mllvm -salvage-stale-profile");
    if (profile->traits.has_contexts)
        return pgo_fail_in(err, request->label, PGO_UNSUPPORTED,
                           "it has calling contexts; merge it with "
                           "--convert-sample-profile-layout=nest first");
    shifter s = {.err = err};
    pgo_diff_files diff = {0};
    if (read_inputs(request, &s, &diff)) {
        for (size_t i = 0; i < profile->roots.count; i++)
            shift_node(&s, &profile->roots.items[i]->node, false);
        give_account(&s, result);
    }
    pgo_diff_files_free(&diff);
    pgo_function_starts_free(&s.starts);
    pgo_map_free(&s.tally_ids);
    free(s.tallies.items);
    return pgo_ok(err);
}
