/* A path as a list of binaries: one for an executable or an object file, and any number for an
 * archive, a thin archive or a universal file, which may hold each other.
 *
 * Only headers are read, and relocatable files are not laid out, so a list costs little however
 * large its files are. Members of an archive that are no binaries, such as the stubs of an import
 * library, are passed over, unless they are named like object files. Bitcode is a failure too,
 * since it has sections that we cannot see. */
#ifndef PGO_BINARY_OBJECTS_H
#define PGO_BINARY_OBJECTS_H

#include "binary/binary.h"

enum { PGO_MAX_OBJECTS = 1 << 20, PGO_MAX_ARCHIVE_DEPTH = 8 };

typedef struct pgo_objects_options {
    pgo_binary_access access;

    /* As in llvm-cov's -arch: the slice to take from a universal file, by its exact name, and the
     * architecture that any other binary must have. NULL or empty takes any binary, but fails for a
     * universal file unless `takes_all_slices`. */
    const char *architecture;
    bool takes_all_slices;
} pgo_objects_options;

typedef struct pgo_objects {
    pgo_binary *items; /* in the file's order; not for pgo_binary_close */
    size_t count, capacity;
    PGO_VEC(pgo_binary_file *) files; /* that they borrow from */
    pgo_arena arena;
} pgo_objects;

/* Whether a file that starts so is of a sort that is opened here. 64 bytes are enough. */
bool pgo_is_object_file(pgo_str head);

/* A file of another sort gives PGO_UNRECOGNIZED, and the wrong architecture PGO_INCOMPATIBLE.
 * Messages name the file. Close the list whether or not this succeeds. */
bool pgo_objects_open(pgo_objects *objects, const char *path, const pgo_objects_options *options,
                      pgo_failure *err);
void pgo_objects_close(pgo_objects *objects);

/* pgo_binary_is_unchanged, for all of them. */
bool pgo_objects_are_unchanged(const pgo_objects *objects, pgo_failure *err);

#endif
