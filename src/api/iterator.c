#include "api/iterator.h"

#include "api/failure.h"

struct pgo_iterator {
    pgo_view view;
    bool owns_functions;
    pgo_instr_profile *excerpt; /* owned; or NULL */
    size_t next;

    /* The current function. */
    pgo_profile_function function;
    pgo_view_body loaded;
    pgo_buffer context;
    PGO_VEC(pgo_profile_body) bodies;
    PGO_VEC(pgo_profile_count) counts;
    PGO_VEC(pgo_profile_call) calls;
};

pgo_iterator *pgo_iterator_over(const pgo_view *view, pgo_failure *err)
{
    pgo_iterator *walk = PGO_NEW(pgo_iterator, 1, err);
    if (walk)
        walk->view = *view;
    return walk;
}

pgo_iterator *pgo_iterator_adopt(pgo_view *view, pgo_instr_profile *excerpt, pgo_failure *err)
{
    pgo_iterator *walk = pgo_ok(err) ? pgo_iterator_over(view, err) : NULL;
    if (walk) {
        walk->owns_functions = true;
        walk->excerpt = excerpt;
    } else {
        pgo_view_free(view);
        pgo_instr_profile_free(excerpt);
    }
    return walk;
}

static pgo_profile_place place_of(pgo_location at)
{
    return (pgo_profile_place){pgo_location_line(at), pgo_location_discriminator(at)};
}

static void link_bodies(pgo_iterator *walk)
{
    const pgo_view_frame *frames = walk->loaded.frames.items;
    pgo_profile_body *bodies = walk->bodies.items;
    for (size_t caller = 0; caller < walk->loaded.frames.count; caller++) {
        const pgo_profile_body **link = &bodies[caller].inlined;
        for (size_t callee = caller + 1; callee < frames[caller].end; callee = frames[callee].end) {
            *link = &bodies[callee];
            link = &bodies[callee].next;
        }
    }
}

/* Every name in both models is followed by a NUL. */
static bool publish_body(pgo_iterator *walk, pgo_failure *err)
{
    const pgo_view_body *from = &walk->loaded;
    if (!PGO_RESERVE(&walk->bodies, from->frames.count, err) ||
        !PGO_RESERVE(&walk->counts, from->counts.count + 1, err) ||
        !PGO_RESERVE(&walk->calls, from->calls.count + 1, err))
        return false;
    for (size_t i = 0; i < from->counts.count; i++) {
        pgo_view_count count = from->counts.items[i];
        walk->counts.items[i] = (pgo_profile_count){place_of(count.at), count.count};
    }
    for (size_t i = 0; i < from->calls.count; i++) {
        pgo_view_call call = from->calls.items[i];
        walk->calls.items[i] = (pgo_profile_call){place_of(call.at), call.count, call.name.data};
    }
    for (size_t i = 0; i < from->frames.count; i++) {
        const pgo_view_frame *frame = &from->frames.items[i];
        walk->bodies.items[i] =
            (pgo_profile_body){.name = frame->name.data,
                               .site = place_of(i ? frame->site : 0),
                               .total = frame->total,
                               .counts = walk->counts.items + frame->first_count,
                               .count_count = frame->counts,
                               .calls = walk->calls.items + frame->first_call,
                               .call_count = frame->calls};
    }
    link_bodies(walk);
    return true;
}

static const pgo_profile_function *next_function(pgo_iterator *walk, pgo_failure *err)
{
    if (!pgo_ok(err) || walk->next == walk->view.functions.count)
        return NULL;
    const pgo_view *view = &walk->view;
    const pgo_view_function *function = &view->functions.items[walk->next];
    walk->context.err = err;
    walk->context.size = 0;
    pgo_put_view_name(&walk->context, view, function, false);
    const char *context = pgo_buffer_text(&walk->context).data;
    if (!pgo_ok(err) || !pgo_view_load(view, function, &walk->loaded, err) ||
        !publish_body(walk, err))
        return NULL;
    bool is_ir = view->instr && view->instr->flags & PGO_FLAG_IR;
    walk->function =
        (pgo_profile_function){.name = function->name.data,
                               .context = context,
                               .hash = function->hash,
                               .total = function->total,
                               .max = function->max,
                               .entry = function->entry,
                               .has_entry = view->has_entries,
                               .is_context_sensitive = is_ir && pgo_is_cs_hash(function->hash),
                               .body = walk->bodies.items};
    walk->next++;
    return &walk->function;
}

const pgo_profile_function *pgo_iterator_next(pgo_iterator *walk, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    const pgo_profile_function *result = next_function(walk, &err);
    pgo_api_leave(&err, error);
    return result;
}

void pgo_iterator_close(pgo_iterator *walk)
{
    if (!walk)
        return;
    if (walk->owns_functions)
        pgo_view_free(&walk->view);
    pgo_instr_profile_free(walk->excerpt);
    pgo_view_body_free(&walk->loaded);
    pgo_buffer_free(&walk->context);
    free(walk->bodies.items);
    free(walk->counts.items);
    free(walk->calls.items);
    free(walk);
}
