#include "gen/go/calls.h"

#include "sample/model.h"

/* A *scope* is a function, or one copy of a function inlined into a scope. The counts in `scopes`
 * and `lines` are those of the hottest instruction. */
typedef struct call_counter {
    const pgo_program *program;
    pgo_sample_names *names;
    pgo_go_calls *calls;
    pgo_count_table scopes; /* owner: the scope around it, or 0; a: its line there; b: a function */
    pgo_count_table lines;  /* owner: a scope; a: a line with instructions of its own */
    pgo_source_stack stack;
    pgo_buffer name;
    pgo_failure *err;
} call_counter;

bool pgo_go_check_program(const pgo_program *program, pgo_failure *err)
{
    const pgo_binary *binary = program->binary;
    if (!pgo_binary_is_go(binary))
        return pgo_fail_in(err, binary->path, PGO_INCOMPATIBLE,
                           "was not built by Go, so no Go build would match its profile; leave out "
                           "--format=go, or give --binary the Go program");
    if (program->functions.function_count == 0)
        return pgo_fail_in(err, binary->path, PGO_INCOMPATIBLE,
                           "has no debug information, which tells the lines of calls; record a "
                           "build by 'go build' without -s or -w in -ldflags");
    return true;
}

/* Fills the stack, and tells whether it has any frames. */
static bool symbolize(call_counter *self, uint64_t address)
{
    return pgo_symbolize(self->program->debug, address, &self->stack, self->err) &&
           self->stack.frames.count;
}

static uint32_t raise_count(pgo_count_table *table, pgo_count_entry to, pgo_failure *err)
{
    uint32_t number = pgo_count_table_add(table, to.owner, to.a, to.b, 0, err);
    if (number && pgo_count_table_at(table, number)->count < to.count)
        pgo_count_table_at(table, number)->count = to.count;
    return number;
}

static uint32_t add_function(call_counter *self, pgo_str text, uint32_t start_line)
{
    const pgo_sample_name *name = pgo_sample_intern(self->names, text, self->err);
    return raise_count(&self->calls->functions, (pgo_count_entry){(uintptr_t)name, 0, start_line},
                       self->err);
}

static uint32_t function_of(call_counter *self, const pgo_source_frame *frame)
{
    return add_function(self, frame->function, frame->start_line);
}

/* An interface that holds a T calls T.M through the wrapper (*T).M. The compiler can only make that
 * call direct if it is told of T.M, as it is by Go's own profiles. A wrapper has no source, so its
 * first line is absent or 1. */
static uint32_t unwrapped(call_counter *self, const pgo_source_frame *frame)
{
    pgo_str package, pointer, type, method;
    pgo_str_split(frame->function, '(', &package, &pointer);
    if (frame->start_line > 1 || !pgo_str_starts(pointer, "*"))
        return function_of(self, frame);
    pgo_str_split_last(pgo_str_after(pointer, 1), ')', &type, &method);
    /* Not the like of (*T).M.deferwrap1. */
    if (!method.size || memchr(method.data + 1, '.', method.size - 1))
        return function_of(self, frame);
    self->name.size = 0;
    pgo_put_str(&self->name, package);
    pgo_put_str(&self->name, type);
    pgo_put_str(&self->name, method);
    return add_function(self, pgo_buffer_text(&self->name), 0);
}

static bool starts_function(const call_counter *self, uint64_t address)
{
    const pgo_function_part *part = pgo_function_part_at(&self->program->functions, address);
    return part && part->start == address;
}

/* The function that starts at `address`; 0 if none does, or if only prologues call it. */
static uint32_t function_entered_at(call_counter *self, uint64_t address)
{
    if (!starts_function(self, address) || !symbolize(self, address))
        return 0;
    const pgo_source_frame *frame = &self->stack.frames.items[0];
    return pgo_str_starts(frame->function, "runtime.morestack") ? 0 : unwrapped(self, frame);
}

/* The compiler knows a call by its distance from the caller's first line. */
static void add_edge(call_counter *self, uint32_t caller, uint64_t line, uint32_t callee,
                     uint64_t count)
{
    if (!pgo_ok(self->err) || !line || !count)
        return;
    if (pgo_count_table_at(&self->calls->functions, caller)->count)
        pgo_count_table_add(&self->calls->edges, caller, line, callee, count, self->err);
}

