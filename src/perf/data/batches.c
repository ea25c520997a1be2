#include "perf/data/batches.h"

#include "perf/data/fields.h"

enum {
    BATCH_WORDS = 32 << 10,
    /* The wait is cut short at this many batches (16 MiB): old files have no rounds. */
    MAX_WAITING = 64,
    ROUNDS_TO_WAIT = 2,
};

/* A sample in a batch is these words, then its call stack, then both ends of each branch. */
enum { AT_PID, AT_TIME, AT_IP, AT_WEIGHT, AT_DEPTH, AT_BRANCH_COUNT, HEAD_WORDS };

typedef struct batch {
    PGO_VEC(uint64_t) words;
    uint64_t latest; /* the greatest time in it */
    uint64_t round;  /* in which it was finished */
} batch;

typedef struct waiting_event {
    pgo_event event;
    uint64_t number;
} waiting_event;

typedef struct reader {
    pgo_reading *reading;
    pgo_perf_layout layout;
    pgo_perf_records records;
    bool is_at_end, has_samples, has_processor_trace;
    uint64_t record_count, round, first_time, last_time;
    uint64_t lost_records, lost_samples, guest_samples;
    batch queue[MAX_WAITING]; /* a ring */
    size_t head, waiting;
    PGO_VEC(waiting_event) events;
    bool are_events_sorted;
    batch *taken; /* one for each worker */
} reader;

bool pgo_is_perf_data(pgo_str head)
{
    return pgo_str_starts(head, "PERFILE2") || pgo_str_starts(head, "2ELIFREP");
}

static uint64_t *copy_chain(const pgo_perf_sample *sample, bool big_endian, uint64_t *to)
{
    for (size_t i = 0; i < sample->chain_count; i++) {
        *to = pgo_load64(sample->chain + 8 * i, big_endian);
        to += *to < (uint64_t)PERF_CONTEXT_MAX;
    }
    return to;
}

static uint64_t *copy_branches(const pgo_perf_sample *sample, bool big_endian, uint64_t *to)
{
    const size_t step = sizeof(struct perf_branch_entry), count = sample->branch_count;
    const uint8_t *from = sample->branches;
    if (big_endian == (BYTE_ORDER == BIG_ENDIAN)) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + 2 * i, from + step * i, sizeof(pgo_branch));
    } else {
        for (size_t i = 0; i < 2 * count; i++)
            to[i] = pgo_load64(from + step * (i / 2) + 8 * (i % 2), big_endian);
    }
    return to + 2 * count;
}

static bool add_sample(reader *self, batch *b, pgo_cursor *body, pgo_failure *err)
{
    pgo_perf_sample sample;
    if (!pgo_perf_read_sample(&self->layout, body, &sample) ||
        !PGO_RESERVE(&b->words,
                     b->words.count + HEAD_WORDS + sample.chain_count + 2 * sample.branch_count,
                     err))
        return false;
    self->has_samples = true;
    self->first_time = pgo_min(self->first_time, sample.time ? sample.time : UINT64_MAX);
    self->last_time = pgo_max(self->last_time, sample.time);
    uint64_t *head = b->words.items + b->words.count;
    uint64_t *branches = copy_chain(&sample, body->big_endian, head + HEAD_WORDS);
    b->words.count = (size_t)(copy_branches(&sample, body->big_endian, branches) - b->words.items);
    head[AT_PID] = (uint32_t)sample.pid;
    head[AT_TIME] = self->layout.is_timed ? sample.time : self->record_count;
    head[AT_IP] = sample.ip;
    head[AT_WEIGHT] = sample.weight;
    head[AT_DEPTH] = (uint64_t)(branches - head - HEAD_WORDS);
    head[AT_BRANCH_COUNT] = sample.branch_count;
    b->latest = pgo_max(b->latest, head[AT_TIME]);
    return true;
}

static bool add_event(reader *self, pgo_perf_record *record, pgo_failure *err)
{
    pgo_spaces *spaces = self->reading->spaces;
    waiting_event waiting = {.number = self->record_count};
    pgo_event *event = &waiting.event;
    if (!pgo_perf_read_event(&self->layout, record, event))
        return pgo_ok(err);
    if (!self->layout.is_timed)
        event->time = self->record_count;
    if (event->kind == PGO_EVENT_MMAP) {
        const pgo_mapped_file *file =
            pgo_spaces_file(spaces, event->map.path, (pgo_fingerprint){0}, err);
        if (!file)
            return false;
        event->map.path = file->listed.path;
    }
    self->are_events_sorted = false;
    return PGO_PUSH(&self->events, err, waiting);
}

