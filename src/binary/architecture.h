/* The architectures that binaries are for: how each container numbers them, and what users call
 * them. An architecture has one main name, such as "aarch64", and may have others ("arm64"). */
#ifndef PGO_BINARY_ARCHITECTURE_H
#define PGO_BINARY_ARCHITECTURE_H

#include "binary/model.h"

/* The main name for any name of an architecture, or for a target triple; NULL if it is unknown. */
const char *pgo_architecture_named(const char *name);

/* Whether the binary is for the architecture that has that among its names. */
bool pgo_binary_is_for(const pgo_binary *binary, const char *name);

/* For the readers. Sets the machine and architecture from the number in the binary's header, once
 * its format, width and byte order are known. */
void pgo_binary_set_architecture(pgo_binary *binary, uint32_t number);

/* 4 or 8; 0 if the number is no machine of COFF's that we know. */
unsigned pgo_coff_pointer_size(uint16_t machine);

/* What Apple's tools call a slice of a universal file; "unknown" if we have no name for it. */
const char *pgo_slice_name(uint32_t cpu, uint32_t subtype);

#endif
