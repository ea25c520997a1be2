/* What `overlap` finds for a function or a whole program, and how that is printed. */
#ifndef PGO_ANALYSIS_OVERLAP_INSTR_FIGURES_H
#define PGO_ANALYSIS_OVERLAP_INSTR_FIGURES_H

#include "base/json.h"
#include "instr/model.h"

/* Counters and each kind of value are compared apart. Measure 1 + k is value kind k. */
enum { PGO_EDGES, PGO_MEASURES = 1 + PGO_VALUE_KINDS };

typedef struct pgo_overlap_amounts {
    uint64_t entries; /* functions of a program, or counters of a function */
    double of[PGO_MEASURES];
} pgo_overlap_amounts;

/* `base` and `test` are sums of counts; the others are shares. */
typedef struct pgo_overlap_figures {
    pgo_overlap_amounts base, test, overlap, mismatch, unique;
} pgo_overlap_figures;

/* `entries` says what they are, in the plural. */
void pgo_put_overlap(pgo_buffer *out, const pgo_overlap_figures *c, const char *entries);

/* As fields of the object that is open. */
void pgo_put_overlap_json(pgo_json *json, const pgo_overlap_figures *c);

/* With the function's name and hash; as text it goes to json->out. */
void pgo_put_function_overlap(pgo_json *json, pgo_str name, uint64_t hash,
                              const pgo_overlap_figures *c, bool as_json);

#endif
