#include "memprof/yaml/cursor.h"

#include <strings.h>

static void fail_at(pgo_yaml *in, const yaml_event_t *event, const char *what, const char *detail)
{
    pgo_failure_set(in->err, PGO_MALFORMED, "line %zu: %s%s", event->start_mark.line + 1, what,
                    detail);
}

static void advance(pgo_yaml *in)
{
    if (!pgo_ok(in->err))
        return;
    yaml_event_delete(&in->last);
    in->last = in->next;
    const yaml_parser_t *parser = &in->parser;
    if (yaml_parser_parse(&in->parser, &in->next))
        return;
    if (parser->error == YAML_MEMORY_ERROR)
        pgo_failure_set(in->err, PGO_NO_MEMORY, "out of memory");
    else if (parser->error == YAML_READER_ERROR)
        pgo_failure_set(in->err, PGO_MALFORMED, "byte 0x%zx: this is not YAML text: %s",
                        parser->problem_offset, parser->problem);
    else
        pgo_failure_set(in->err, PGO_MALFORMED, "line %zu: this is not valid YAML: %s",
                        parser->problem_mark.line + 1, parser->problem);
}

static bool accept(pgo_yaml *in, yaml_event_type_t type)
{
    if (in->next.type != type)
        return false;
    advance(in);
    return pgo_ok(in->err);
}

static bool expect(pgo_yaml *in, yaml_event_type_t type, const char *what)
{
    if (accept(in, type))
        return true;
    if (!pgo_ok(in->err))
        return false;
    fail_at(in, &in->next, "expected ", what);
    if (in->next.type == YAML_SCALAR_EVENT &&
        strstr((const char *)in->next.data.scalar.value, "\xc2\xa0"))
        pgo_failure_append(in->err, ", found text with a no-break space; type a plain one");
    return false;
}

/* Takes an absent or null value. */
static bool accept_nothing(pgo_yaml *in)
{
    if (in->next.type != YAML_SCALAR_EVENT)
        return false;
    const char *text = (const char *)in->next.data.scalar.value;
    bool is_null = !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
    if (!is_null)
        return false;
    return accept(in, YAML_SCALAR_EVENT);
}

void pgo_yaml_open(pgo_yaml *in, pgo_str file, pgo_failure *err)
{
    *in = (pgo_yaml){.err = err};
    if (!yaml_parser_initialize(&in->parser)) {
        pgo_failure_set(err, PGO_NO_MEMORY, "out of memory");
        return;
    }
    yaml_parser_set_input_string(&in->parser, (const unsigned char *)file.data, file.size);
    advance(in);
    accept(in, YAML_STREAM_START_EVENT);
}

void pgo_yaml_close(pgo_yaml *in)
{
    yaml_event_delete(&in->last);
    yaml_event_delete(&in->next);
    yaml_parser_delete(&in->parser);
}

bool pgo_yaml_next_document(pgo_yaml *in)
{
    accept(in, YAML_DOCUMENT_END_EVENT);
    return accept(in, YAML_DOCUMENT_START_EVENT);
}

pgo_yaml_map pgo_yaml_map_of(pgo_yaml *in, const char *const *keys, unsigned count,
                             unsigned required)
{
    pgo_yaml_map map = {keys, count, required};
    if (!accept_nothing(in))
        map.is_open = expect(in, YAML_MAPPING_START_EVENT, "a mapping");
    return map;
}

static bool read_key(pgo_yaml *in, pgo_yaml_map *map)
{
    pgo_str key = pgo_yaml_text(in);
    if (!pgo_ok(in->err))
        return false;
    for (map->key = 0; map->key < map->count; map->key++) {
        if (!pgo_str_is(key, map->keys[map->key]))
            continue;
        if (map->seen >> map->key & 1)
            pgo_yaml_refuse(in, key, "is given twice");
        map->seen |= (uint32_t)1 << map->key;
        return pgo_ok(in->err);
    }
    pgo_yaml_refuse(in, key, "is an unknown key; expected ");
    for (unsigned i = 0; i < map->count; i++)
        pgo_failure_append(in->err, "%s%s", i ? ", " : "", map->keys[i]);
    return false;
}

bool pgo_yaml_next_key(pgo_yaml *in, pgo_yaml_map *map)
{
    if (map->is_open && !accept(in, YAML_MAPPING_END_EVENT))
        return read_key(in, map);
    for (unsigned i = 0; i < map->required; i++)
        if (!(map->seen >> i & 1))
            fail_at(in, &in->last, "the mapping that ends here lacks the key ", map->keys[i]);
    return false;
}

bool pgo_yaml_next_item(pgo_yaml *in, bool *is_open)
{
    if (!*is_open) {
        if (accept_nothing(in))
            return false;
        if (!expect(in, YAML_SEQUENCE_START_EVENT, "a list"))
            return false;
        *is_open = true;
    }
    if (accept(in, YAML_SEQUENCE_END_EVENT))
        return false;
    return pgo_ok(in->err);
}

pgo_str pgo_yaml_text(pgo_yaml *in)
{
    if (!expect(in, YAML_SCALAR_EVENT, "a single value"))
        return pgo_str_of("");
    return (pgo_str){(const char *)in->last.data.scalar.value, in->last.data.scalar.length};
}

uint64_t pgo_yaml_number(pgo_yaml *in, uint64_t max)
{
    uint64_t value = 0;
    pgo_str text = pgo_yaml_text(in);
    if (!pgo_str_to_u64(text, 0, &value) || value > max)
        pgo_yaml_refuse(in, text,
                        max == UINT64_MAX ? "is not a whole number of at most 64 bits"
                                          : "is not a whole number of at most 32 bits");
    return value;
}

bool pgo_yaml_bool(pgo_yaml *in)
{
    static const char *const words[] = {"false", "true", "no", "yes", "n", "y", "off", "on", NULL};
    pgo_str text = pgo_yaml_text(in);
    for (size_t i = 0; words[i]; i++)
        if (strcasecmp(text.data, words[i]) == 0)
            return i % 2;
    pgo_yaml_refuse(in, text, "is neither true nor false");
    return false;
}

void pgo_yaml_refuse(pgo_yaml *in, pgo_str text, const char *complaint)
{
    pgo_failure_set(in->err, PGO_MALFORMED, "line %zu: '%.*s' %s", in->last.start_mark.line + 1,
                    PGO_STR_ARG(text), complaint);
}
