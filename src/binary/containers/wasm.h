/* WebAssembly modules and object files.
 *
 * What other containers keep in sections is here in two places: what is never loaded is in custom
 * sections, and the rest in data segments. A segment has its name elsewhere: in the custom section
 * "name" of a module, or "linking" of an object. Both become sections of the model. */
#ifndef PGO_BINARY_CONTAINERS_WASM_H
#define PGO_BINARY_CONTAINERS_WASM_H

#include "binary/model.h"

bool pgo_wasm_recognize(pgo_str head);
bool pgo_wasm_read(pgo_binary *binary, pgo_failure *err);

#endif