/* In other kinds of record, old releases of perf leave `misc` unset. */
static bool is_of_guest(const pgo_perf_record *record)
{
    return pgo_perf_is_of_guest(record->misc) &&
           (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_MMAP ||
            record->type == PERF_RECORD_MMAP2 || record->type == PGO_PERF_RECORD_BUILD_ID);
}

static bool add_record(reader *self, batch *b, pgo_perf_record *record, pgo_failure *err)
{
    pgo_cursor *body = &record->body;
    self->record_count++;
    if (is_of_guest(record)) {
        self->guest_samples += record->type == PERF_RECORD_SAMPLE;
        return true;
    }
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return add_sample(self, b, body, err);
    case PGO_PERF_RECORD_ATTR:
        return pgo_perf_read_attr(&self->layout, body);
    case PGO_PERF_RECORD_BUILD_ID:
        return pgo_perf_read_build_id(self->reading->spaces, record->misc, body);
    case PGO_PERF_RECORD_FINISHED_ROUND:
        self->round++;
        return true;
    case PERF_RECORD_LOST:
        pgo_read_u64(body, "event id");
        self->lost_records =
            pgo_add_saturating(self->lost_records, pgo_read_u64(body, "lost records"));
        return pgo_ok(err);
    case PERF_RECORD_LOST_SAMPLES:
        if (!(record->misc & PGO_PERF_LOST_BY_FILTER))
            self->lost_samples =
                pgo_add_saturating(self->lost_samples, pgo_read_u64(body, "lost samples"));
        return pgo_ok(err);
    case PGO_PERF_RECORD_AUXTRACE:
        self->has_processor_trace = true;
        return true;
    default:
        return add_event(self, record, err);
    }
}

static bool fill_batch(reader *self, pgo_failure *err)
{
    batch *b = &self->queue[(self->head + self->waiting++) % MAX_WAITING];
    b->words.count = b->latest = 0;
    pgo_perf_record record;
    while (b->words.count < BATCH_WORDS && !self->is_at_end)
        self->is_at_end =
            !pgo_perf_next(&self->records, &record, err) || !add_record(self, b, &record, err);
    b->round = self->round;
    return pgo_ok(err);
}

static int latest_first(const void *left, const void *right)
{
    const waiting_event *a = left, *b = right;
    return a->event.time != b->event.time ? pgo_compare(b->event.time, a->event.time)
                                          : pgo_compare(b->number, a->number);
}

static bool apply_events_until(reader *self, uint64_t time, pgo_failure *err)
{
    if (!self->are_events_sorted)
        pgo_sort(self->events.items, self->events.count, sizeof *self->events.items, latest_first);
    self->are_events_sorted = true;
    while (self->events.count && self->events.items[self->events.count - 1].event.time <= time)
        if (!pgo_spaces_apply(self->reading->spaces,
                              &self->events.items[--self->events.count].event, err))
            return false;
    return true;
}

static bool is_head_ready(const reader *self)
{
    return self->waiting == MAX_WAITING ||
           (self->waiting && (!self->layout.is_timed ||
                              self->round >= self->queue[self->head].round + ROUNDS_TO_WAIT));
}

static bool take_batch(void *context, unsigned worker, pgo_block_context *block_context,
                       pgo_failure *err)
{
    reader *self = context;
    while (!self->is_at_end && !is_head_ready(self))
        if (!fill_batch(self, err))
            return false;
    if (self->waiting == 0)
        return false;
    batch used = self->taken[worker];
    self->taken[worker] = self->queue[self->head];
    self->queue[self->head] = (batch){0};
    self->head = (self->head + 1) % MAX_WAITING;
    /* The next batch to be filled reuses the memory that is still in this thread's cache. */
    batch *next = &self->queue[(self->head + --self->waiting) % MAX_WAITING];
    free(next->words.items);
    *next = used;
    *block_context = (pgo_block_context){.has_branches = self->layout.has_branches,
                                         .has_fallbacks = self->layout.is_scaled &&
                                                          self->layout.has_software_branches,
                                         .is_scaled = self->layout.is_scaled,
                                         .is_hybrid = self->layout.is_hybrid};
    return apply_events_until(self, self->is_at_end ? UINT64_MAX : self->taken[worker].latest, err);
}

