/* Reading the IR that a compiler prints after its instrumentation pass.
 *
 * That text is no stable interface. So little of it is relied on, and what is relied on is checked:
 * every block must end in a known way, every jump must have a target, and every counter and value
 * site exactly one place. Any other instruction is only hashed, and may be unknown. */
#ifndef PGO_CARRY_CAPTURE_DUMP_H
#define PGO_CARRY_CAPTURE_DUMP_H

#include "base/buffer.h"
#include "carry/cfg.h"

/* Adds the instrumented functions of each dump in `text` to `unit`, and the number of dumps to
 * `*count`. All other lines, such as warnings, go to `others`. */
bool pgo_read_ir_dumps(pgo_str text, pgo_cfg_set *unit, size_t *count, pgo_buffer *others,
                       pgo_failure *err);

#endif
