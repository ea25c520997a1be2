/* Where in the source the functions and counts of a profile are.
 *
 * A sample profile has no file names, and counts lines from the start of each function or by probe.
 * The debug information of the profiled binary supplies the rest. An instrumented profile has only
 * counters, whose lines a coverage mapping knows. */
#ifndef PGO_REPORT_ORIGINS_H
#define PGO_REPORT_ORIGINS_H

#include "analysis/report/mappings.h"
#include "analysis/report/options.h"

typedef struct pgo_origin {
    pgo_str file;  /* empty if the function was not found */
    pgo_str base;  /* the directory of the compilation, where a relative `file` starts */
    uint32_t line; /* where it is declared; from a mapping, where its body starts */
} pgo_origin;

/* All zero knows nothing. */
typedef struct pgo_origins {
    pgo_origin *functions; /* one for each of the rollup's */
    double described;      /* the share of the counts whose functions the binary has */
    bool by_probes;
    pgo_map probe_lines; /* function and probe -> line */
    pgo_mappings mappings;
    pgo_arena arena;
} pgo_origins;

/* Looks in the code of each function that ran. Fails if the binary seems to be another program. */
bool pgo_origins_read(pgo_origins *origins, const pgo_rollup *rollup,
                      const pgo_render_options *options, pgo_failure *err);
void pgo_origins_free(pgo_origins *origins);

static inline pgo_origin pgo_origin_of(const pgo_origins *origins, uint32_t function)
{
    return origins->functions ? origins->functions[function] : (pgo_origin){{"", 0}};
}

/* The source line of a sampled function's count; 0 if it is unknown. */
uint32_t pgo_origin_line(const pgo_origins *origins, uint32_t function, pgo_location at);

#endif
