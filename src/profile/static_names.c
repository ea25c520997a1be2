#include "profile/static_names.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/index.h"

#include <stdatomic.h>
#include <stdio.h>

#define MARK "__uniq."

typedef struct mark {
    char text[sizeof MARK + 39]; /* the digits of 2^128 */
} mark;

enum { MAX_EQUALS_SIGNS = 16 };

/* One way to read a given rule. There is one for each '=' in it. */
typedef struct rule {
    pgo_str from, to;
    mark from_mark, to_mark;
    size_t given; /* its place among the given rules */
} rule;

/* A rule applies to a path only if FROM is a prefix of it, so the prefixes of the path are looked
 * up and the number of rules does not matter. */
struct pgo_path_map {
    PGO_VEC(rule) rules; /* by falling precedence */
    pgo_index by_from;   /* the first rule of each FROM, under its prefix hash */
    pgo_index by_mark;   /* the first rule of each from_mark */
    size_t given_count;
    const char *const *given;
    atomic_bool *was_used; /* for each given rule */
};

pgo_static_name pgo_split_static_name(pgo_str name)
{
    pgo_static_name parts = {{"", 0}, name, {"", 0}};
    /* An Objective-C method, "-[Class take:with:]", has colons of its own. */
    const char *bracket = memchr(name.data, '[', name.size);
    const char *end = memrchr(name.data, ';', name.size);
    if (!end)
        end = memrchr(name.data, ':', bracket ? (size_t)(bracket - name.data) : name.size);
    if (end) {
        parts.path = (pgo_str){name.data, (size_t)(end - name.data)};
        parts.symbol = pgo_str_after(name, parts.path.size + 1);
    }
    /* Few symbols have a dot, and looking for that is quicker than for the whole mark. */
    const char *limit = name.data + name.size;
    const char *dot = memchr(parts.symbol.data, '.', parts.symbol.size);
    if (dot)
        dot = memmem(dot, (size_t)(limit - dot), "." MARK, sizeof MARK);
    if (!dot)
        return parts;
    parts.symbol.size = (size_t)(dot - parts.symbol.data);
    parts.mark = (pgo_str){dot + 1, sizeof MARK - 1};
    for (const char *c = dot + sizeof MARK; c < limit && *c >= '0' && *c <= '9'; c++)
        parts.mark.size++;
    return parts;
}

bool pgo_names_agree(pgo_str a, pgo_str b)
{
    if (pgo_str_equal(a, b))
        return true;
    pgo_str path = pgo_split_static_name(a).path;
    if (path.size == 0 || !pgo_str_equal(path, pgo_split_static_name(b).path))
        return false;
    return pgo_str_equal(pgo_str_after(a, path.size + 1), pgo_str_after(b, path.size + 1));
}

uint64_t pgo_agreeing_hash(pgo_str name)
{
    size_t size = pgo_split_static_name(name).path.size;
    if (!size)
        return pgo_hash_bytes(name.data, name.size);
    pgo_str rest = pgo_str_after(name, size + 1);
    return pgo_hash_pair(pgo_hash_bytes(name.data, size), pgo_hash_bytes(rest.data, rest.size));
}

/* The MD5 is written as one big-endian number, in decimal. Each long division by ten gives the last
 * digit that is left. */
static mark mark_of(pgo_str path)
{
    uint8_t number[PGO_MD5_SIZE];
    pgo_md5_digest(path, number);
    char digits[40] = {0}, *first = digits + sizeof digits - 1;
    for (unsigned left = 1; left;) {
        unsigned carry = left = 0;
        for (size_t i = 0; i < sizeof number; i++) {
            carry = carry << 8 | number[i];
            left |= number[i] = (uint8_t)(carry / 10);
            carry %= 10;
        }
        *--first = (char)('0' + carry);
    }
    mark result;
    snprintf(result.text, sizeof result.text, MARK "%s", first);
    return result;
}

void pgo_put_unique_suffix(pgo_buffer *out, pgo_str path)
{
    pgo_putf(out, ".%s", mark_of(path).text);
}

static mark mark_of_side(pgo_str side)
{
    mark result = {{0}};
    if (!pgo_str_starts(side, MARK) || side.size >= sizeof result.text)
        return mark_of(side);
    memcpy(result.text, side.data, side.size);
    return result;
}

