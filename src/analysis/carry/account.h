/* The account of `carry`, for a person and as JSON. Each list shows its first `top` functions. */
#ifndef PGO_ANALYSIS_CARRY_ACCOUNT_H
#define PGO_ANALYSIS_CARRY_ACCOUNT_H

#include "base/buffer.h"
#include "carry/request.h"

void pgo_put_carry_account(pgo_buffer *out, const pgo_carry_result *result, size_t top);
void pgo_put_carry_account_json(pgo_buffer *out, const pgo_carry_result *result, size_t top);

#endif
