/* Correlation through DWARF. Each function's counters are described as a static variable of it,
 * named __profc_*, whose children are annotations with the rest of its record. From Clang 23 on,
 * its MC/DC bitmap is another such variable, named __profbm_*. */
#include "base/kernels/kernels.h"
#include "base/workers.h"
#include "binary/debug.h"
#include "binary/dwarf/info.h"
#include "binary/dwarf/lines.h"
#include "instr/correlate/correlation.h"

#include <pthread.h>
#include <stdio.h>

enum { PART_BYTES = 256 << 10, HASHED_TOGETHER = 256 };

/* Packed, since five are kept for every function of a program. */
typedef struct __attribute__((packed)) optional {
    uint64_t value;
    bool is_set;
} optional;

typedef struct description {
    pgo_str name; /* its data is NULL if there is none */
    uint64_t md5;
    uint64_t function_at; /* the offset of the entry that it is a variable of */
    uint64_t variable_at;
    bool is_ours; /* and not another variable that has children */
    bool is_bitmap;
    optional hash, counter_count, bitmap_bits, address, function_address;
    pgo_dwarf_declaration declaration;
} description;

typedef PGO_VEC(description) descriptions;

/* The variables of the outermost functions that start in PART_BYTES of a unit. */
typedef struct unit_part {
    descriptions found;
    size_t unit;
    bool is_read;
} unit_part;

typedef struct scan {
    pgo_correlation *correlation;
    pgo_debug *debug;
    unsigned threads;
    PGO_VEC(unit_part) parts; /* of all units, in their order */
    size_t *first_parts;      /* of each unit */

    pthread_mutex_t lock; /* guards the rest, each `is_read`, and the correlation */
    size_t added;         /* how many parts the correlation has */
    pgo_failure add_failure;
} scan;

typedef struct unit_scan {
    scan *scan;
    const pgo_dwarf_unit *unit;
    unit_part *parts;

    pthread_mutex_t lock; /* guards the rest */
    pgo_dwarf_walk walk;
    pgo_failure walk_failure;
    PGO_VEC(uint64_t) functions; /* at each depth, the open entry if it is one; else 0 */
    int64_t outermost;           /* the depth of the first of those; INT64_MAX if there is none */
    size_t filling;              /* the part that the walk is in; SIZE_MAX at its end */
} unit_scan;

/* Past the address, an expression can only say how the variable is reached. */
static optional location_of(const pgo_dwarf_entry *variable, pgo_failure *err)
{
    const pgo_dwarf_value *location = &variable->values[PGO_AT_LOCATION];
    if (!pgo_dwarf_has(variable, PGO_AT_LOCATION) || location->form != DW_FORM_block ||
        !location->number)
        return (optional){0};
    const pgo_dwarf_unit *unit = variable->unit;
    pgo_cursor c =
        pgo_binary_cursor(unit->binary, (pgo_str){location->data, location->number}, err);
    uint8_t operation = pgo_read_u8(&c, "location");
    uint64_t address;
    if (operation == DW_OP_addr)
        address = pgo_read_sized(&c, unit->address_size, "address");
    else if (operation == DW_OP_addrx || operation == DW_OP_GNU_addr_index)
        address = pgo_dwarf_indexed_address(unit, pgo_read_uleb(&c, "address index"), err);
    else
        return (optional){0};
    if (pgo_cursor_more(&c) && pgo_read_u8(&c, "location") == DW_OP_plus_uconst)
        address += pgo_read_uleb(&c, "offset in merged variables");
    return (optional){address, true};
}

static void read_annotations(pgo_dwarf_walk walk, description *d)
{
    pgo_failure *err = walk.cursor.err;
    pgo_dwarf_entry entry;
    /* They are the variable's first children, and have none of their own. */
    for (int64_t depth = walk.depth + 1; pgo_dwarf_next(&walk) && walk.depth == depth;) {
        if (walk.shape->tag != DW_TAG_LLVM_annotation || !pgo_dwarf_read(&walk, &entry) ||
            !pgo_dwarf_has(&entry, PGO_AT_CONST_VALUE))
            continue;
        pgo_str key = pgo_dwarf_string(&entry, PGO_AT_NAME, err);
        optional number = {pgo_dwarf_number(&entry, PGO_AT_CONST_VALUE), true};
        if (pgo_str_is(key, "Function Name"))
            d->name = pgo_dwarf_string(&entry, PGO_AT_CONST_VALUE, err);
        else if (pgo_str_is(key, "CFG Hash"))
            d->hash = number;
        else if (pgo_str_is(key, "Num Counters"))
            d->counter_count = number;
        else if (pgo_str_is(key, "Num BitmapBits"))
            d->bitmap_bits = number;
    }
}

