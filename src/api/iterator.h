/* An iterator goes over a list of functions of a view, whose bodies are loaded one at a time. */
#ifndef PGO_API_ITERATOR_H
#define PGO_API_ITERATOR_H

#include "analysis/view.h"
#include "pgokit/profile.h"

/* Borrows what `view` points to. */
pgo_iterator *pgo_iterator_over(const pgo_view *view, pgo_failure *err);

/* Takes over `view` and `excerpt`, even if `err` is set. `excerpt` is the profile behind the view,
 * or NULL if that belongs to another. */
pgo_iterator *pgo_iterator_adopt(pgo_view *view, pgo_instr_profile *excerpt, pgo_failure *err);

#endif
