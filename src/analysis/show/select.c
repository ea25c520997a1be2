#include "analysis/show/select.h"

#include "base/hash.h"

static bool name_holds(const pgo_view *view, const pgo_view_function *function, pgo_str part,
                       bool demangle, pgo_buffer *name)
{
    name->size = 0;
    pgo_put_view_name(name, view, function, demangle);
    return pgo_str_contains(pgo_buffer_text(name), part);
}

bool pgo_view_select(const pgo_view *view, const pgo_selection *selection, pgo_view_list *list,
                     pgo_failure *err)
{
    pgo_buffer name = {.err = err};
    pgo_str part = pgo_str_of(selection->name ? selection->name : "");
    uint64_t md5 = pgo_md5(part);
    for (size_t i = 0; i < view->functions.count; i++) {
        const pgo_view_function *f = &view->functions.items[i];
        if ((f->max < selection->cutoff) != selection->is_below ||
            (selection->is_covered && !f->max) || (selection->is_hot && f->max < view->hot))
            continue;
        const pgo_sample_name *own = view->sample ? f->context->node.name : NULL;
        if (part.size && !(own && own->is_hash && own->hash == md5) &&
            !name_holds(view, f, part, false, &name) &&
            !(selection->demangle && name_holds(view, f, part, true, &name)))
            continue;
        if (!PGO_PUSH(list, err, f) || list->count == selection->limit)
            break;
    }
    pgo_buffer_free(&name);
    return pgo_ok(err);
}
