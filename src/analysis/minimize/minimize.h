/* Which runs are worth keeping.
 *
 * A run is the list of the counters that it reached. Of a sample profile those are its lines, each
 * in its own context; each MC/DC test vector is one too, with no count. Runs are taken in the order
 * of their paths, so the order in which they were given makes no difference. */
#ifndef PGO_ANALYSIS_MINIMIZE_MINIMIZE_H
#define PGO_ANALYSIS_MINIMIZE_MINIMIZE_H

#include "analysis/load.h"
#include "coverage/result/request.h"

typedef struct pgo_reach {
    uint64_t counter; /* below counter_count, once all runs are read; before, any key */
    double count;     /* without the run's weight */
} pgo_reach;

typedef struct pgo_run {
    const pgo_input *input;
    const char *unit; /* what a sample profile counts; static, or NULL */
    PGO_VEC(pgo_reach) reached;
    double total;
    size_t own;      /* how many of its counters no other run reached */
    uint64_t weight; /* in the subset; 0 if it is left out */
} pgo_run;

/* Start at zero. */
typedef struct pgo_runs {
    pgo_inputs inputs;
    const char *source_unit; /* static; what stands in for counters, or NULL */

    pgo_run *items;
    size_t count, counter_count;
    double total;   /* with the inputs' weights */
    double *shares; /* of each counter, in that total */

    /* About the subset. */
    size_t kept, kept_counters;
    double overlap;
} pgo_runs;

static inline double pgo_run_share(const pgo_runs *runs, const pgo_run *run)
{
    return run->total * (double)run->input->weight / runs->total;
}

/* Warns of each invalid input. Free the runs whether or not this succeeds. */
bool pgo_runs_read(pgo_runs *runs, const pgo_input_names *from, const pgo_load_options *options,
                   pgo_failure *err);

/* The same, with lines of the programs' source in place of counters, and perhaps its branches. */
bool pgo_runs_read_source(pgo_runs *runs, pgo_cov_request request, bool with_branches,
                          pgo_failure *err);

/* The last step of both: the keys of what the runs reached become numbers. */
bool pgo_runs_number_counters(pgo_runs *runs, pgo_failure *err);
void pgo_runs_free(pgo_runs *runs);

/* Chooses a small subset that reaches every counter, and from which no run can be spared. */
bool pgo_runs_cover(pgo_runs *runs, pgo_failure *err);

/* Chooses a small, weighted subset whose sum overlaps that of all runs by `goal` or more. */
bool pgo_runs_blend(pgo_runs *runs, double goal, pgo_failure *err);

/* Fills in what is said about the subset, from the weights. */
bool pgo_runs_assess(pgo_runs *runs, pgo_failure *err);

/* The subset, as `merge -f` reads it. Here and below, failures go to out->err. */
void pgo_put_run_list(pgo_buffer *out, const pgo_runs *runs);

/* What the subset achieves, and what the `top` runs that matter most contribute. */
void pgo_put_run_account(pgo_buffer *out, const pgo_runs *runs, size_t top);
void pgo_put_runs_json(pgo_buffer *out, const pgo_runs *runs, size_t top);

#endif
