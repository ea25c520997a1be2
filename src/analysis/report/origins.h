/* Where in the source the functions and counts of a profile are.
 *
 * A sample profile has no file names, and counts lines from the start of each function or by probe.
 * The debug information of the profiled binary supplies the rest. */
#ifndef PGO_REPORT_ORIGINS_H
#define PGO_REPORT_ORIGINS_H

#include "analysis/rollup.h"

typedef struct pgo_origin {
    pgo_str file;  /* empty if the function was not found */
    pgo_str base;  /* the directory of the compilation, where a relative `file` starts */
    uint32_t line; /* where it is declared */
} pgo_origin;

/* All zero knows nothing. */
typedef struct pgo_origins {
    pgo_origin *functions; /* one for each of the rollup's */
    bool by_probes;
    pgo_map probe_lines; /* function and probe -> line */
    pgo_arena arena;
} pgo_origins;

/* Looks in the code of each function that ran. Fails if the binary describes none of them. */
bool pgo_origins_read(pgo_origins *origins, const pgo_rollup *rollup, const char *binary,
                      const pgo_observer *observer, pgo_failure *err);
void pgo_origins_free(pgo_origins *origins);

static inline pgo_origin pgo_origin_of(const pgo_origins *origins, uint32_t function)
{
    return origins->functions ? origins->functions[function] : (pgo_origin){{"", 0}};
}

/* The source line of a sampled function's count; 0 if it is unknown. */
uint32_t pgo_origin_line(const pgo_origins *origins, uint32_t function, pgo_location at);

#endif
