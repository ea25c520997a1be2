/* `show --debug-info` without a profile: the records that a program's debug information holds. */
#ifndef PGO_ANALYSIS_SHOW_CORRELATION_H
#define PGO_ANALYSIS_SHOW_CORRELATION_H

#include "base/buffer.h"

typedef struct pgo_debug_info_view {
    bool is_yaml;
    bool lists_names, shows_size; /* in text: --show-prof-sym-list and --detailed-summary */
    unsigned max_warnings;
} pgo_debug_info_view;

/* Each program in turn. Failures go to out->err. */
bool pgo_show_debug_info(const char *const *paths, size_t count, const pgo_debug_info_view *view,
                         const pgo_observer *observer, pgo_buffer *out);

#endif
