/* Finding each function of a profile in a build: by its name, as a compiler would, and failing that
 * by its symbol under another path, or by a hash that nothing else has. */
#include "analysis/check/check.h"

#include "base/index.h"
#include "instr/front_end_hash.h"
#include "profile/static_names.h"

enum {
    MAX_NAMESAKES = 32, /* a header's static function is in every file; these many are tried */
    MIN_TELLING = 4,    /* counters; smaller functions share their hashes by chance */
};

typedef struct matcher {
    const pgo_subject *subject;
    const pgo_build *build;
    pgo_index by_md5;
    pgo_view_body body;

    /* Of the build's functions that the profile does not name. Made when first needed. */
    bool has_unprofiled;
    pgo_index by_symbol; /* each under two keys: with the name of its file, and without */
    pgo_map by_hash;     /* -> one more than its place; 0 if it is known or not the only one */
} matcher;

/* The part of a hash that the release of the compiler has no bearing on. */
static uint64_t shape_hash(const matcher *m, uint64_t hash)
{
    const pgo_instr_profile *profile = m->subject->instr;
    return profile && !(profile->flags & PGO_FLAG_IR) ? pgo_narrow_hash(hash) : hash;
}

static bool is_same_shape(const matcher *m, const pgo_view_function *f,
                          const pgo_built_function *built)
{
    if (m->subject->sample)
        return m->build->has_lines || !f->hash || f->hash == built->hash;
    return shape_hash(m, f->hash) == shape_hash(m, built->hash) &&
           (!built->counters || built->counters == f->record->shape.counters);
}

/* Of several with that name, one of the same shape. */
static const pgo_built_function *find_named(const matcher *m, const pgo_view_function *f,
                                            uint64_t md5)
{
    const pgo_built_function *found = NULL;
    pgo_probe probe = pgo_index_probe(&m->by_md5, md5);
    for (uint32_t id; pgo_index_next(&m->by_md5, &probe, &id);) {
        const pgo_built_function *built = &m->build->functions.items[id];
        if (built->md5 == md5 && (!found || is_same_shape(m, f, built)))
            found = built;
    }
    return found;
}

static uint64_t symbol_key(const pgo_static_name *name, bool with_file)
{
    pgo_str directory, file = {"", 0};
    if (with_file && !pgo_str_split_last(name->path, '/', &directory, &file))
        file = name->path;
    return pgo_hash_pair(pgo_hash_bytes(name->symbol.data, name->symbol.size),
                         pgo_hash_bytes(file.data, file.size) + with_file);
}

static bool index_symbol(matcher *m, size_t id, pgo_map *namesakes, pgo_failure *err)
{
    pgo_static_name name = pgo_split_static_name(m->build->functions.items[id].name);
    for (int with_file = 0; with_file <= (name.path.size != 0); with_file++) {
        uint64_t key = symbol_key(&name, with_file), *count = pgo_map_insert(namesakes, key, err);
        if (!count)
            return false;
        if (++*count <= MAX_NAMESAKES && !pgo_index_add(&m->by_symbol, key, id, err))
            return false;
    }
    return true;
}

static bool index_unprofiled(matcher *m, pgo_failure *err)
{
    const pgo_view *view = &m->subject->view;
    pgo_map known = {0}, namesakes = {0};
    m->has_unprofiled = true;
    pgo_map_reserve(&known, view->functions.count, err);
    for (size_t i = 0; i < view->functions.count; i++)
        pgo_map_insert(&known, pgo_subject_md5(m->subject, &view->functions.items[i]), err);
    for (size_t i = 0; i < m->build->functions.count && pgo_ok(err); i++) {
        const pgo_built_function *built = &m->build->functions.items[i];
        bool is_unprofiled = !pgo_map_find(&known, built->md5);
        uint64_t hash = shape_hash(m, built->hash);
        bool is_first = !pgo_map_find(&m->by_hash, hash);
        uint64_t *place = pgo_map_insert(&m->by_hash, hash, err);
        if (place)
            *place = is_unprofiled && is_first ? i + 1 : 0;
        if (is_unprofiled)
            index_symbol(m, i, &namesakes, err);
    }
    pgo_map_free(&known);
    pgo_map_free(&namesakes);
    return pgo_ok(err);
}

static size_t common_ending(pgo_str a, pgo_str b)
{
    size_t size = 0;
    while (size < a.size && size < b.size && a.data[a.size - 1 - size] == b.data[b.size - 1 - size])
        size++;
    return size;
}

/* In a file of the same name any shape will do, but elsewhere only the same is telling. */
static const pgo_built_function *find_namesake(const matcher *m, const pgo_view_function *f,
                                               const pgo_static_name *name, bool with_file)
{
    const pgo_built_function *best = NULL;
    size_t best_score = 0;
    pgo_probe probe = pgo_index_probe(&m->by_symbol, symbol_key(name, with_file));
    for (uint32_t id; pgo_index_next(&m->by_symbol, &probe, &id);) {
        const pgo_built_function *built = &m->build->functions.items[id];
        pgo_static_name other = pgo_split_static_name(built->name);
        bool is_same = is_same_shape(m, f, built);
        if (!pgo_str_equal(other.symbol, name->symbol) || !(with_file || is_same))
            continue;
        size_t score = 1 + 2 * common_ending(name->path, other.path) + is_same;
        if (score > best_score || (score == best_score && built < best)) {
            best = built;
            best_score = score;
        }
    }
    return best;
}

