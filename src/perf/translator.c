#include "perf/translator.h"

/* Other files matter only to the account, so their search may give up. */
enum { MOST_FOREIGN_STEPS = 4096 };

static void look_in(pgo_lookup *lookup, const pgo_mapping *list)
{
    if (lookup->list != list)
        *lookup = (pgo_lookup){.list = list};
}

/* The stretch around `address` in which the list gives one answer. */
static struct pgo_stretch search(const pgo_mapping *mapping, uint64_t address, size_t steps)
{
    uint64_t start = 0, end = UINT64_MAX;
    for (; mapping && steps--; mapping = mapping->older) {
        uint64_t first = mapping->window.start, past = first + mapping->window.size;
        if (address < first) {
            end = pgo_min(end, first);
        } else if (address >= past) {
            start = pgo_max(start, past);
        } else {
            start = pgo_max(start, first);
            return (struct pgo_stretch){{start, pgo_min(end, past) - start, mapping->window.shift},
                                        mapping};
        }
    }
    return (struct pgo_stretch){{start, end - start}, NULL};
}

static const struct pgo_stretch *look_up(pgo_lookup *lookup, uint64_t address, size_t steps)
{
    for (size_t i = 0; i < PGO_COUNT(lookup->recent); i++)
        if (pgo_window_holds(&lookup->recent[i].window, address))
            return &lookup->recent[i];
    struct pgo_stretch *stretch = &lookup->recent[lookup->oldest++ % PGO_COUNT(lookup->recent)];
    *stretch = search(lookup->list, address, steps);
    return stretch;
}

static uint64_t translate_slowly(pgo_courier *courier, uint64_t address)
{
    const struct pgo_stretch *stretch = look_up(&courier->own, address, SIZE_MAX);
    if (!stretch->mapping || !stretch->mapping->is_ours)
        return PGO_OUTSIDE;
    courier->code = stretch->window;
    return address + stretch->window.shift;
}

static inline uint64_t translate(pgo_courier *courier, uint64_t address)
{
    if (pgo_window_holds(&courier->code, address))
        return address + courier->code.shift;
    return pgo_window_holds(&courier->span, address) ? translate_slowly(courier, address)
                                                     : PGO_OUTSIDE;
}

void pgo_courier_start_block(pgo_courier *courier, pgo_outlook outlook)
{
    courier->outlook = outlook;
    courier->until = 0;
}

static pgo_space space_of(pgo_courier *courier, int32_t pid, uint64_t time)
{
    pgo_period period = pgo_spaces_find(courier->spaces, pid, time, courier->outlook.horizon);
    courier->from = pgo_max(courier->from, period.from);
    courier->until = pgo_min(courier->until, period.until);
    return period.space ? *period.space : (pgo_space){0};
}

/* Whether to take the binary to be at its preferred address. Text that names no process is read
 * so until the binary is mapped. A known process must not have another file there. */
static bool may_guess(pgo_courier *courier, bool is_anyone, uint64_t time)
{
    uint64_t mapped_at = courier->outlook.horizon.mapped_at;
    const pgo_mapping *preferred = courier->spaces->preferred;
    if (pgo_image_is_kernel(courier->spaces->image) || !preferred)
        return false;
    if (!is_anyone)
        return mapped_at == PGO_NEVER &&
               !look_up(&courier->foreign, preferred->window.start, MOST_FOREIGN_STEPS)->mapping;
    if (time < mapped_at)
        courier->until = pgo_min(courier->until, mapped_at);
    return time < mapped_at;
}

static void enter_space(pgo_courier *courier, int32_t pid, uint64_t time)
{
    if (pid == courier->pid && time >= courier->from && time < courier->until)
        return;
    const pgo_trace_options *options = courier->spaces->options;
    courier->pid = pid;
    courier->from = 0;
    courier->until = PGO_NEVER;
    pgo_space space = space_of(courier, pid, time);
    /* The number in text may be a thread's, and text often lacks the events of forks. */
    bool is_anyone = pid == PGO_ANY_PID || (courier->outlook.is_text && space.serial == 0);
    if (is_anyone)
        space = space_of(courier, options->has_pid ? options->pid : PGO_ANY_PID, time);
    if (pgo_image_is_kernel(courier->spaces->image))
        space.own = space_of(courier, PGO_ANY_PID, time).own;
    look_in(&courier->foreign, space.foreign);
    look_in(&courier->kernel, space_of(courier, PGO_KERNEL_PID, time).foreign);
    courier->is_wanted = !options->has_pid || is_anyone || pid == options->pid;
    courier->is_guessing = !space.own && may_guess(courier, is_anyone, time);
    look_in(&courier->own, courier->is_guessing ? courier->spaces->preferred : space.own);
    courier->span = courier->own.list ? courier->own.list->span : (pgo_window){0};
    courier->code.size = 0;
}

void pgo_courier_lose(pgo_courier *courier, pgo_trace_loss cause, uint64_t count)
{
    courier->account.read = pgo_add_saturating(courier->account.read, count);
    courier->account.lost[cause] = pgo_add_saturating(courier->account.lost[cause], count);
}

