/* From the addresses of a raw file to the records of functions.
 *
 * A context is a stack of addresses, and each address stands for one or more frames, since calls
 * are inlined. The functions at the innermost address list the context as an allocation site. Every
 * other frame is a call, which its function lists once however many contexts pass through it. Each
 * address is symbolised once, and remembers which of its frames have been listed. */
#include "memprof/raw/symbolize.h"

/* An address of the process. */
typedef struct code_address {
    pgo_heap_frames frames;
    size_t first_id; /* in `frame_ids` */
    size_t unlisted; /* the functions of the frames from here on already list it as a call */
} code_address;

/* The frames of an address, from `first` up to `end`, that turned out to be calls. */
typedef struct call_span {
    uint32_t address, first, end;
} call_span;

typedef struct builder {
    pgo_raw_heap *raw;
    pgo_memprof_program *program;
    pgo_memprof *profile;
    pgo_failure *err;
    pgo_heap_mappings mappings;
    PGO_VEC(code_address) addresses;
    pgo_map address_numbers;     /* from an address to one more than the number */
    PGO_VEC(uint32_t) frame_ids; /* the profile's numbers for the frames of the addresses */
    PGO_VEC(uint32_t) path;   /* the addresses of one stack that have frames, the innermost first */
    PGO_VEC(call_span) calls; /* added last, so that the functions that allocate come first */
} builder;

static bool add_address(builder *b, uint64_t address)
{
    code_address added = {.first_id = b->frame_ids.count};
    for (size_t i = 0; i < b->mappings.list.count; i++) {
        const pgo_heap_mapping *mapping = &b->mappings.list.items[i];
        if (address > mapping->start && address <= mapping->end)
            added.frames = pgo_memprof_program_frames(b->program, mapping, address, b->err);
    }
    added.unlisted = added.frames.count;
    for (size_t i = 0; i < added.frames.count; i++)
        (void)PGO_PUSH(&b->frame_ids, b->err,
                       pgo_memprof_add_frame(b->profile, added.frames.items[i], b->err));
    return pgo_ok(b->err) && PGO_PUSH(&b->addresses, b->err, added);
}

/* Fills in `path`, and returns whether it has anything. */
static bool resolve_stack(builder *b, const pgo_raw_heap_stack *stack)
{
    b->path.count = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        uint64_t address = pgo_le64(stack->addresses + 8 * i);
        uint64_t *number = pgo_map_insert(&b->address_numbers, address, b->err);
        if (!number)
            return false;
        if (*number == 0) {
            if (!add_address(b, address))
                return false;
            *number = b->addresses.count;
        }
        if (b->addresses.items[*number - 1].frames.count == 0)
            continue;
        if (!PGO_PUSH(&b->path, b->err, (uint32_t)(*number - 1)))
            return false;
    }
    return b->path.count > 0;
}

static uint32_t push_address(builder *b, const code_address *at, uint32_t stack)
{
    for (size_t i = at->frames.count; i--;)
        stack =
            pgo_memprof_add_stack(b->profile, b->frame_ids.items[at->first_id + i], stack, b->err);
    return stack;
}

/* Every frame is a call, but for the one that allocates. */
static void note_calls(builder *b)
{
    for (size_t i = 0; i < b->path.count; i++) {
        code_address *at = &b->addresses.items[b->path.items[i]];
        size_t first = i == 0;
        if (first >= at->unlisted)
            continue;
        call_span span = {b->path.items[i], (uint32_t)first, (uint32_t)at->unlisted};
        if (PGO_PUSH(&b->calls, b->err, span))
            at->unlisted = first;
    }
}

static void add_context(builder *b, pgo_raw_heap_context *context)
{
    for (size_t i = b->path.count; i--;)
        context->stack = push_address(b, &b->addresses.items[b->path.items[i]], context->stack);
    pgo_heap_site site = {context->stack,
                          pgo_memprof_add_stats(b->profile, &context->stats, b->err)};
    pgo_heap_frames allocating = b->addresses.items[b->path.items[0]].frames;
    for (size_t i = 0; i < allocating.count; i++) {
        pgo_heap_record *record =
            pgo_memprof_record(b->profile, allocating.items[i].function, b->err);
        if (record)
            (void)PGO_PUSH(&record->sites, b->err, site);
    }
    note_calls(b);
}

/* A function that is inlined into itself lists the call once. */
static bool is_listed(pgo_heap_frames frames, call_span span, size_t frame)
{
    for (size_t i = span.first; i < frames.count; i++) {
        bool came_first = i < frame || i >= span.end; /* in this span, or in an earlier one */
        if (came_first && frames.items[i].function == frames.items[frame].function)
            return true;
    }
    return false;
}