/* For a function that the compiler looks for under the name that the profile has. */
static void judge_hash(const matcher *m, const pgo_built_function *built, pgo_mismatch *verdict)
{
    verdict->standing = PGO_CHANGED;
    if (!is_same_shape(m, verdict->function, built))
        verdict->cause = PGO_CAUSE_CONTROL_FLOW;
    else if (m->subject->instr && !pgo_compiler_finds(built, verdict->function->hash))
        verdict->cause = PGO_CAUSE_VERSION;
    else
        verdict->standing = PGO_MATCHED;
}

/* A function that was renamed keeps its hash, which tells if no other has it. */
static void find_by_hash(const matcher *m, pgo_mismatch *verdict)
{
    const pgo_view_function *f = verdict->function;
    size_t size = m->subject->instr ? f->record->shape.counters : f->context->node.lines.count;
    if (!f->hash || size < MIN_TELLING)
        return;
    const uint64_t *place = pgo_map_find(&m->by_hash, shape_hash(m, f->hash));
    if (place && *place)
        *verdict = (pgo_mismatch){f, PGO_MOVED, PGO_CAUSE_RENAMED, verdict->counts,
                                  m->build->functions.items[*place - 1].name};
}

static void find_elsewhere(const matcher *m, pgo_mismatch *verdict)
{
    const pgo_view_function *f = verdict->function;
    pgo_static_name name = pgo_split_static_name(f->name);
    const pgo_built_function *built = find_namesake(m, f, &name, true);
    if (!built)
        built = find_namesake(m, f, &name, false);
    if (!built) {
        find_by_hash(m, verdict);
        return;
    }
    pgo_static_name now = pgo_split_static_name(built->name);
    verdict->now = built->name;
    verdict->standing = PGO_MOVED;
    if (!is_same_shape(m, f, built)) {
        verdict->standing = PGO_CHANGED;
        verdict->cause = PGO_CAUSE_CONTROL_FLOW;
    } else if (!name.path.size != !now.path.size || !name.mark.size != !now.mark.size) {
        verdict->cause = PGO_CAUSE_LINKAGE;
    } else if (pgo_str_equal(name.path, now.path) && pgo_str_equal(name.mark, now.mark)) {
        judge_hash(m, built, verdict); /* "path:symbol", which compilers still try */
    } else {
        verdict->cause = PGO_CAUSE_PATH;
    }
}

static bool judge(matcher *m, const pgo_view_function *f, pgo_mismatch *verdict, pgo_failure *err)
{
    uint64_t md5 = pgo_subject_md5(m->subject, f);
    const pgo_built_function *built = find_named(m, f, md5);
    *verdict = (pgo_mismatch){f, PGO_GONE, PGO_CAUSE_ABSENT, (double)f->total};
    if (!built) {
        if (!m->has_unprofiled && !index_unprofiled(m, err))
            return false;
        find_elsewhere(m, verdict);
    } else if (m->build->has_lines) {
        if (!pgo_view_load(&m->subject->view, f, &m->body, err))
            return false;
        pgo_match_lines(m->build, md5, &m->body, verdict, err);
    } else {
        judge_hash(m, built, verdict);
    }
    return pgo_ok(err);
}

static bool count_verdict(pgo_check *check, pgo_mismatch verdict, pgo_failure *err)
{
    double lost = verdict.standing == PGO_MATCHED ? 0 : verdict.counts;
    check->functions[verdict.standing]++;
    check->counts[verdict.standing] += lost;
    check->counts[PGO_MATCHED] += (double)verdict.function->total - lost;
    return verdict.standing == PGO_MATCHED || PGO_PUSH(&check->mismatches, err, verdict);
}

static int by_standing_and_falling_counts(const void *left, const void *right)
{
    const pgo_mismatch *a = left, *b = right;
    if (a->standing != b->standing)
        return pgo_compare(a->standing, b->standing);
    if (a->counts != b->counts)
        return a->counts > b->counts ? -1 : 1;
    return (a->function > b->function) - (a->function < b->function);
}

bool pgo_check_match(pgo_check *check, const pgo_build *build, pgo_failure *err)
{
    matcher m = {check->subject, check->build = build};
    pgo_index_reserve(&m.by_md5, build->functions.count, err);
    for (size_t i = 0; i < build->functions.count && pgo_ok(err); i++)
        pgo_index_add(&m.by_md5, build->functions.items[i].md5, i, err);
    pgo_mismatch verdict;
    for (size_t i = 0; i < m.subject->ran && pgo_ok(err); i++)
        if (judge(&m, &m.subject->view.functions.items[i], &verdict, err))
            count_verdict(check, verdict, err);
    /* What was found is there, but what was not may be in the file that is missing. */
    if (build->missing_debug_file && check->functions[PGO_CHANGED] + check->functions[PGO_GONE])
        pgo_failure_set(err, PGO_INVALID,
                        "%s is absent or from another build, so functions that it describes cannot "
                        "be told from changed or deleted ones; restore it, or put the build's .dwp "
                        "file next to the binary",
                        build->missing_debug_file);
    if (pgo_ok(err))
        pgo_find_cure(check, err);
    pgo_sort(check->mismatches.items, check->mismatches.count, sizeof verdict,
             by_standing_and_falling_counts);
    pgo_index_free(&m.by_md5);
    pgo_index_free(&m.by_symbol);
    pgo_map_free(&m.by_hash);
    pgo_view_body_free(&m.body);
    return pgo_ok(err);
}
