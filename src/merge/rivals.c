#include "merge/rivals.h"

#include "base/number.h"

enum { MAX_WARNINGS = 5 };

/* The bids for one variant in one place, from the inputs that are still in the merge. */
typedef struct variant {
    const pgo_bid *first, *end;
    const pgo_bid *holder; /* of the lowest input */
    uint64_t count;
    bool is_in_base;
} variant;

typedef struct resolver {
    pgo_input *inputs;
    PGO_VEC(variant) variants; /* of the place at hand */
    size_t losers;
    const pgo_observer *observer;
    pgo_failure *err;
} resolver;

bool pgo_rivals_bid(pgo_rivals *rivals, const pgo_bid *bid, pgo_failure *err)
{
    pthread_mutex_lock(&rivals->lock);
    bool ok = PGO_PUSH(&rivals->bids, err, *bid);
    pthread_mutex_unlock(&rivals->lock);
    return ok;
}

/* Shapes come before values, since an input that loses by its shape frees room for values. */
static int by_place(const void *a, const void *b)
{
    const pgo_bid *x = a, *y = b;
    if (x->room != y->room)
        return pgo_compare(x->room, y->room);
    if (x->place != y->place)
        return pgo_compare(x->place, y->place);
    if (x->variant != y->variant)
        return pgo_compare(x->variant, y->variant);
    return pgo_compare(x->input, y->input);
}

static int by_precedence(const void *a, const void *b)
{
    const variant *x = a, *y = b;
    if (x->is_in_base != y->is_in_base)
        return y->is_in_base - x->is_in_base;
    if (x->first->rank != y->first->rank)
        return pgo_compare(y->first->rank, x->first->rank);
    if (x->count != y->count)
        return pgo_compare(y->count, x->count);
    return pgo_compare(y->first->variant, x->first->variant);
}

static bool is_in_merge(const resolver *r, const pgo_bid *bid)
{
    return r->inputs[bid->input].status == PGO_INPUT_MERGED;
}

static bool rank_variants(resolver *r, const pgo_bid *bid, const pgo_bid *end)
{
    r->variants.count = 0;
    while (bid < end) {
        variant v = {.first = bid};
        for (; bid < end && bid->variant == v.first->variant; bid++) {
            if (!is_in_merge(r, bid))
                continue;
            if (!v.holder)
                v.holder = bid;
            v.count = pgo_add_saturating(v.count, bid->count);
            v.is_in_base |= r->inputs[bid->input].is_base;
        }
        v.end = bid;
        if (v.holder && !PGO_PUSH(&r->variants, r->err, v))
            return false;
    }
    pgo_sort(r->variants.items, r->variants.count, sizeof(variant), by_precedence);
    return true;
}

static pgo_ignored_as explain_loss(const resolver *r, const pgo_bid *lost, const pgo_bid *won,
                                   pgo_failure *why)
{
    if (lost->room > 1) {
        pgo_failure_set_ignored(why, PGO_IGNORED_TOO_MANY_VALUES);
        pgo_failure_append(why, "a site of %.600s would have over %u", lost->function, lost->room);
        return PGO_IGNORED_TOO_MANY_VALUES;
    }
    if (lost->input == won->input) {
        pgo_failure_set_ignored(why, PGO_IGNORED_TWO_BUILDS);
        pgo_failure_append(why, "it has %.600s in two sizes, and a profile holds only one",
                           lost->function);
        return PGO_IGNORED_TWO_BUILDS;
    }
    pgo_failure_set_ignored(why, PGO_IGNORED_OTHER_BUILD);
    pgo_failure_append(why,
                       "its %.600s differs in size or checksum from that of %s, and a profile "
                       "holds only one",
                       lost->function, r->inputs[won->input].path);
    return PGO_IGNORED_OTHER_BUILD;
}

static void set_aside(resolver *r, const pgo_bid *lost, const pgo_bid *won)
{
    pgo_input *input = &r->inputs[lost->input];
    pgo_failure why = {0};
    pgo_ignored_as kind = explain_loss(r, lost, won, &why);
    if (input->is_base || input->stream) {
        pgo_failure_in(&why, input->path);
        pgo_failure_advise(&why, "%s",
                           input->is_base
                               ? "--consume cannot add to it"
                               : "a stream cannot be left for later, so nothing was changed");
        pgo_failure_take_as(r->err, &why, input->is_base ? PGO_MALFORMED : PGO_INCOMPATIBLE);
        return;
    }
    pgo_input_ignore(input, kind);
    input->failure = pgo_store_failure(&why, r->err);
    pgo_failure_in(&why, input->path);
    if (input->failure && r->losers++ < MAX_WARNINGS)
        pgo_warn_of(r->observer, &why);
}

/* With `only_if_full`, it acts only where the base alone takes up all the room. */
static void resolve_place(resolver *r, const pgo_bid *first, const pgo_bid *end, bool only_if_full)
{
    if (!rank_variants(r, first, end) || r->variants.count <= first->room)
        return;
    const variant *variants = r->variants.items;
    if (only_if_full && !variants[first->room - 1].is_in_base)
        return;
    for (size_t i = first->room; i < r->variants.count; i++)
        for (const pgo_bid *bid = variants[i].first; bid < variants[i].end; bid++)
            if (is_in_merge(r, bid) && pgo_ok(r->err))
                set_aside(r, bid, variants[0].holder);
}

/* Places are decided one after another, each among the inputs that are left. So of two builds that
 * each have the larger shape of some function, one stays in. Whoever must lose to the base goes
 * first, so that it cannot push out an input that would have fitted. */
bool pgo_rivals_resolve(pgo_rivals *rivals, pgo_input *inputs, const pgo_observer *observer,
                        pgo_failure *err)
{
    resolver r = {.inputs = inputs, .observer = observer, .err = err};
    const pgo_bid *bids = rivals->bids.items;
    size_t count = rivals->bids.count;
    pgo_sort(rivals->bids.items, count, sizeof *bids, by_place);
    for (int sweep = 0; sweep < 2; sweep++) {
        for (size_t first = 0, end = 0; first < count && pgo_ok(err); first = end) {
            while (end < count && bids[end].place == bids[first].place)
                end++;
            resolve_place(&r, bids + first, bids + end, sweep == 0);
        }
    }
    free(r.variants.items);
    return pgo_ok(err);
}

void pgo_fail_overflow(const char *function, pgo_failure *err)
{
    if (!pgo_ok(err))
        return;
    pgo_failure_set(err, PGO_INCOMPATIBLE,
                    "counter overflow: its sum does not fit in 64 bits, so --consume would lose "
                    "counts");
    pgo_failure_at(err, "%.600s", function);
    pgo_failure_advise(err, "lower the weights, or start a new output");
}

void pgo_rivals_free(pgo_rivals *rivals)
{
    pgo_map_free(&rivals->marked);
    free(rivals->bids.items);
}
