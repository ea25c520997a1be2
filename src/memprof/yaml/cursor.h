/* libyaml's events, read as a document of known shape. Failure is sticky, and names the line.
 *
 *     for (pgo_yaml_map map = pgo_yaml_map_of(in, keys, 3, 1); pgo_yaml_next_key(in, &map);)
 *         ... read the value of keys[map.key] ...
 *     for (bool is_open = false; pgo_yaml_next_item(in, &is_open);)
 *         ... read one value ...
 *
 * An absent value will do for an empty mapping or list. */
#ifndef PGO_MEMPROF_YAML_CURSOR_H
#define PGO_MEMPROF_YAML_CURSOR_H

#include "base/str.h"

#include <yaml.h>

typedef struct pgo_yaml {
    yaml_parser_t parser;
    yaml_event_t next, last; /* `last` holds the text that was read last */
    pgo_failure *err;
} pgo_yaml;

/* Close it whether or not `err` is set. */
void pgo_yaml_open(pgo_yaml *in, pgo_str file, pgo_failure *err);
void pgo_yaml_close(pgo_yaml *in);

/* Moves to the value of the next document; false if there is none. */
bool pgo_yaml_next_document(pgo_yaml *in);

typedef struct pgo_yaml_map {
    const char *const *keys;
    unsigned count, required; /* so many of the first keys must be there */
    uint32_t seen;
    unsigned key;
    bool is_open;
} pgo_yaml_map;

pgo_yaml_map pgo_yaml_map_of(pgo_yaml *in, const char *const *keys, unsigned count,
                             unsigned required);
bool pgo_yaml_next_key(pgo_yaml *in, pgo_yaml_map *map);

bool pgo_yaml_next_item(pgo_yaml *in, bool *is_open);

/* Valid until anything else is read. */
pgo_str pgo_yaml_text(pgo_yaml *in);
uint64_t pgo_yaml_number(pgo_yaml *in, uint64_t max);
bool pgo_yaml_bool(pgo_yaml *in);

/* Fails with "'TEXT' `complaint`" about the text that was read last. */
void pgo_yaml_refuse(pgo_yaml *in, pgo_str text, const char *complaint);

#endif