static bool deliver_batch(void *context, pgo_translator *translator, pgo_failure *err)
{
    const batch *b = &((reader *)context)->taken[translator->worker];
    for (size_t at = 0; at < b->words.count;) {
        uint64_t *head = b->words.items + at;
        pgo_raw_sample sample = {.pid = (int32_t)head[AT_PID],
                                 .time = head[AT_TIME],
                                 .count = 1,
                                 .weight = head[AT_WEIGHT],
                                 .ip = head[AT_IP],
                                 .stack = head + HEAD_WORDS,
                                 .depth = head[AT_DEPTH],
                                 .branches = (pgo_branch *)(head + HEAD_WORDS + head[AT_DEPTH]),
                                 .branch_count = head[AT_BRANCH_COUNT]};
        if (!pgo_translator_sample(translator, &sample, err))
            return false;
        at += HEAD_WORDS + sample.depth + 2 * sample.branch_count;
    }
    return true;
}

/* What perf can record, and we would otherwise pass over or misread in silence. */
static void warn_of_unusable(const reader *self)
{
    const pgo_observer *observer = self->reading->observer;
    if (self->layout.is_unfinished)
        pgo_warn(observer,
                 "%s: the recording is unfinished, as if its recorder was killed or is still "
                 "running; the samples up to byte %" PRIu64 " are used",
                 self->reading->path, self->reading->stream.offset);
    if (self->has_processor_trace)
        pgo_warn(observer,
                 "%s: its processor trace is not decoded; turn it into samples with perf inject "
                 "--itrace=i100usle --strip",
                 self->reading->path);
    if (self->guest_samples)
        pgo_warn(observer,
                 "%s: %" PRIu64 " samples are of a virtual machine's guest, and count as another "
                 "binary's; to profile that code, record inside the guest",
                 self->reading->path, self->guest_samples);
    if (self->layout.has_some_branches)
        pgo_warn(observer,
                 "%s: only some kinds of branch were recorded, so code that others passed over "
                 "counts as run; record with -b or -j any",
                 self->reading->path);
    if (self->layout.has_deferred_stacks)
        pgo_warn(observer,
                 "%s: its call stacks are by DWARF or deferred, so the profile has no contexts; "
                 "record with --call-graph fp, or pass the text of perf script",
                 self->reading->path);
}

static const char *source_of(const pgo_perf_layout *layout)
{
    if (layout->has_branches)
        return layout->has_software_branches ? "software" : "branches";
    return layout->is_by_timer ? "timer" : "cycles";
}

bool pgo_read_perf_data(pgo_reading *reading, pgo_failure *err)
{
    reader self = {.reading = reading,
                   .layout.is_for_kernel = pgo_image_is_kernel(reading->spaces->image),
                   .records = {.stream = &reading->stream, .layout = &self.layout},
                   .first_time = UINT64_MAX,
                   .taken = PGO_NEW(batch, reading->workers, err)};
    bool ok = self.taken && pgo_perf_read_header(reading, &self.layout, err) &&
              pgo_reading_run(reading, (pgo_stages){take_batch, deliver_batch, &self}, err);
    if (ok && self.layout.is_unfinished && !self.has_samples)
        ok = pgo_fail(err, PGO_TRUNCATED,
                      "the recording is unfinished, and has no samples yet; let the recorder end, "
                      "or stop it with Ctrl-C and not by killing it");
    if (ok)
        warn_of_unusable(&self);
    pgo_translator_lose(reading->translators[0], PGO_LOSS_OTHER_BINARY, self.guest_samples);
    pgo_recording_account *account = reading->account;
    /* Newer releases of perf report the same loss in both ways. */
    account->dropped =
        pgo_add_saturating(account->dropped, pgo_max(self.lost_records, self.lost_samples));
    account->has_software_branches |= self.layout.has_software_branches;
    account->source = source_of(&self.layout);
    account->nanoseconds += self.last_time - pgo_min(self.first_time, self.last_time);
    for (size_t i = 0; i < MAX_WAITING; i++)
        free(self.queue[i].words.items);
    for (size_t i = 0; self.taken && i < reading->workers; i++)
        free(self.taken[i].words.items);
    free(self.taken);
    free(self.events.items);
    pgo_perf_records_free(&self.records);
    pgo_perf_layout_free(&self.layout);
    return ok;
}
