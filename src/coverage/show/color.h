/* The terminal's colors, as llvm-cov spells them. */
#ifndef PGO_COVERAGE_SHOW_COLOR_H
#define PGO_COVERAGE_SHOW_COLOR_H

#include "base/buffer.h"

#define PGO_RED "\033[0;31m"
#define PGO_GREEN "\033[0;32m"
#define PGO_YELLOW "\033[0;33m"
#define PGO_MAGENTA "\033[0;35m"
#define PGO_CYAN "\033[0;36m"
#define PGO_ON_RED "\033[0;41m"
#define PGO_ON_CYAN "\033[0;46m"

/* A color is one of those, or NULL for none. */
static inline void pgo_start_color(pgo_buffer *out, const char *color)
{
    if (color)
        pgo_put(out, color);
}

static inline void pgo_end_color(pgo_buffer *out, const char *color)
{
    if (color)
        pgo_put(out, "\033[0m");
}

#endif
