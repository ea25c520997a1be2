/* Mach-O, the container of Apple's systems, of either width and byte order.
 *
 * A header is followed by load commands. Those for segments list their sections; others point to
 * the symbols and to the loader's fixups, or hold the UUID, which serves as the build id. The file
 * in a dSYM bundle repeats the program's commands, but has bytes only for its debug sections. */
#ifndef PGO_BINARY_CONTAINERS_MACH_O_H
#define PGO_BINARY_CONTAINERS_MACH_O_H

#include "binary/model.h"

bool pgo_mach_o_recognize(pgo_str head);
bool pgo_mach_o_read(pgo_binary *binary, pgo_failure *err);
bool pgo_mach_o_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err);

#endif
