/* What `report` writes: a page for a person, or a file for another viewer. */
#ifndef PGO_REPORT_RENDER_H
#define PGO_REPORT_RENDER_H

#include "analysis/report/options.h"
#include "analysis/subject.h"

/* `baseline` may be NULL, and pprof has no place for one. Failures go to out->err. */
bool pgo_put_rendering(pgo_buffer *out, const pgo_subject *subject, const pgo_subject *baseline,
                       const pgo_render_options *options);

#endif