static void read_variable(const unit_scan *s, description *d, pgo_failure *err)
{
    pgo_dwarf_walk walk = pgo_dwarf_walk_from(s->unit, d->variable_at, err);
    pgo_dwarf_entry entry;
    if (!pgo_dwarf_next(&walk) || !pgo_dwarf_read(&walk, &entry))
        return;
    pgo_str variable = pgo_dwarf_string(&entry, PGO_AT_NAME, err);
    d->is_bitmap = pgo_str_starts(variable, "__profbm_");
    d->is_ours = d->is_bitmap || pgo_str_starts(variable, "__profc_");
    if (!d->is_ours)
        return;
    d->address = location_of(&entry, err);
    read_annotations(walk, d);
    if (!pgo_dwarf_entry_at(s->unit, d->function_at, &entry, err))
        return;
    d->function_address = (optional){pgo_dwarf_address(&entry, PGO_AT_LOW_PC, err),
                                     pgo_dwarf_has(&entry, PGO_AT_LOW_PC)};
    if (s->scan->correlation->lists_origins)
        d->declaration = pgo_dwarf_declaration_of(&entry, err);
}

/* Reads the variables, and keeps those that describe counters or bitmaps. */
static void read_variables(const unit_scan *s, descriptions *found, pgo_failure *err)
{
    size_t kept = 0;
    for (size_t first = 0, count; first < found->count && pgo_ok(err); first += count) {
        count = pgo_min(found->count - first, HASHED_TOGETHER);
        description *items = found->items + first;
        pgo_str names[HASHED_TOGETHER];
        for (size_t i = 0; i < count; i++) {
            read_variable(s, &items[i], err);
            names[i] = items[i].name.data ? items[i].name : (pgo_str){"", 0};
        }
        uint64_t md5s[HASHED_TOGETHER];
        pgo_kernels_for(pgo_isa_best())->md5_many(names, count, md5s);
        for (size_t i = 0; i < count; i++) {
            items[i].md5 = md5s[i];
            if (items[i].is_ours)
                found->items[kept++] = items[i];
        }
    }
    found->count = kept;
}

/* Walks on to the end of part `last`, listing the variables of functions that have children. */
static void find_variables(unit_scan *s, size_t last)
{
    pgo_dwarf_walk *walk = &s->walk;
    pgo_failure *err = &s->walk_failure;
    while (s->filling <= last) {
        if (!pgo_dwarf_next_parent(walk)) {
            s->filling = SIZE_MAX;
            return;
        }
        bool is_function = walk->shape->tag == DW_TAG_subprogram;
        if (walk->depth <= s->outermost) {
            s->outermost = is_function ? walk->depth : INT64_MAX;
            s->filling = (walk->offset - s->unit->start) / PART_BYTES;
        }
        s->functions.count = pgo_min(s->functions.count, (uint64_t)walk->depth);
        uint64_t parent = s->functions.count ? s->functions.items[s->functions.count - 1] : 0;
        (void)PGO_PUSH(&s->functions, err, is_function ? walk->offset : 0);
        if (walk->shape->tag == DW_TAG_variable && parent)
            (void)PGO_PUSH(&s->parts[s->filling].found, err,
                           (description){.function_at = parent, .variable_at = walk->offset});
    }
}

static const char *format_optional(optional number, char text[static 24])
{
    if (!number.is_set)
        return "None";
    snprintf(text, 24, "%" PRIu64, number.value);
    return text;
}

