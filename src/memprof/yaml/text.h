/* YAML as LLVM lays it out. libyaml's emitter cannot align values or break lines in this way, and
 * scripts compare the text. */
#ifndef PGO_MEMPROF_YAML_TEXT_H
#define PGO_MEMPROF_YAML_TEXT_H

#include "base/buffer.h"

/* `before`, the key, its colon, and blanks up to the column where values start. */
void pgo_put_yaml_key(pgo_buffer *out, const char *before, const char *key);

/* Quoted if it could be taken for anything but a string. */
void pgo_put_yaml_string(pgo_buffer *out, pgo_str text);

/* Items between brackets or braces. A new line starts once the last has grown too long. */
typedef struct pgo_yaml_flow {
    pgo_buffer *out;
    size_t indent; /* of the opening bracket */
    size_t column; /* 0 before the first item */
} pgo_yaml_flow;

/* Each adds an item that is `label` and then a value. */
void pgo_yaml_flow_text(pgo_yaml_flow *flow, const char *label, pgo_str value);
void pgo_yaml_flow_number(pgo_yaml_flow *flow, const char *label, uint64_t value, unsigned base);

#endif
