/* libc++abi's demangler of C++ names, with limits on the stack and the memory that it may take. */
#ifndef PGO_BINARY_DEMANGLE_CXX_H
#define PGO_BINARY_DEMANGLE_CXX_H

#include "base/buffer.h"

/* Each back-reference can double a name, so one of some hundred bytes could fill all memory. */
enum { PGO_LONGEST_DEMANGLED_NAME = 256 << 10 };

/* `name` ends in a NUL. Appends nothing, and gives false, if it is malformed or past a limit. */
bool pgo_put_demangled_cxx(pgo_buffer *out, pgo_str name);

#endif
