/* A map made fit to keep: one unit, with nothing of the order in which its compilers ran, and with
 * the paths that `merge --remap-path` gives the profile that goes with it. */
#ifndef PGO_CARRY_MAP_COPY_H
#define PGO_CARRY_MAP_COPY_H

#include "base/buffer.h"

typedef struct pgo_map_copy_request {
    const char *input, *output;
    const char *const *rules; /* each as "OLD=NEW" */
    size_t rule_count;
    const pgo_observer *observer;
} pgo_map_copy_request;

bool pgo_copy_map(const pgo_map_copy_request *request, pgo_failure *err);

#endif
