/* The latest looks, which stand in for those that fail.
 *
 * A look fails if its thread ran on, or if it starts between a load into a vector register and a
 * branch on it. Its sample stands for what runs next, as all do, and other looks have passed the
 * same place. What one of them saw from there on is a fair draw of that. Crediting the address
 * instead would heap a whole look's time on a few instructions.
 *
 * An address means the same in all processes of a family: those forked since one exec. */
#ifndef PGO_RECORD_RECENT_H
#define PGO_RECORD_RECENT_H

#include "record/lookahead/lookahead.h"

#include <linux/perf_event.h>

enum { PGO_RECENT_LOOKS = 128, PGO_RECENT_PROCESSES = 4096 };

/* All zero is empty. */
typedef struct pgo_recent_looks {
    size_t added;
    uint64_t draws;
    struct pgo_family_member {
        pid_t process;
        uint64_t since, family;
    } members[PGO_RECENT_PROCESSES];
    uint64_t families[PGO_RECENT_LOOKS];
    pgo_burst bursts[PGO_RECENT_LOOKS];
} pgo_recent_looks;

/* Takes note of one of the kernel's records, if it is of a fork or an exec. */
void pgo_recent_note(pgo_recent_looks *recent, const struct perf_event_header *record);

void pgo_recent_add(pgo_recent_looks *recent, pid_t process, const pgo_burst *burst);

/* Makes `burst` the rest of a look from where it passed `ip`. False if none did. */
bool pgo_recent_continue(pgo_recent_looks *recent, pid_t process, uint64_t ip, pgo_burst *burst);

#endif