static bool is_usable(pgo_correlation *c, const description *d, pgo_failure *err)
{
    if (!d->name.data || !d->hash.is_set || !d->address.is_set || !d->counter_count.is_set) {
        char numbers[3][24];
        pgo_correlation_warn(
            c, err, "Incomplete DIE for function %s: CFGHash=%s  CounterPtr=%s  NumCounters=%s",
            d->name.data ? d->name.data : "None", format_optional(d->hash, numbers[0]),
            format_optional(d->address, numbers[1]), format_optional(d->counter_count, numbers[2]));
        return false;
    }
    if (d->address.value - c->counters_start >= c->counters_size) {
        pgo_correlation_warn(c, err,
                             "CounterPtr out of range for function %s: Actual=0x%" PRIx64
                             " Expected=[0x%" PRIx64 ", 0x%" PRIx64 ")",
                             d->name.data, d->address.value, c->counters_start,
                             c->counters_start + c->counters_size);
        return false;
    }
    if (!d->function_address.is_set)
        pgo_correlation_warn(c, err, "Could not find address of function %s", d->name.data);
    return true;
}

static void add_origin(pgo_correlation *c, pgo_dwarf_unit *unit,
                       const pgo_dwarf_declaration *declared, pgo_failure *err)
{
    pgo_buffer path = {.err = err};
    if (declared->file_unit) {
        /* A split unit has no line table, and numbers its files as its skeleton does. */
        pgo_dwarf_unit *owner = unit->split ? unit : (pgo_dwarf_unit *)declared->file_unit;
        pgo_dwarf_file file = pgo_dwarf_file_at(owner, declared->file, err);
        pgo_put_source_path(&path, file.directory, file.name);
    }
    pgo_function_origin origin = {pgo_arena_copy(&c->arena, declared->name, err),
                                  pgo_arena_copy(&c->arena, pgo_buffer_text(&path), err),
                                  declared->line};
    pgo_buffer_free(&path);
    (void)PGO_PUSH(&c->origins, err, origin);
}

/* Gives the function the bitmap that is described next to its counters, if there is one. */
static void add_bitmap(const descriptions *found, size_t index, pgo_correlated_function *function)
{
    const description *counters = &found->items[index];
    for (size_t i = index ? index - 1 : 0; i <= index + 1 && i < found->count; i++) {
        const description *d = &found->items[i];
        if (!d->is_bitmap || d->function_at != counters->function_at || d->md5 != counters->md5)
            continue;
        if (!d->address.is_set)
            continue;
        function->bitmap_offset = d->address.value;
        function->shape.bitmap_bytes =
            (uint32_t)((pgo_min(d->bitmap_bits.value, UINT32_MAX) + 7) / 8);
    }
}

static void add_described(const scan *s, const unit_part *part, pgo_failure *err)
{
    pgo_correlation *c = s->correlation;
    const descriptions *found = &part->found;
    for (size_t i = 0; i < found->count && pgo_ok(err); i++) {
        const description *d = &found->items[i];
        if (d->is_bitmap || !is_usable(c, d, err))
            continue;
        pgo_correlated_function function = {
            .name = d->name,
            .md5 = d->md5,
            .hash = d->hash.value,
            .address = d->function_address.value,
            .counters_offset = d->address.value - c->counters_start,
            .shape.counters = (uint32_t)pgo_min(d->counter_count.value, UINT32_MAX),
            .position = (uint32_t)part->unit,
        };
        add_bitmap(found, i, &function);
        if (pgo_correlation_add(c, function, err) && c->lists_origins)
            add_origin(c, &s->debug->units.items[part->unit], &d->declaration, err);
    }
}

/* Parts are added in their order, by the thread that completes a run of them, so neither the result
 * nor the warnings depend on the threads. */
static void finish_part(scan *s, unit_part *part)
{
    pthread_mutex_lock(&s->lock);
    part->is_read = true;
    while (s->added < s->parts.count && s->parts.items[s->added].is_read) {
        unit_part *next = &s->parts.items[s->added++];
        add_described(s, next, &s->add_failure);
        free(next->found.items);
        next->found = (descriptions){0};
    }
    pthread_mutex_unlock(&s->lock);
}

static size_t count_parts(const pgo_dwarf_unit *unit)
{
    return (unit->end - unit->start) / PART_BYTES + 1;
}

/* An entry is found only from the one before, so one thread at a time walks a unit. Meanwhile the
 * others read the parts that it has passed, which takes longer. */
