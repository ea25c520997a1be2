#include "base/paths.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <md5.h>
#include <stdatomic.h>
#include <stdio.h>

#define MARK "__uniq."

typedef struct mark {
    char text[sizeof MARK + 39]; /* the digits of 2^128 */
} mark;

typedef struct rule {
    pgo_str from, to;
    mark from_mark, to_mark;
    atomic_bool was_used;
} rule;

struct pgo_path_map {
    size_t count;
    rule rules[];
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
    const char *dot = memchr(parts.symbol.data, '.', parts.symbol.size);
    if (dot)
        dot = memmem(dot, (size_t)(name.data + name.size - dot), "." MARK, sizeof MARK);
    if (dot) {
        parts.symbol.size = (size_t)(dot - parts.symbol.data);
        parts.mark = (pgo_str){dot + 1, sizeof MARK - 1};
        for (const char *c = dot + sizeof MARK; c < name.data + name.size && *c >= '0' && *c <= '9';
             c++)
            parts.mark.size++;
    }
    return parts;
}

bool pgo_names_agree(pgo_str a, pgo_str b)
{
    if (pgo_str_equal(a, b))
        return true;
    pgo_str path = pgo_split_static_name(a).path;
    return path.size && pgo_str_equal(path, pgo_split_static_name(b).path) &&
           pgo_str_equal(pgo_str_after(a, path.size + 1), pgo_str_after(b, path.size + 1));
}

uint64_t pgo_agreeing_hash(pgo_str name)
{
    size_t size = pgo_split_static_name(name).path.size;
    if (!size)
        return pgo_hash_bytes(name.data, name.size);
    pgo_str rest = pgo_str_after(name, size + 1);
    return pgo_hash_pair(pgo_hash_bytes(name.data, size), pgo_hash_bytes(rest.data, rest.size));
}

/* The MD5 is written as one big-endian number, in decimal. */
static mark mark_of(pgo_str path)
{
    MD5_CTX context;
    uint8_t number[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)path.data, path.size);
    MD5Final(number, &context);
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

static bool applies(pgo_str from, pgo_str path)
{
    if (path.size == 0 || from.size > path.size || memcmp(from.data, path.data, from.size) != 0)
        return false;
    if (from.size == 0)
        return !is_slash(path.data[0]) && !(path.size > 1 && path.data[1] == ':');
    return from.size == path.size || is_slash(path.data[from.size - 1]) ||
           is_slash(path.data[from.size]);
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

pgo_path_map *pgo_path_map_new(const char *const *rules, size_t count, pgo_error *err)
{
    pgo_path_map *map = pgo_alloc(1, sizeof *map + count * sizeof(rule), err);
    for (size_t i = 0; map && i < count; i++) {
        rule *r = &map->rules[map->count++];
        if (!pgo_str_split(pgo_str_of(rules[i]), '=', &r->from, &r->to) ||
            r->from.size + r->to.size == 0) {
            pgo_error_set(err, PGO_INVALID,
                          "--remap-path takes OLD=NEW, such as app.c=src/app.c, not '%s'",
                          rules[i]);
            free(map);
            return NULL;
        }
        r->from_mark = mark_of_side(r->from);
        r->to_mark = mark_of_side(r->to);
    }
    return map;
}

void pgo_path_map_free(pgo_path_map *map)
{
    free(map);
}

static rule *choose_rule(pgo_path_map *map, const pgo_static_name *name)
{
    rule *best = NULL;
    for (rule *r = map->rules; r < map->rules + map->count; r++)
        if ((name->path.size ? applies(r->from, name->path)
                             : pgo_str_is(name->mark, r->from_mark.text)) &&
            (!best || r->from.size >= best->from.size))
            best = r;
    return best;
}

pgo_str pgo_path_map_apply(pgo_path_map *map, pgo_str name, pgo_buffer *room)
{
    if (!map)
        return name;
    pgo_static_name parts = pgo_split_static_name(name);
    rule *r = parts.path.size || parts.mark.size ? choose_rule(map, &parts) : NULL;
    if (!r)
        return name;
    atomic_store_explicit(&r->was_used, true, memory_order_relaxed);
    room->size = 0;
    bool has_path = pgo_move_path(r->from, r->to, parts.path, room);
    pgo_str rest = pgo_str_after(name, parts.path.size);
    if (parts.mark.size && (!has_path || pgo_str_is(parts.mark, mark_of(parts.path).text))) {
        mark moved = has_path ? mark_of(pgo_buffer_text(room)) : r->to_mark;
        size_t before = (size_t)(parts.mark.data - rest.data);
        pgo_put_bytes(room, rest.data, before);
        pgo_put(room, moved.text);
        rest = pgo_str_after(rest, before + parts.mark.size);
    }
    pgo_put_str(room, rest);
    return pgo_buffer_text(room);
}

static void pack_uses(void *set, pgo_buffer *out)
{
    const pgo_path_map *map = set;
    for (size_t i = 0; i < map->count; i++)
        pgo_put_uleb(out, map->rules[i].was_used);
}

static void add_uses(void *set, pgo_cursor *in)
{
    pgo_path_map *map = set;
    for (size_t i = 0; i < map->count; i++)
        if (pgo_unpack_number(in))
            map->rules[i].was_used = true;
}

bool pgo_path_map_unite(pgo_path_map *map, pgo_team *team, pgo_error *err)
{
    return !map || pgo_team_unite(team, "moved paths", pack_uses, add_uses, map, err);
}

void pgo_path_map_warn(const pgo_path_map *map, const pgo_observer *observer)
{
    for (size_t i = 0; map && i < map->count; i++)
        if (!map->rules[i].was_used)
            pgo_warn(observer,
                     "--remap-path %s changed no name; 'pgokit check --binary' prints the paths "
                     "as the profile spells them",
                     map->rules[i].from.data);
}
