/* COFF, the container of Windows: PE images, object files, and the big objects of /bigobj, which
 * count their sections in 32 bits. An image is an object behind a DOS stub, with one more header.
 */
#ifndef PGO_BINARY_CONTAINERS_COFF_H
#define PGO_BINARY_CONTAINERS_COFF_H

#include "binary/model.h"

bool pgo_coff_recognize(pgo_str head);
bool pgo_coff_read(pgo_binary *binary, pgo_failure *err);
bool pgo_coff_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err);

/* Puts the sections of an object one after another, so that an address leads to one of them. */
bool pgo_coff_lay_out(pgo_binary *binary, pgo_failure *err);

#endif
