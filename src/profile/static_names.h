/* The source path in the name of a static function, and moving it.
 *
 * Instrumented profiles spell such a function "path;symbol" or "path:symbol". With
 * -funique-internal-linkage-names, which pseudo probes imply, the symbol itself ends in a mark,
 * ".__uniq." and the MD5 of the path. Either way the path is as it was typed to the compiler. */
#ifndef PGO_PROFILE_STATIC_NAMES_H
#define PGO_PROFILE_STATIC_NAMES_H

#include "base/pack.h"

typedef struct pgo_static_name {
    pgo_str path;   /* empty if it has none */
    pgo_str symbol; /* without the mark */
    pgo_str mark;   /* "__uniq.N", or empty */
} pgo_static_name;

pgo_static_name pgo_split_static_name(pgo_str name);

/* Appends what -funique-internal-linkage-names does for that source path: a dot and the mark. */
void pgo_put_unique_suffix(pgo_buffer *out, pgo_str path);

/* Whether the names are equal but for the sign after a path, which was ':' before LLVM 18; and a
 * hash that such names share. */
bool pgo_names_agree(pgo_str a, pgo_str b);
uint64_t pgo_agreeing_hash(pgo_str name);

/* Appends where the rule FROM=TO takes `path`; false if it does not apply. FROM is the whole path
 * or its first directories. If FROM is empty, TO goes before every relative path. */
bool pgo_move_path(pgo_str from, pgo_str to, pgo_str path, pgo_buffer *out);

/* Several such rules, of which the longest FROM wins. Many threads may apply it at once. */
typedef struct pgo_path_map pgo_path_map;

/* Each rule is "FROM=TO"; they and their array are borrowed. A side may hold '=' itself, or be a
 * mark instead of the path behind it. */
pgo_path_map *pgo_path_map_new(const char *const *rules, size_t count, pgo_failure *err);
void pgo_path_map_free(pgo_path_map *map);

/* The new name, in `scratch`; `name` itself if no rule applies or `map` is NULL. */
pgo_str pgo_path_map_apply(pgo_path_map *map, pgo_str name, pgo_buffer *scratch);

/* Tell another process, which has the same rules, which of them have applied here. */
void pgo_path_map_pack_uses(void *rules, pgo_buffer *out);
void pgo_path_map_add_uses(void *rules, pgo_cursor *in);

/* Warns of each rule that never applied. */
void pgo_path_map_warn(const pgo_path_map *map, const pgo_observer *observer);

#endif