static void add_calls(builder *b, call_span span)
{
    const code_address *at = &b->addresses.items[span.address];
    pgo_heap_call call = {push_address(b, at, PGO_EMPTY_STACK)};
    for (size_t i = span.first; i < span.end; i++) {
        pgo_heap_record *record =
            pgo_memprof_record(b->profile, at->frames.items[i].function, b->err);
        if (record && !is_listed(at->frames, span, i))
            (void)PGO_PUSH(&record->calls, b->err, call);
    }
}

static void add_contexts(builder *b)
{
    pgo_raw_heap *raw = b->raw;
    /* Growing from nothing would cost more than filling. A small profile has about as many of each
     * of these as it has contexts, and a large one fewer. */
    enum { MAX_EXPECTED = 4096 };
    size_t expected = pgo_min(raw->contexts.count, MAX_EXPECTED);
    (void)PGO_RESERVE(&b->profile->stats, expected, b->err);
    pgo_map_reserve(&b->address_numbers, expected, b->err);
    pgo_map_reserve(&b->profile->later_children, expected, b->err);
    pgo_map_reserve(&b->profile->record_numbers, expected, b->err);
    pgo_index_reserve(&b->profile->frame_index, expected, b->err);
    for (size_t i = 0; i < raw->contexts.count && pgo_ok(b->err); i++) {
        pgo_raw_heap_context *context = &raw->contexts.items[i];
        const uint64_t *number = pgo_map_find(&raw->stack_numbers, context->stack_id);
        if (!number)
            pgo_failure_set_as(b->err, PGO_MALFORMED, PGO_MALFORMED_RAW_HEAP,
                               "memprof callstack record does "
                               "not contain id: %" PRIu64,
                               context->stack_id);
        else if (resolve_stack(b, &raw->stacks.items[*number - 1]))
            add_context(b, context);
    }
    for (size_t i = 0; i < b->calls.count && pgo_ok(b->err); i++)
        add_calls(b, b->calls.items[i]);
}

/* Each stack has a context in a file that the runtime wrote. */
static void count_known_stacks(builder *b)
{
    pgo_raw_heap *raw = b->raw;
    raw->known_stacks = b->profile->stats.count;
    size_t position = 0;
    for (pgo_map_entry *entry; (entry = pgo_map_next(&raw->stack_numbers, &position));)
        if (pgo_ok(b->err) && !pgo_map_find(&raw->context_numbers, entry->key))
            raw->known_stacks += resolve_stack(b, &raw->stacks.items[entry->value - 1]);
    if (raw->known_stacks == 0)
        pgo_failure_set_as(
            b->err, PGO_MALFORMED, PGO_MALFORMED_RAW_HEAP,
            "no entries in callstack map after "
            "symbolization: no allocation came from code that the debug information of "
            "%s covers; build it with -gmlt -fdebug-info-for-profiling",
            pgo_memprof_program_path(b->program, b->mappings.list.items));
}

pgo_memprof *pgo_raw_heap_symbolize(pgo_raw_heap *raw, pgo_memprof_program *program,
                                    pgo_failure *err)
{
    builder b = {raw, program, pgo_memprof_new(err), err};
    if (b.profile && pgo_memprof_program_locate(program, raw, &b.mappings, err)) {
        add_contexts(&b);
        count_known_stacks(&b);
        pgo_memprof_program_is_unchanged(program, err);
        b.profile->lacks_debug = pgo_memprof_program_lacks_debug(program);
        b.profile->lacks_library = b.mappings.lacks_library;
        b.profile->version = raw->version;
        b.profile->schema = pgo_heap_first_fields(raw->field_count);
        pgo_memprof_fill_density(b.profile);
    }
    free(b.mappings.list.items);
    free(b.addresses.items);
    free(b.frame_ids.items);
    free(b.path.items);
    free(b.calls.items);
    pgo_map_free(&b.address_numbers);
    return pgo_memprof_unless_failed(b.profile, err);
}

pgo_memprof *pgo_memprof_read_raw(pgo_str file, pgo_memprof_program *program, pgo_failure *err)
{
    pgo_raw_heap raw = {0};
    pgo_memprof *profile = NULL;
    if (pgo_raw_heap_parse(&raw, file, err))
        profile = pgo_raw_heap_symbolize(&raw, program, err);
    pgo_raw_heap_free(&raw);
    return profile;
}
