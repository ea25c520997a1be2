/* dSYM bundles. Apple's linker leaves debug information in the object files, and dsymutil gathers
 * it in a bundle beside the program, which has the program's UUID. */
#ifndef PGO_BINARY_DWARF_DSYM_H
#define PGO_BINARY_DWARF_DSYM_H

#include "binary/objects.h"

/* The binary that has the debug information of `program`: itself, unless it is Mach-O without any
 * and has a dSYM, which is then opened as `dsym`. One of another build is a failure. */
const pgo_binary *pgo_dsym_find(const pgo_binary *program, pgo_objects *dsym, pgo_failure *err);

#endif