static bool scan_part(void *context, unsigned worker, size_t index, pgo_failure *err)
{
    (void)worker;
    unit_scan *s = context;
    pthread_mutex_lock(&s->lock);
    find_variables(s, index);
    pthread_mutex_unlock(&s->lock);
    read_variables(s, &s->parts[index].found, err);
    if (!pgo_ok(err))
        return false;
    finish_part(s->scan, &s->parts[index]);
    if (index + 1 < count_parts(s->unit)) /* the last goes with the whole unit */
        pgo_dwarf_evict_part(s->unit, index * PART_BYTES, PART_BYTES);
    return true;
}

/* A unit gets as large a share of the threads as it has of the parts. */
static bool scan_unit(void *context, unsigned worker, size_t index, pgo_failure *err)
{
    (void)worker;
    scan *s = context;
    const pgo_dwarf_unit *unit = pgo_dwarf_body(&s->debug->units.items[index]);
    unit_scan u = {.scan = s,
                   .unit = unit,
                   .parts = s->parts.items + s->first_parts[index],
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .outermost = INT64_MAX};
    u.walk = pgo_dwarf_walk_from(unit, unit->first_entry, &u.walk_failure);
    size_t count = count_parts(unit), share = s->threads * count / s->parts.count;
    pgo_parallel((unsigned)pgo_min(1 + share, s->threads), count, scan_part, &u, err);
    pgo_failure_take(err, &u.walk_failure);
    free(u.functions.items);
    pgo_dwarf_evict(unit);
    return pgo_dwarf_blame(unit, err);
}

static bool list_parts(scan *s, pgo_failure *err)
{
    const pgo_dwarf_units *units = &s->debug->units;
    s->first_parts = PGO_NEW(size_t, units->count, err);
    for (size_t i = 0; i < units->count && pgo_ok(err); i++) {
        s->first_parts[i] = s->parts.count;
        for (size_t left = count_parts(pgo_dwarf_body(&units->items[i])); left; left--)
            (void)PGO_PUSH(&s->parts, err, (unit_part){.unit = i});
    }
    return pgo_ok(err);
}

/* After a failure the correlation has none of the functions, and none of the warnings. */
static void scan_units(scan *s, pgo_failure *err)
{
    pgo_correlation *c = s->correlation;
    size_t functions = c->program.functions.count, origins = c->origins.count;
    size_t warnings = c->warnings.count, suppressed = c->suppressed_warnings;
    if (list_parts(s, err))
        pgo_parallel(s->threads, s->debug->units.count, scan_unit, s, err);
    if (!pgo_failure_take(err, &s->add_failure)) {
        c->program.functions.count = functions;
        c->origins.count = origins;
        c->warnings.count = warnings;
        c->suppressed_warnings = suppressed;
    }
    for (size_t i = s->added; i < s->parts.count; i++)
        free(s->parts.items[i].found.items);
    free(s->parts.items);
    free(s->first_parts);
}

static void check_complete(const pgo_debug *debug, const pgo_binary *binary, pgo_failure *err)
{
    const char *missing = pgo_debug_missing_file(debug);
    if (!pgo_ok(err))
        return;
    if (missing) {
        pgo_correlation_failure(
            err, binary->path, PGO_INCOMPATIBLE,
            "%s is absent or from another build, so its functions would be lost", missing);
        pgo_failure_advise(err, "put it back, or its package beside the program");
    } else if (pgo_binary_needs_supplement(binary)) {
        pgo_correlation_failure(
            err, binary->path, PGO_UNSUPPORTED,
            "dwz moved some names to a supplementary file, so those functions would be lost");
        pgo_failure_advise(err, "give the program as it was before dwz ran");
    }
}

bool pgo_correlate_debug_info(pgo_correlation *correlation, const pgo_binary *binary,
                              pgo_failure *err)
{
    scan s = {.correlation = correlation,
              .debug = pgo_debug_open(binary, &(pgo_debug_options){.skips_addresses = true}, err),
              .threads = pgo_worker_count(correlation->threads, SIZE_MAX),
              .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!s.debug)
        return false;
    check_complete(s.debug, binary, err);
    scan_units(&s, err);
    pgo_debug_is_unchanged(s.debug, err);
    pgo_debug_close(s.debug);
    return pgo_ok(err);
}
