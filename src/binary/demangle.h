/* Names of C++ and Rust functions, as people write them. */
#ifndef PGO_BINARY_DEMANGLE_H
#define PGO_BINARY_DEMANGLE_H

#include "base/buffer.h"

/* Appends the demangled name, or `name` itself if it is not mangled, is a C++ name of over 8 KiB,
 * or would pass 256 KiB. C++ is spelled as by llvm-cxxfilt. The "file;" or "file:" that profiles
 * put before a static function's name is kept. */
void pgo_put_demangled(pgo_buffer *out, pgo_str name);

#endif