static bool is_slash(char c)
{
    return c == '/' || c == '\\';
}

/* Whether a rule whose FROM is the first `size` bytes of `path`, which is not empty, applies. */
static bool is_rule_boundary(pgo_str path, size_t size)
{
    if (size == 0) { /* applies to relative paths */
        bool has_drive = path.size > 1 && path.data[1] == ':';
        return !is_slash(path.data[0]) && !has_drive;
    }
    if (size == path.size)
        return true;
    return is_slash(path.data[size - 1]) || is_slash(path.data[size]);
}

static bool applies(pgo_str from, pgo_str path)
{
    if (path.size == 0 || from.size > path.size)
        return false;
    if (memcmp(from.data, path.data, from.size) != 0)
        return false;
    return is_rule_boundary(path, from.size);
}

bool pgo_move_path(pgo_str from, pgo_str to, pgo_str path, pgo_buffer *out)
{
    if (!applies(from, path))
        return false;
    pgo_str rest = pgo_str_after(path, from.size);
    bool needs_slash = to.size && !is_slash(to.data[to.size - 1]);
    pgo_put_str(out, to);
    if (rest.size && is_slash(rest.data[0]))
        rest = pgo_str_after(rest, !needs_slash);
    else if (rest.size && needs_slash)
        pgo_put_char(out, '/');
    pgo_put_str(out, rest);
    return true;
}

/* A hash that is extended a byte at a time gives those of all prefixes in one pass. */
static uint64_t extend_hash(uint64_t hash, char next)
{
    return pgo_hash_u64(hash + (uint8_t)next + 1);
}

static uint64_t prefix_hash(pgo_str text)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < text.size; i++)
        hash = extend_hash(hash, text.data[i]);
    return hash;
}

static const rule *find_by_from(const pgo_path_map *map, pgo_str from, uint64_t hash)
{
    pgo_probe probe = pgo_index_probe(&map->by_from, hash);
    for (uint32_t id; pgo_index_next(&map->by_from, &probe, &id);)
        if (pgo_str_equal(map->rules.items[id].from, from))
            return &map->rules.items[id];
    return NULL;
}

static const rule *find_by_mark(const pgo_path_map *map, pgo_str text)
{
    pgo_probe probe = pgo_index_probe(&map->by_mark, pgo_hash_bytes(text.data, text.size));
    for (uint32_t id; pgo_index_next(&map->by_mark, &probe, &id);)
        if (pgo_str_is(text, map->rules.items[id].from_mark.text))
            return &map->rules.items[id];
    return NULL;
}

/* Paths may hold '=' too. Each sign is tried as the divider, and the profile's paths decide. */
static bool add_readings(pgo_path_map *map, size_t given, pgo_failure *err)
{
    const char *text = map->given[given];
    if (!strchr(text, '=') || strcmp(text, "=") == 0)
        return pgo_fail(err, PGO_INVALID,
                        "--remap-path takes OLD=NEW, such as app.c=src/app.c, not '%s'", text);
    size_t signs = 0;
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '=')) {
        if (++signs > MAX_EQUALS_SIGNS)
            return pgo_fail(err, PGO_UNSUPPORTED,
                            "--remap-path %.600s is past the limit of %d '=' in one rule", text,
                            MAX_EQUALS_SIGNS);
        pgo_str from = {text, (size_t)(sign - text)}, to = pgo_str_of(sign + 1);
        if (!PGO_PUSH(&map->rules, err,
                      (rule){from, to, mark_of_side(from), mark_of_side(to), given}))
            return false;
    }
    return true;
}

/* The longer FROM wins, and then the later rule. */
static int by_falling_precedence(const void *left, const void *right)
{
    const rule *a = left, *b = right;
    if (a->from.size != b->from.size)
        return pgo_compare(b->from.size, a->from.size);
    return pgo_compare(b->given, a->given);
}

