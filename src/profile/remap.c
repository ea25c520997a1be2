#include "profile/remap.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/lines.h"

typedef struct rule {
    pgo_str old_name, new_name;
} rule;

struct pgo_remap {
    pgo_arena arena;
    PGO_VEC(rule) rules;
    pgo_index index;
};

static const rule *find(const pgo_remap *remap, pgo_str name)
{
    pgo_probe probe = pgo_index_probe(&remap->index, pgo_hash_bytes(name.data, name.size));
    for (uint32_t id; pgo_index_next(&remap->index, &probe, &id);)
        if (pgo_str_equal(remap->rules.items[id].old_name, name))
            return &remap->rules.items[id];
    return NULL;
}

static pgo_str take_word(pgo_str *text)
{
    pgo_str word = {text->data, 0};
    while (word.size < text->size && !pgo_is_blank(word.data[word.size]))
        word.size++;
    *text = pgo_str_trim(pgo_str_after(*text, word.size));
    return word;
}

/* Of two rules for one name, the first stands. */
static bool add_rule(pgo_remap *remap, pgo_str line, pgo_failure *err)
{
    pgo_str rest = pgo_arena_copy(&remap->arena, line, err);
    if (!rest.data)
        return false;
    rule r;
    r.old_name = take_word(&rest);
    r.new_name = take_word(&rest);
    if (r.new_name.size == 0 || rest.size)
        return pgo_fail(err, PGO_MALFORMED,
                        "unexpected line in remapping file: expected 'old_symbol new_symbol'");
    return find(remap, r.old_name) ||
           (PGO_PUSH(&remap->rules, err, r) &&
            pgo_index_add(&remap->index, pgo_hash_bytes(r.old_name.data, r.old_name.size),
                          remap->rules.count - 1, err));
}

pgo_remap *pgo_remap_read(const char *path, pgo_failure *err)
{
    pgo_remap *remap = PGO_NEW(pgo_remap, 1, err);
    pgo_source source = {0};
    pgo_lines lines;
    if (remap && pgo_source_open(&source, path, err) && pgo_lines_start(&lines, &source, err)) {
        for (pgo_str line; pgo_lines_next(&lines, &line);) {
            line = pgo_str_trim(line);
            if (line.data[0] != '#')
                add_rule(remap, line, err);
        }
        pgo_failure_at(err, "%s:%" PRIu64, path, lines.number);
    } else {
        pgo_failure_in(err, path);
    }
    pgo_source_free(&source);
    if (pgo_ok(err))
        return remap;
    pgo_remap_free(remap);
    return NULL;
}

void pgo_remap_free(pgo_remap *remap)
{
    if (!remap)
        return;
    pgo_arena_free(&remap->arena);
    pgo_index_free(&remap->index);
    free(remap->rules.items);
    free(remap);
}

pgo_str pgo_remap_apply(const pgo_remap *remap, pgo_str name)
{
    const rule *r = remap ? find(remap, name) : NULL;
    return r ? r->new_name : name;
}
