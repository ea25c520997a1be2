#include "instr/memprof/program.h"

#include "binary/debug.h"
#include "binary/symbols.h"

#include <pthread.h>

enum { PAGE = 4096 }; /* on x86-64, the only target of the raw versions that count in pages */

struct pgo_memprof_program {
    const char *path;
    pgo_binary_access access;
    pthread_mutex_t lock; /* of all below */
    pgo_binary *binary;
    pgo_debug *debug;
    pgo_error failure; /* to open it */

    pgo_source_stack scratch;
    PGO_VEC(pgo_heap_frames) answers;
    PGO_VEC(pgo_str) names;
    pgo_map answer_numbers, name_numbers; /* each value is one more than the number */
    pgo_arena arena;
};

pgo_memprof_program *pgo_memprof_program_new(const char *path, pgo_binary_access access,
                                             pgo_error *err)
{
    pgo_memprof_program *program = PGO_NEW(pgo_memprof_program, 1, err);
    if (program) {
        program->path = path ? path : "";
        program->access = access;
        pthread_mutex_init(&program->lock, NULL);
    }
    return program;
}

void pgo_memprof_program_free(pgo_memprof_program *program)
{
    if (!program)
        return;
    if (program->debug)
        pgo_debug_close(program->debug);
    if (program->binary)
        pgo_binary_close(program->binary);
    pthread_mutex_destroy(&program->lock);
    free(program->scratch.frames.items);
    free(program->answers.items);
    free(program->names.items);
    pgo_map_free(&program->answer_numbers);
    pgo_map_free(&program->name_numbers);
    pgo_arena_free(&program->arena);
    free(program);
}

const char *pgo_memprof_program_path(const pgo_memprof_program *program)
{
    return program->path;
}

bool pgo_memprof_program_lacks_debug(const pgo_memprof_program *program)
{
    return pgo_debug_missing_file(program->debug) || pgo_binary_needs_supplement(program->binary);
}

bool pgo_memprof_program_is_unchanged(const pgo_memprof_program *program, pgo_error *err)
{
    return pgo_debug_is_unchanged(program->debug, err);
}

static bool open_once(pgo_memprof_program *program, pgo_error *err)
{
    pgo_error *failure = &program->failure;
    pthread_mutex_lock(&program->lock);
    if (!program->binary && pgo_ok(failure)) {
        program->binary = pgo_binary_open(program->path, program->access, failure);
        if (program->binary)
            program->debug = pgo_debug_open(program->binary, &(pgo_debug_options){0}, failure);
    }
    pthread_mutex_unlock(&program->lock);
    /* Not PGO_UNRECOGNIZED, which would be taken to be about the profile. */
    return pgo_ok(failure) ||
           pgo_fail(err, failure->status == PGO_NO_MEMORY ? PGO_NO_MEMORY : PGO_INCOMPATIBLE, "%s",
                    failure->message);
}

static bool ask_for_program(const pgo_raw_heap *raw, pgo_error *err)
{
    pgo_buffer ids = {.err = err};
    for (size_t i = 0; raw->has_build_ids && i < raw->segments.count; i++) {
        pgo_put(&ids, "\n BuildId: ");
        pgo_put_segment_build_id(&ids, &raw->segments.items[i]);
    }
    pgo_error_set(err, PGO_INVALID, "Path to profiled binary is empty, expected binary %s%s",
                  ids.size ? "with one of the following build ids (name it with --profiled-binary):"
                           : "that wrote this profile (name it with --profiled-binary)",
                  ids.size ? pgo_buffer_text(&ids).data : "");
    pgo_buffer_free(&ids);
    return false;
}

/* The first executable segment from `*next` on. */
static const pgo_segment *next_code(const pgo_binary *binary, size_t *next)
{
    while (*next < binary->segment_count)
        if (binary->segments[(*next)++].is_executable)
            return &binary->segments[*next - 1];
    return NULL;
}

/* Without build ids, the program is known by the extent of its code, and unless it is position
 * independent by the place. */
static bool is_mapping_of(const pgo_raw_heap_segment *mapped, const pgo_binary *binary,
                          const pgo_segment *code)
{
    uint64_t slack = code->address % PAGE,
             size = (slack + code->file_size + PAGE - 1) / PAGE * PAGE;
    return mapped->offset == code->offset - slack && mapped->end - mapped->start == size &&
           (binary->is_position_independent || mapped->start == code->address - slack);
}