static void index_rules(pgo_path_map *map, pgo_failure *err)
{
    pgo_sort(map->rules.items, map->rules.count, sizeof(rule), by_falling_precedence);
    for (size_t id = 0; id < map->rules.count && pgo_ok(err); id++) {
        const rule *r = &map->rules.items[id];
        uint64_t hash = prefix_hash(r->from);
        if (!find_by_from(map, r->from, hash))
            pgo_index_add(&map->by_from, hash, id, err);
        pgo_str text = pgo_str_of(r->from_mark.text);
        if (!find_by_mark(map, text))
            pgo_index_add(&map->by_mark, pgo_hash_bytes(text.data, text.size), id, err);
    }
}

pgo_path_map *pgo_path_map_new(const char *const *rules, size_t count, pgo_failure *err)
{
    pgo_path_map *map = PGO_NEW(pgo_path_map, 1, err);
    if (!map)
        return NULL;
    map->given = rules;
    map->given_count = count;
    map->was_used = PGO_NEW(atomic_bool, count, err);
    for (size_t i = 0; i < count && pgo_ok(err); i++)
        add_readings(map, i, err);
    index_rules(map, err);
    if (pgo_ok(err))
        return map;
    pgo_path_map_free(map);
    return NULL;
}

void pgo_path_map_free(pgo_path_map *map)
{
    if (!map)
        return;
    free(map->rules.items);
    pgo_index_free(&map->by_from);
    pgo_index_free(&map->by_mark);
    free((void *)map->was_used);
    free(map);
}

/* Tries each prefix from the shortest up, so the last that has a rule is the longest. */
static const rule *find_by_path(const pgo_path_map *map, pgo_str path)
{
    const rule *best = NULL;
    size_t longest = map->rules.count ? pgo_min(map->rules.items[0].from.size, path.size) : 0;
    uint64_t hash = 0;
    for (size_t size = 0; size <= longest; size++) {
        pgo_str prefix = {path.data, size};
        if (size)
            hash = extend_hash(hash, path.data[size - 1]);
        if (!is_rule_boundary(path, size))
            continue;
        const rule *r = find_by_from(map, prefix, hash);
        if (r)
            best = r;
    }
    return best;
}

pgo_str pgo_path_map_apply(pgo_path_map *map, pgo_str name, pgo_buffer *scratch)
{
    if (!map)
        return name;
    pgo_static_name parts = pgo_split_static_name(name);
    const rule *r = NULL;
    if (parts.path.size)
        r = find_by_path(map, parts.path);
    else if (parts.mark.size)
        r = find_by_mark(map, parts.mark);
    if (!r)
        return name;
    atomic_store_explicit(&map->was_used[r->given], true, memory_order_relaxed);
    scratch->size = 0;
    bool has_path = pgo_move_path(r->from, r->to, parts.path, scratch);
    pgo_str rest = pgo_str_after(name, parts.path.size);
    /* The mark follows the path, unless the name's own path is not the one that it was made of. */
    bool moves_mark = parts.mark.size > 0;
    if (moves_mark && has_path)
        moves_mark = pgo_str_is(parts.mark, mark_of(parts.path).text);
    if (moves_mark) {
        mark moved = has_path ? mark_of(pgo_buffer_text(scratch)) : r->to_mark;
        size_t before = (size_t)(parts.mark.data - rest.data);
        pgo_put_bytes(scratch, rest.data, before);
        pgo_put(scratch, moved.text);
        rest = pgo_str_after(rest, before + parts.mark.size);
    }
    pgo_put_str(scratch, rest);
    return pgo_buffer_text(scratch);
}

void pgo_path_map_pack_uses(void *rules, pgo_buffer *out)
{
    const pgo_path_map *map = rules;
    for (size_t i = 0; i < map->given_count; i++)
        pgo_put_uleb(out, map->was_used[i]);
}

void pgo_path_map_add_uses(void *rules, pgo_cursor *in)
{
    pgo_path_map *map = rules;
    for (size_t i = 0; i < map->given_count; i++)
        if (pgo_unpack_number(in))
            map->was_used[i] = true;
}

void pgo_path_map_warn(const pgo_path_map *map, const pgo_observer *observer)
{
    for (size_t i = 0; map && i < map->given_count; i++)
        if (!map->was_used[i])
            pgo_warn(observer,
                     "--remap-path %s changed no name; 'pgokit check --binary' prints the paths "
                     "as the profile spells them",
                     map->given[i]);
}
