/* The steps of pgo_carry that deal with profiles, and not with graphs. */
#ifndef PGO_CARRY_STEPS_H
#define PGO_CARRY_STEPS_H

#include "base/map.h"
#include "carry/job.h"
#include "carry/request.h"

/* A record that the old map does not describe. */
typedef struct pgo_stray_record {
    const pgo_name *name;
    const pgo_record *record;
    double total;
    bool is_passed_on;
} pgo_stray_record;

typedef struct pgo_carry_binding {
    PGO_VEC(pgo_stray_record) strays;
    pgo_map old_names; /* from the MD5 of a name in the profile to the old map's name */
} pgo_carry_binding;

/* Gives the job's old functions their records. Fails if the profile is not of the old map's build.
 */
bool pgo_bind_profile(const pgo_carry_request *request, pgo_carry_job *job,
                      pgo_carry_binding *binding, pgo_failure *err);

/* Makes the new profile, which takes over the job's arena. */
pgo_instr_profile *pgo_assemble_profile(const pgo_carry_request *request, pgo_carry_job *job,
                                        const pgo_carry_binding *binding, pgo_failure *err);

bool pgo_give_account(const pgo_carry_job *job, const pgo_carry_binding *binding,
                      pgo_carry_result *result, pgo_failure *err);

/* A function without counts is passed over. */
void pgo_add_to_account(pgo_carry_result *result, pgo_carried_function row, pgo_failure *err);
void pgo_sort_account(pgo_carry_result *result);

#endif
