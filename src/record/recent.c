#include "record/recent.h"

#include "base/hash.h"
#include "base/number.h"

enum { SHORTEST_REST = PGO_BURST_CYCLES / 4, ENOUGH_CANDIDATES = 16 };

static uint64_t family_of(const pgo_recent_looks *recent, pid_t process)
{
    const struct pgo_family_member *member =
        &recent->members[(unsigned)process % PGO_RECENT_PROCESSES];
    return member->process == process ? member->family : (uint64_t)process;
}

void pgo_recent_note(pgo_recent_looks *recent, const struct perf_event_header *record)
{
    bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
    if (!is_exec && record->type != PERF_RECORD_FORK)
        return;
    struct {
        pid_t process, parent;
    } ids;
    uint64_t time;
    memcpy(&ids, record + 1, sizeof ids);
    memcpy(&time, (const char *)record + record->size - sizeof time, sizeof time);
    /* Each processor has its own ring, so an exec can come before its fork. */
    struct pgo_family_member *member =
        &recent->members[(unsigned)ids.process % PGO_RECENT_PROCESSES];
    if (time > member->since)
        *member = (struct pgo_family_member){ids.process, time,
                                             is_exec ? time : family_of(recent, ids.parent)};
}

static void copy_rest(pgo_burst *to, const pgo_burst *from, size_t first, uint32_t start)
{
    to->count = from->count - first;
    memcpy(to->branches, from->branches + first, to->count * sizeof *to->branches);
    for (size_t i = 0; i < to->count; i++)
        to->times[i] = (uint16_t)(from->times[first + i] - start);
    to->depth = from->depth;
    memcpy(to->stack, from->stack, to->depth * sizeof *to->stack);
}

void pgo_recent_add(pgo_recent_looks *recent, pid_t process, const pgo_burst *burst)
{
    size_t at = recent->added++ % PGO_RECENT_LOOKS;
    recent->families[at] = family_of(recent, process);
    copy_rest(&recent->bursts[at], burst, 0, 0);
}

bool pgo_recent_continue(pgo_recent_looks *recent, pid_t process, uint64_t ip, pgo_burst *burst)
{
    uint64_t family = family_of(recent, process);
    const pgo_burst *chosen = NULL;
    size_t chosen_range = 0, candidates = 0;
    size_t kept = pgo_min(recent->added, PGO_RECENT_LOOKS);
    for (size_t age = 1; age <= kept && candidates < ENOUGH_CANDIDATES; age++) {
        size_t at = (recent->added - age) % PGO_RECENT_LOOKS;
        const pgo_burst *look = &recent->bursts[at];
        if (recent->families[at] != family)
            continue;
        for (size_t i = 0; i + 2 < look->count; i++) {
            if (pgo_burst_cycles(look) - look->times[i + 1] < SHORTEST_REST)
                break;
            if (ip < look->branches[i].to || ip > look->branches[i + 1].from)
                continue;
            /* The nth takes the place of the choice 1 time in n, so all have the same chance. */
            if (pgo_hash_u64(++recent->draws) % ++candidates == 0) {
                chosen = look;
                chosen_range = i;
            }
        }
    }
    if (chosen)
        copy_rest(burst, chosen, chosen_range + 1, chosen->times[chosen_range + 1]);
    return chosen != NULL;
}
