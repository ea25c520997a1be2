/* Opening one binary (model.h), to read its code, symbols, sections or debug information.
 *
 * Opening a mapped file reads only its headers. All messages name the file. For a path that may
 * hold several binaries, see objects.h. */
#ifndef PGO_BINARY_BINARY_H
#define PGO_BINARY_BINARY_H

#include "binary/model.h"

/* A file of another sort gives PGO_UNRECOGNIZED. A dSYM bundle, or a universal file for one
 * architecture, stands for the binary inside. */
pgo_binary *pgo_binary_open(const char *path, pgo_binary_access access, pgo_failure *err);
void pgo_binary_close(pgo_binary *binary);

/* Whether Go's linker made it. Only ELF tells. */
bool pgo_binary_is_go(const pgo_binary *binary);

/* The bytes of a section, uncompressed and relocated into `arena` if need be.
 * Empty for NULL and on failure. */
pgo_str pgo_section_content(const pgo_binary *binary, const pgo_section *section, pgo_arena *arena,
                            pgo_failure *err);

#endif
