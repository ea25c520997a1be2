#include "api/catalog.h"

#include "base/hash.h"

#include <stdio.h>

static bool index_catalog(pgo_catalog *c, pgo_failure *err)
{
    size_t count = c->view.functions.count;
    if (c->next)
        return true;
    if (!pgo_map_reserve(&c->first, count + 1, err) || !(c->next = PGO_NEW(size_t, count, err)))
        return false;
    for (size_t i = count; i-- > 0;) {
        pgo_str name = c->view.functions.items[i].name;
        uint64_t *first = pgo_map_insert(&c->first, pgo_hash_bytes(name.data, name.size), err);
        if (!first)
            return false;
        c->next[i] = *first;
        *first = i + 1;
    }
    return true;
}

static void add_matches(const pgo_catalog *c, pgo_str name, pgo_view *found, pgo_failure *err)
{
    const uint64_t *first = pgo_map_find(&c->first, pgo_hash_bytes(name.data, name.size));
    for (size_t at = first ? *first : 0; at && pgo_ok(err); at = c->next[at - 1])
        if (pgo_str_equal(c->view.functions.items[at - 1].name, name))
            (void)PGO_PUSH(&found->functions, err, c->view.functions.items[at - 1]);
}

bool pgo_catalog_find(pgo_catalog *c, pgo_str name, pgo_view *found, pgo_failure *err)
{
    *found = (pgo_view){c->view.instr, c->view.sample, c->view.has_entries};
    if (!index_catalog(c, err))
        return false;
    add_matches(c, name, found, err);
    if (found->functions.count == 0 && found->sample) {
        char md5[24];
        snprintf(md5, sizeof md5, "%" PRIu64, pgo_md5(name));
        add_matches(c, pgo_str_of(md5), found, err);
    }
    return pgo_ok(err);
}

void pgo_catalog_free(pgo_catalog *c)
{
    pgo_view_free(&c->view);
    pgo_map_free(&c->first);
    free(c->next);
    *c = (pgo_catalog){0};
}
