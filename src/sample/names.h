/* The names in sample profiles. Each is stored once, so equal names are equal pointers.
 *
 * Sample formats refer to a name by its position in a table, so unlike profile/names.h this set
 * finds one by a quick hash and takes an MD5 only when asked. Many threads may add at once. */
#ifndef PGO_SAMPLE_NAMES_H
#define PGO_SAMPLE_NAMES_H

#include "base/str.h"

typedef struct pgo_sample_name {
    uint64_t hash; /* the MD5 if is_hash, and otherwise the quick hash */
    uint32_t id;   /* below pgo_sample_name_count(); depends on thread timing, so never shown */
    uint32_t size;
    bool is_hash; /* only the MD5 is known, and the text is that number in decimal */
    char text[];  /* followed by a NUL */
} pgo_sample_name;

typedef struct pgo_sample_names pgo_sample_names;

pgo_sample_names *pgo_sample_names_new(pgo_failure *err);
void pgo_sample_names_free(pgo_sample_names *names);
size_t pgo_sample_name_count(const pgo_sample_names *names);

/* Visits the names that are not hashes, until a visit fails. No thread may be adding. */
typedef bool pgo_sample_name_visit(void *context, const pgo_sample_name *name, pgo_failure *err);
bool pgo_sample_names_each_text(const pgo_sample_names *names, pgo_sample_name_visit *visit,
                                void *context, pgo_failure *err);

/* From now on, the MD5 of a text that is in the set now gives that text. No thread may be adding.
 */
bool pgo_sample_names_resolve(pgo_sample_names *names, pgo_failure *err);

/* Find or add. The result lives as long as the set. */
const pgo_sample_name *pgo_sample_intern(pgo_sample_names *names, pgo_str text, pgo_failure *err);
const pgo_sample_name *pgo_sample_intern_hash(pgo_sample_names *names, uint64_t md5,
                                              pgo_failure *err);

/* pgo_sample_intern for each text. Thousands at once are several times as quick. */
bool pgo_sample_intern_many(pgo_sample_names *names, const pgo_str *texts, size_t count,
                            const pgo_sample_name **found, pgo_failure *err);

static inline pgo_str pgo_sample_name_str(const pgo_sample_name *name)
{
    return (pgo_str){name->text, name->size};
}

uint64_t pgo_sample_name_md5(const pgo_sample_name *name);

/* The order of the formats: hashes by value, then texts by their bytes. */
int pgo_sample_name_compare(const pgo_sample_name *a, const pgo_sample_name *b);

/* The same for pgo_sort, over an array of pointers to names. */
int pgo_sample_name_order(const void *a, const void *b);

#endif