bool pgo_memprof_program_locate(pgo_memprof_program *program, const pgo_raw_heap *raw,
                                pgo_heap_mappings *mappings, pgo_error *err)
{
    if (!*program->path)
        return ask_for_program(raw, err);
    if (!open_once(program, err))
        return false;
    const pgo_binary *binary = program->binary;
    if (raw->has_build_ids && !binary->build_id.size)
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        "No build id found in binary %s; link it with -Wl,--build-id",
                        program->path);
    size_t next = 0;
    const pgo_segment *code = next_code(binary, &next);
    for (size_t i = 0; code && i < raw->segments.count; i++) {
        const pgo_raw_heap_segment *mapped = &raw->segments.items[i];
        if (raw->has_build_ids ? !pgo_str_equal(mapped->build_id, binary->build_id)
                               : !is_mapping_of(mapped, binary, code))
            continue;
        uint64_t start = code->address - (raw->has_build_ids ? 0 : code->address % PAGE);
        if (!PGO_PUSH(mappings, err,
                      (pgo_heap_mapping){mapped->start, mapped->end, start - mapped->start}))
            return false;
        code = next_code(binary, &next);
    }
    return mappings->count ||
           pgo_fail(err, PGO_INCOMPATIBLE,
                    "No matching executable segments found in binary %s; --profiled-binary must "
                    "be the very build that wrote this profile",
                    program->path);
}

/* The runtime's versions of malloc, new and the like are linked into the program. */
static bool is_interceptor(pgo_str path)
{
    pgo_str directory, name;
    if (!pgo_str_split_last(path, '/', &directory, &name))
        name = path;
    return pgo_str_is(name, "memprof_malloc_linux.cpp") ||
           pgo_str_is(name, "memprof_new_delete.cpp") ||
           pgo_str_is(name, "memprof_interceptors.cpp");
}

static uint64_t name_function(pgo_memprof_program *program, pgo_str symbol, pgo_error *err)
{
    pgo_str name = pgo_symbol_canonical_name(symbol);
    uint64_t function = pgo_md5(name);
    uint64_t *number = pgo_map_insert(&program->name_numbers, function, err);
    if (number && *number == 0 && PGO_PUSH(&program->names, err, name))
        *number = program->names.count;
    return function;
}

static pgo_heap_frames symbolize(pgo_memprof_program *program, uint64_t address, pgo_error *err)
{
    pgo_source_stack *stack = &program->scratch;
    if (!pgo_symbolize(program->debug, address, stack, err))
        return (pgo_heap_frames){0};
    size_t count = stack->frames.count;
    if (!count || !stack->frames.items[count - 1].function.size || is_interceptor(stack->file))
        return (pgo_heap_frames){0};
    pgo_heap_frame *frames = PGO_ARENA_NEW(&program->arena, pgo_heap_frame, count, err);
    for (size_t i = 0; frames && i < count; i++) {
        const pgo_source_frame *source = &stack->frames.items[i];
        frames[count - 1 - i] = (pgo_heap_frame){name_function(program, source->function, err),
                                                 source->line - source->start_line, source->column,
                                                 .is_inlined = i > 0};
    }
    return (pgo_heap_frames){frames, frames ? count : 0};
}

pgo_heap_frames pgo_memprof_program_frames(pgo_memprof_program *program, uint64_t address,
                                           pgo_error *err)
{
    pgo_heap_frames frames = {0};
    pthread_mutex_lock(&program->lock);
    uint64_t *number = pgo_map_insert(&program->answer_numbers, address, err);
    if (number && *number) {
        frames = program->answers.items[*number - 1];
    } else if (number) {
        frames = symbolize(program, address, err);
        if (pgo_ok(err) && PGO_PUSH(&program->answers, err, frames))
            *number = program->answers.count;
    }
    pthread_mutex_unlock(&program->lock);
    return frames;
}

pgo_str pgo_memprof_program_name(const pgo_memprof_program *program, uint64_t function)
{
    return program->names.items[*pgo_map_find(&program->name_numbers, function) - 1];
}
