/* The table of containers: the file formats that hold a binary, or several.
 *
 * A new container is a file in this folder and a row in table.c. */
#ifndef PGO_BINARY_CONTAINERS_TABLE_H
#define PGO_BINARY_CONTAINERS_TABLE_H

#include "binary/containers/member.h"
#include "binary/model.h"

/* Failures do not name the file; the caller adds that. A function that a row lacks is NULL. */
typedef struct pgo_container {
    const char *name; /* with its article, for messages */
    bool (*recognize)(pgo_str head);

    /* Of a container of one binary. */
    pgo_binary_format format;
    bool (*read)(pgo_binary *binary, pgo_failure *err);
    bool (*read_symbols)(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err);

    /* Gives addresses to the sections of a relocatable file. */
    bool (*lay_out)(pgo_binary *binary, pgo_failure *err);

    /* Patches `content`, a writable copy of a section that has `relocations`. */
    bool (*relocate)(const pgo_binary *binary, const pgo_section *section, char *content,
                     size_t size, pgo_failure *err);

    /* Of a container of other files. Free `members->items`, after a failure too. */
    bool (*list)(pgo_str file, pgo_members *members, pgo_failure *err);
    bool has_slices; /* its members are one thing, built for several architectures */
} pgo_container;

/* NULL if the file is in none of them. */
const pgo_container *pgo_container_of(pgo_str head);

/* Fills a binary whose path, file and source are set. */
bool pgo_container_read(const pgo_container *container, pgo_binary *binary, pgo_failure *err);

/* What an object file is under LTO. */
bool pgo_is_bitcode(pgo_str head);

/* The failure for a file that is in no container. Returns false. */
bool pgo_container_fail_unrecognized(pgo_str head, pgo_failure *err);

/* Adds their names to the cause. */
void pgo_failure_append_members(pgo_failure *err, const pgo_members *members);

#endif
