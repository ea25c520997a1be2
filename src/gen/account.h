/* What became of every sample, and of every range of code between two of its branches. */
#ifndef PGO_GEN_ACCOUNT_H
#define PGO_GEN_ACCOUNT_H

#include "base/buffer.h"

/* From best to worst. A sample has the best fate of any of its branches. */
typedef enum pgo_fate {
    PGO_FATE_USED,
    PGO_FATE_NO_LINES, /* a function without debug information, or without probes */
    PGO_FATE_NO_FUNCTION,
    PGO_FATE_OFF_BOUNDARY,
    PGO_FATE_ACROSS_FUNCTIONS,
    PGO_FATE_IMPOSSIBLE,
    PGO_FATE_OTHER_BINARY,
    /* These befall only whole samples. */
    PGO_FATE_BAD_STACK,
    PGO_FATE_NO_MAPPING,
    PGO_FATE_OTHER_PROCESS,
    PGO_FATE_NO_BRANCHES,
    PGO_FATE_DAMAGED,
    PGO_FATES
} pgo_fate;

/* Start at zero. */
typedef struct pgo_gen_account {
    uint64_t samples[PGO_FATES];
    uint64_t ranges[PGO_FATES]; /* those with an end in the binary's code */
    uint64_t dropped;           /* by the kernel while recording, so never read */
    uint64_t cut_stacks;        /* samples that lost the callers of a bad return address */
    uint64_t functions;         /* in the profile */
    double density;             /* the mean count of the thinnest function that matters */
    bool has_contexts;          /* the input tells calling contexts apart */
    bool is_complete;           /* all inputs were read, so the counts above mean something */
} pgo_gen_account;

/* The sum over all fates of `samples` or `ranges`. */
uint64_t pgo_fates_total(const uint64_t counts[PGO_FATES]);

/* The fate that lost the most; PGO_FATE_USED if nothing was lost. */
pgo_fate pgo_fates_worst(const uint64_t counts[PGO_FATES]);

/* Completes "N samples ...". */
const char *pgo_fate_cause(pgo_fate fate);
const char *pgo_fate_remedy(pgo_fate fate);

/* Says why one range was lost; NULL for a fate that no range has. */
const char *pgo_fate_of_range(pgo_fate fate);

/* Tells the observer the totals, and each cause of loss with its remedy. */
void pgo_gen_account_tell(const pgo_gen_account *account, const pgo_observer *observer);
void pgo_put_gen_account_json(pgo_buffer *out, const pgo_gen_account *account);

#endif
