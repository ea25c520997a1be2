/* Writing JSON, indented by two spaces. Start with `pgo_json json = {.out = buffer}`.
 *
 * `key` is the member's name inside an object, and NULL inside an array or at the top. */
#ifndef PGO_BASE_JSON_H
#define PGO_BASE_JSON_H

#include "base/buffer.h"

typedef struct pgo_json {
    pgo_buffer *out;
    unsigned depth;
    bool has_members; /* of the innermost open object or array */
} pgo_json;

/* `bracket` is { or [ to open, and } or ] to close. Closing the outermost ends the line. */
void pgo_json_open(pgo_json *json, const char *key, char bracket);
void pgo_json_close(pgo_json *json, char bracket);

/* Opens the object that a command's --json prints, with the command's name and the version of its
 * fields. That rises only when a field goes or changes its meaning. */
void pgo_json_open_answer(pgo_json *json, const char *command);

/* Bytes that are not UTF-8 become U+FFFD. */
void pgo_json_str(pgo_json *json, const char *key, pgo_str value);

/* NULL is null. */
void pgo_json_string(pgo_json *json, const char *key, const char *value);
void pgo_json_u64(pgo_json *json, const char *key, uint64_t value);

/* A sum of counts that was kept in floating point; it saturates. */
void pgo_json_count(pgo_json *json, const char *key, double sum);

/* What is not finite is null. */
void pgo_json_double(pgo_json *json, const char *key, double value);
void pgo_json_bool(pgo_json *json, const char *key, bool value);

/* Only the quoted string, for those who lay their JSON out themselves. */
void pgo_put_json_string(pgo_buffer *out, pgo_str text);

#endif
