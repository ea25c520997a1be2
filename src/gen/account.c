#include "gen/account.h"

#include "base/json.h"

#define SAME_BUILD "pass the very file that ran, not a later build"

/* `range` and `ranges` begin with LLVM's words where it has some, for scripts that grep them. */
static const struct {
    const char *key, *cause, *remedy, *range, *ranges;
    bool is_usual; /* any recording has such samples, so they earn no warning */
} fates[PGO_FATES] = {
    [PGO_FATE_NO_LINES] =
        {"no_line_information", "are in functions that have no line information or probes",
         "compile with -g, or with -gline-tables-only -fdebug-info-for-profiling; pass "
         "--debug-binary for a stripped file; and keep the .dwo files or pass --dwp for split "
         "DWARF",
         "Range is in a function that has no line information or probes.",
         "are in functions that have no line information or probes"},
    [PGO_FATE_NO_FUNCTION] =
        {"no_function", "are in no function of the binary",
         "pass the binary as it was before stripping, or add --debug-binary",
         "Range does not belong to any functions, likely from PLT, .init or .fini section.",
         "do not belong to any functions"},
    [PGO_FATE_OFF_BOUNDARY] =
        {"off_instruction_boundary", "are not on instruction boundaries", SAME_BUILD,
         "Range is not on instruction boundary, likely due to profile and binary mismatch.",
         "are not on instruction boundary"},
    [PGO_FATE_ACROSS_FUNCTIONS] = {"across_functions", "run from one function into another",
                                   SAME_BUILD,
                                   "Fall through range should not cross function boundaries, "
                                   "likely due to profile and binary mismatch.",
                                   "do cross function boundaries"},
    [PGO_FATE_IMPOSSIBLE] = {"impossible", "run backwards, past a jump or out of the binary",
                             "interrupts cause a few; if there are many, " SAME_BUILD,
                             "Range start is after or too far from range end.",
                             "have range start after or too far from range end"},
    [PGO_FATE_OTHER_BINARY] = {"other_binary", "are in another binary",
                               "convert each binary that matters with its own --binary",
                               .is_usual = true},
    [PGO_FATE_BAD_STACK] = {"unreliable_stack",
                            "have no call stack, or one taken in a prologue or an epilogue",
                            "record for longer, or without -g if contexts are not wanted",
                            .is_usual = true},
    [PGO_FATE_NO_MAPPING] = {"no_mapping", "are at addresses that no mmap event covers",
                             "pass perf.data itself, or give perf script --show-mmap-events"},
    [PGO_FATE_OTHER_PROCESS] = {"other_process", "are of another process",
                                "leave out --pid to use them", .is_usual = true},
    [PGO_FATE_NO_BRANCHES] = {"no_branches", "have no branch records",
                              "record every event with -b"},
    [PGO_FATE_DAMAGED] = {"damaged", "cannot be parsed",
                          "pass perf.data itself, or give perf script -F ip,brstack"},
};

uint64_t pgo_fates_total(const uint64_t counts[PGO_FATES])
{
    uint64_t total = 0;
    for (int fate = 0; fate < PGO_FATES; fate++)
        total = pgo_add_saturating(total, counts[fate]);
    return total;
}

pgo_fate pgo_fates_worst(const uint64_t counts[PGO_FATES])
{
    pgo_fate worst = PGO_FATE_USED;
    uint64_t most = 0;
    for (pgo_fate fate = PGO_FATE_USED + 1; fate < PGO_FATES; fate++) {
        if (counts[fate] > most) {
            most = counts[fate];
            worst = fate;
        }
    }
    return worst;
}

const char *pgo_fate_cause(pgo_fate fate)
{
    return fates[fate].cause;
}

const char *pgo_fate_remedy(pgo_fate fate)
{
    return fates[fate].remedy;
}

const char *pgo_fate_of_range(pgo_fate fate)
{
    return fates[fate].range;
}

#define SHARE "%.2f%%(%" PRIu64 "/%" PRIu64 ")"
#define SHARE_OF(part, whole) 100.0 * (double)(part) / (double)(whole), part, whole

void pgo_gen_account_tell(const pgo_gen_account *account, const pgo_observer *observer)
{
    uint64_t samples = pgo_fates_total(account->samples), ranges = pgo_fates_total(account->ranges);
    if (samples)
        pgo_note(observer, "read %" PRIu64 " samples and used %" PRIu64, samples,
                 account->samples[PGO_FATE_USED]);
    for (int fate = PGO_FATE_USED + 1; fate < PGO_FATES; fate++)
        if (account->samples[fate])
            (fates[fate].is_usual ? pgo_note : pgo_warn)(observer, SHARE " of samples %s: %s",
                                                         SHARE_OF(account->samples[fate], samples),
                                                         fates[fate].cause, fates[fate].remedy);
    if (ranges)
        pgo_note(observer, "read %" PRIu64 " ranges of the binary's code and used %" PRIu64, ranges,
                 account->ranges[PGO_FATE_USED]);
    for (int fate = PGO_FATE_USED + 1; fate < PGO_FATES; fate++)
        if (account->ranges[fate])
            pgo_warn(observer, SHARE " of samples are from ranges that %s: %s",
                     SHARE_OF(account->ranges[fate], ranges), fates[fate].ranges,
                     fates[fate].remedy);
    if (account->cut_stacks)
        pgo_warn(observer,
                 SHARE " of truncated stack samples due to invalid return address, likely caused "
                       "by frame pointer omission: compile with -fno-omit-frame-pointer",
                 SHARE_OF(account->cut_stacks, samples));
    if (account->dropped)
        pgo_warn(observer,
                 "the kernel dropped %" PRIu64 " more samples while recording: give perf record a "
                 "larger buffer with -m, or a lower rate",
                 account->dropped);
}

static void put_fates(pgo_json *json, const char *key, const uint64_t counts[PGO_FATES],
                      pgo_fate last)
{
    pgo_json_open(json, key, '{');
    pgo_json_u64(json, "read", pgo_fates_total(counts));
    pgo_json_u64(json, "used", counts[PGO_FATE_USED]);
    pgo_json_open(json, "lost", '{');
    for (pgo_fate fate = PGO_FATE_USED + 1; fate <= last; fate++)
        pgo_json_u64(json, fates[fate].key, counts[fate]);
    pgo_json_close(json, '}');
    pgo_json_close(json, '}');
}

void pgo_put_gen_account_json(pgo_buffer *out, const pgo_gen_account *account)
{
    pgo_json json = {.out = out};
    pgo_json_open(&json, NULL, '{');
    put_fates(&json, "samples", account->samples, PGO_FATES - 1);
    put_fates(&json, "ranges", account->ranges, PGO_FATE_IMPOSSIBLE);
    pgo_json_u64(&json, "dropped_by_kernel", account->dropped);
    pgo_json_u64(&json, "truncated_stacks", account->cut_stacks);
    pgo_json_u64(&json, "functions", account->functions);
    pgo_json_double(&json, "density", account->density);
    pgo_json_open(&json, "remedies", '{');
    for (int fate = PGO_FATE_USED + 1; fate < PGO_FATES; fate++)
        if (account->samples[fate] || account->ranges[fate])
            pgo_json_string(&json, fates[fate].key, fates[fate].remedy);
    pgo_json_close(&json, '}');
    pgo_json_close(&json, '}');
}