/* Accounts for a sample that is wholly outside the binary, and was taken at `address`. */
static bool lose_outside(pgo_courier *courier, const pgo_raw_sample *raw, uint64_t address,
                         pgo_error *err)
{
    const pgo_mapping *mapping = look_up(&courier->foreign, address, MOST_FOREIGN_STEPS)->mapping;
    if (!mapping)
        mapping = look_up(&courier->kernel, address, MOST_FOREIGN_STEPS)->mapping;
    bool by_leaf = raw->frame_files && raw->depth && raw->branch_count == 0;
    bool is_foreign = mapping || (by_leaf && raw->frame_files[0] == PGO_FRAME_FOREIGN);
    courier->unnamed += by_leaf && !is_foreign && raw->frame_files[0] == PGO_FRAME_UNNAMED;
    pgo_courier_lose(courier, is_foreign ? PGO_LOSS_OTHER_BINARY : PGO_LOSS_NO_MAPPING, raw->count);
    uint64_t *samples = mapping ? pgo_map_insert(&courier->by_file, mapping->file, err) : NULL;
    if (samples)
        *samples = pgo_add_saturating(*samples, raw->count);
    return pgo_ok(err);
}

/* Control goes in and out of libraries too often to predict, so this does not branch on it. */
static inline uint64_t move_or_drop(pgo_window code, uint64_t *address)
{
    uint64_t kept = -(uint64_t)pgo_window_holds(&code, *address);
    *address = ((*address + code.shift - PGO_OUTSIDE) & kept) + PGO_OUTSIDE;
    return kept;
}

/* Returns whether any branch has an end in the binary. */
static bool translate_branches(pgo_courier *courier, pgo_branch *branch, size_t count)
{
    const pgo_branch *end = branch + count;
    pgo_window code = courier->code;
    uint64_t inside = 0;
    if (code.size == courier->span.size) { /* its code is in one piece, as it nearly always is */
        for (; branch != end; branch++)
            inside |= move_or_drop(code, &branch->from) | move_or_drop(code, &branch->to);
        return inside;
    }
    for (; branch != end; branch++) {
        *branch = (pgo_branch){translate(courier, branch->from), translate(courier, branch->to)};
        inside |= branch->from != PGO_OUTSIDE || branch->to != PGO_OUTSIDE;
    }
    return inside;
}

static void translate_stack(pgo_courier *courier, const pgo_raw_sample *raw)
{
    for (size_t i = 0; i < raw->depth; i++) {
        pgo_frame_file file = raw->frame_files ? raw->frame_files[i] : PGO_FRAME_UNNAMED;
        uint64_t own = file == PGO_FRAME_FOREIGN ? PGO_OUTSIDE : translate(courier, raw->stack[i]);
        if (own == PGO_OUTSIDE && file == PGO_FRAME_OURS && courier->own.list)
            own = pgo_image_code_at_offset(courier->spaces->image, raw->stack[i]);
        raw->stack[i] = own;
    }
}

bool pgo_courier_sample(pgo_courier *courier, const pgo_raw_sample *raw, pgo_error *err)
{
    enter_space(courier, raw->pid, raw->time);
    if (!courier->is_wanted || (courier->outlook.has_branches && raw->branch_count == 0)) {
        pgo_courier_lose(courier,
                         courier->is_wanted ? PGO_LOSS_NO_BRANCHES : PGO_LOSS_OTHER_PROCESS,
                         raw->count);
        return true;
    }
    uint64_t place = raw->branch_count ? raw->branches[0].to
                     : raw->ip         ? raw->ip
                     : raw->depth      ? raw->stack[0]
                                       : 0;
    translate_stack(courier, raw);
    pgo_trace_sample sample = {
        .count = raw->count,
        .ip = !raw->ip && raw->depth ? raw->stack[0] : translate(courier, raw->ip),
        .branches = raw->branches,
        .branch_count = raw->branch_count,
        .stack = raw->stack,
        .depth = raw->depth,
        .is_hybrid = courier->outlook.is_hybrid,
    };
    if (raw->branch_count ? !translate_branches(courier, raw->branches, raw->branch_count)
                          : sample.ip == PGO_OUTSIDE)
        return lose_outside(courier, raw, place, err);
    courier->account.read = pgo_add_saturating(courier->account.read, raw->count);
    courier->account.passed = pgo_add_saturating(courier->account.passed, raw->count);
    courier->guessed += courier->is_guessing;
    return raw->count == 0 ||
           courier->sink->sample(courier->sink->context, courier->worker, &sample, err);
}

bool pgo_courier_access(pgo_courier *courier, const pgo_raw_sample *raw, uint64_t address,
                        pgo_error *err)
{
    enter_space(courier, raw->pid, raw->time);
    uint64_t ip = translate(courier, raw->ip);
    /* A loader moves all segments alike, so the data needs no mmap event of its own. */
    address += ip - raw->ip;
    if (!courier->is_wanted || ip == PGO_OUTSIDE ||
        !pgo_image_holds(courier->spaces->image, address))
        return true;
    return courier->sink->access(courier->sink->context, courier->worker, ip, address, err);
}