static void count_branch(call_counter *self, pgo_count_entry branch)
{
    const pgo_instruction *from = pgo_code_at(self->program->code, branch.a, self->err);
    if (!from || from->kind != PGO_INSTRUCTION_CALL)
        return;
    /* A signal or an interrupt leaves a branch that the instruction did not make. */
    if (!from->is_indirect && from->target != branch.b)
        return;
    uint32_t callee = function_entered_at(self, branch.b);
    if (!callee || !symbolize(self, branch.a))
        return;
    const pgo_source_frame *caller = &self->stack.frames.items[self->stack.frames.count - 1];
    /* Wrappers lack a first line with any Go, and the compiler has no use for their calls. */
    self->calls->lacks_first_lines |= !caller->start_line && self->stack.frames.count > 1;
    add_edge(self, function_of(self, caller), caller->line, callee, branch.count);
}

static void add_entries(call_counter *self, uint32_t function, uint64_t count)
{
    pgo_sample_bump(pgo_map_insert(&self->calls->entries, function, self->err), count);
}

static void count_span(call_counter *self, pgo_count_span span)
{
    pgo_walk walk = {self->program, span.first, span.last};
    uint64_t counted_until = 0;
    for (const pgo_instruction *at; (at = pgo_walk_next(&walk, self->err));) {
        if (at->address < counted_until || !symbolize(self, at->address))
            continue;
        counted_until = self->stack.end;
        uint32_t scope = 0, line = 0;
        for (size_t i = 0; i < self->stack.frames.count; i++) {
            const pgo_source_frame *frame = &self->stack.frames.items[i];
            pgo_count_entry inner = {line, function_of(self, frame), span.count, scope};
            scope = raise_count(&self->scopes, inner, self->err);
            line = frame->line;
        }
        if (starts_function(self, at->address))
            add_entries(self, function_of(self, &self->stack.frames.items[0]), span.count);
        raise_count(&self->lines, (pgo_count_entry){line, 0, span.count, scope}, self->err);
    }
}

/* An inlined call is made no more often than its hottest instruction runs, nor than the line that
 * it is on. Go leaves an instruction on that line for its tracebacks, so a loop in the callee does
 * not pass for more calls. */
static void count_inlined_call(call_counter *self, pgo_count_entry scope)
{
    uint32_t line = pgo_count_table_find(&self->lines, scope.owner, scope.a, 0);
    uint64_t count = scope.count;
    if (line)
        count = pgo_min(count, pgo_count_table_at(&self->lines, line)->count);
    uint32_t caller = (uint32_t)pgo_count_table_at(&self->scopes, scope.owner)->b;
    add_edge(self, caller, scope.a, (uint32_t)scope.b, count);
    add_entries(self, (uint32_t)scope.b, count);
}

bool pgo_go_count_calls(const pgo_program *program, const pgo_counts *counts,
                        pgo_sample_names *names, pgo_go_calls *calls, pgo_failure *err)
{
    call_counter self = {program, names, calls, .name = {.err = err}, .err = err};
    for (size_t i = 0; i < counts->branches.entries.count && pgo_ok(err); i++)
        count_branch(&self, counts->branches.entries.items[i]);

    pgo_spans spans = {0};
    pgo_spans_sum(&spans, pgo_count_table_owned_by(&counts->ranges, 0), err);
    for (size_t i = 0; i < spans.disjoint.count && pgo_ok(err); i++)
        if (spans.disjoint.items[i].count)
            count_span(&self, spans.disjoint.items[i]);
    for (size_t i = 0; i < self.scopes.entries.count && pgo_ok(err); i++) {
        pgo_count_entry scope = self.scopes.entries.items[i];
        pgo_sample_bump(pgo_map_insert(&calls->turns, scope.b, err), scope.count);
        if (scope.owner)
            count_inlined_call(&self, scope);
    }

    pgo_spans_free(&spans);
    pgo_count_table_free(&self.scopes);
    pgo_count_table_free(&self.lines);
    pgo_buffer_free(&self.name);
    free(self.stack.frames.items);
    return pgo_ok(err);
}

void pgo_go_calls_free(pgo_go_calls *calls)
{
    pgo_count_table_free(&calls->functions);
    pgo_count_table_free(&calls->edges);
    pgo_map_free(&calls->entries);
    pgo_map_free(&calls->turns);
}
