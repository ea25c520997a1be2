/* .pseudo_probe holds a record for each function, and for each piece split from one:
 *
 *     body:  u64 GUID, uleb probes, uleb inlined bodies, the probes, (uleb call site, body)...
 *     probe: uleb index, u8 flags, sleb distance or u64 address, [uleb discriminator]
 *
 * A distance counts from the probe before. The first counts from the function's symbol, or from
 * the symbol whose GUID a sentinel probe gives; before LLVM 16, from the record before. */
#include "binary/probes.h"

#include "base/map.h"
#include "binary/fields.h"
#include "binary/sorted.h"

enum { TYPE_BITS = 0xf, IS_SENTINEL = 0x20, HAS_DISCRIMINATOR = 0x40, HAS_DISTANCE = 0x80 };

/* How much of a section a scan passes before it lets the pages go. */
enum { EVICTION_STEP = 2 << 20 };

typedef struct record {
    pgo_str bytes;
    uint64_t guid;
} record;

struct pgo_probes {
    const pgo_binary *binary;
    PGO_VEC(record) records;
    PGO_VEC(pgo_probe_descriptor) descriptors;
    pgo_map by_guid; /* -> one more than the descriptor's index */
    bool is_absolute;
    pgo_arena arena;
};

typedef struct encoded_probe {
    uint64_t place; /* a distance, an address or a GUID */
    uint32_t index, discriminator;
    uint8_t flags;
} encoded_probe;

static encoded_probe read_probe(pgo_cursor *c)
{
    encoded_probe probe = {.index = (uint32_t)pgo_read_uleb(c, "probe index")};
    probe.flags = pgo_read_u8(c, "probe type");
    if (probe.flags & HAS_DISTANCE)
        probe.place = (uint64_t)pgo_read_sleb(c, "probe distance");
    else
        probe.place = pgo_read_u64(c, "probe address");
    if (probe.flags & HAS_DISCRIMINATOR)
        probe.discriminator = (uint32_t)pgo_read_uleb(c, "probe discriminator");
    return probe;
}

static void evict_behind(const pgo_probes *probes, const pgo_cursor *c, size_t *evicted)
{
    if (c->at - *evicted < EVICTION_STEP && pgo_cursor_more(c))
        return;
    pgo_binary_evict(probes->binary, (pgo_str){(const char *)c->data + *evicted, c->at - *evicted});
    *evicted = c->at;
}

/* Passes probes of the usual sort, at most eight bytes long with a distance, without a branch for
 * each byte: the flags then read as the first byte of a number, and a number ends at a byte whose
 * top bit is clear. Returns how many of `count` are left. */
static uint64_t pass_usual_probes(pgo_cursor *c, uint64_t count)
{
    size_t at = c->at;
    for (; count && c->limit - at >= 8; count--) {
        uint64_t word = pgo_le64(c->data + at), ends = ~word & 0x8080808080808080;
        uint64_t flags = ends ? word >> __builtin_ctzll(ends) >> 1 : 0;
        ends &= ends - 1;
        ends &= ends - (flags & HAS_DISCRIMINATOR ? 1 : 0);
        if (!(flags & HAS_DISTANCE) || !ends)
            break;
        at += (size_t)__builtin_ctzll(ends) / 8 + 1;
    }
    c->at = at;
    return count;
}

/* Records state no size, so the only way past one is through it. */
static void pass_record(pgo_probes *probes, pgo_cursor *c)
{
    for (uint64_t bodies = 1, site = 0; bodies && pgo_ok(c->err); bodies--, site = 1) {
        if (site)
            pgo_read_uleb(c, "call site");
        pgo_take(c, 1, 8, "function GUID");
        uint64_t count = pgo_read_uleb(c, "number of probes");
        bodies = pgo_add_saturating(bodies, pgo_read_uleb(c, "number of inlined functions"));
        for (;; count--) {
            count = pass_usual_probes(c, count); /* called once, so that it is inlined */
            if (count == 0 || !pgo_ok(c->err))
                break;
            if (!(read_probe(c).flags & (HAS_DISTANCE | IS_SENTINEL)))
                probes->is_absolute = true;
        }
    }
}

static void find_records(pgo_probes *probes, pgo_cursor *c)
{
    for (size_t evicted = 0; pgo_cursor_more(c); evict_behind(probes, c, &evicted)) {
        pgo_cursor start = *c;
        pass_record(probes, c);
        record next = {.bytes = {(const char *)c->data + start.at, c->at - start.at}};
        next.guid = pgo_read_u64(&start, "function GUID");
        (void)PGO_PUSH(&probes->records, c->err, next);
    }
}

static void read_descriptors(pgo_probes *probes, pgo_cursor *c)
{
    for (size_t evicted = 0; pgo_cursor_more(c); evict_behind(probes, c, &evicted)) {
        pgo_probe_descriptor next = {.guid = pgo_read_u64(c, "function GUID")};
        next.hash = pgo_read_u64(c, "function hash");
        next.name.size = pgo_read_uleb(c, "size of a name");
        next.name.data = (const char *)pgo_take(c, next.name.size, 1, "function name");
        uint64_t *known = pgo_map_insert(&probes->by_guid, next.guid, c->err);
        if (!known || !PGO_PUSH(&probes->descriptors, c->err, next))
            return;
        if (*known == 0)
            *known = probes->descriptors.count;
    }
}

static const char *records_name(const pgo_binary *binary)
{
    return binary->format == PGO_BINARY_MACH_O ? "__probes" : ".pseudo_probe";
}

static const char *descriptors_name(const pgo_binary *binary)
{
    return binary->format == PGO_BINARY_MACH_O ? "__probe_descs" : ".pseudo_probe_desc";
}

bool pgo_binary_has_probes(const pgo_binary *binary)
{
    return pgo_binary_section(binary, records_name(binary)) &&
           pgo_binary_section(binary, descriptors_name(binary));
}

pgo_probes *pgo_probes_open(const pgo_binary *binary, pgo_failure *err)
{
    pgo_probes *probes = PGO_NEW(pgo_probes, 1, err);
    if (!probes)
        return NULL;
    probes->binary = binary;
    for (size_t i = 0; i < binary->section_count && pgo_ok(err); i++) {
        const pgo_section *section = &binary->sections[i];
        bool has_records = pgo_str_is(section->name, records_name(binary));
        if (!has_records && !pgo_str_is(section->name, descriptors_name(binary)))
            continue;
        pgo_str content = pgo_section_content(binary, section, &probes->arena, err);
        if (!pgo_ok(err))
            break;
        pgo_cursor c = pgo_binary_cursor(binary, content, err);
        if (has_records)
            find_records(probes, &c);
        else
            read_descriptors(probes, &c);
        pgo_failure_at(err, "Pseudo Probe decoder fail in %.*s section",
                       PGO_STR_ARG(section->name));
        pgo_binary_blame(binary, err);
    }
    if (pgo_ok(err))
        return probes;
    pgo_probes_close(probes);
    return NULL;
}

void pgo_probes_close(pgo_probes *probes)
{
    if (!probes)
        return;
    free(probes->records.items);
    free(probes->descriptors.items);
    pgo_map_free(&probes->by_guid);
    pgo_arena_free(&probes->arena);
    free(probes);
}

const pgo_probe_descriptor *pgo_probes_descriptor(const pgo_probes *probes, uint64_t guid)
{
    const uint64_t *number = pgo_map_find(&probes->by_guid, guid);
    return number ? &probes->descriptors.items[*number - 1] : NULL;
}

const pgo_probe_descriptor *pgo_probes_descriptors(const pgo_probes *probes, size_t *count)
{
    *count = probes->descriptors.count;
    return probes->descriptors.items;
}

typedef struct decoder {
    const pgo_probes *probes;
    pgo_probe_table *table;
    pgo_map wanted; /* GUIDs of functions */
    pgo_map starts; /* GUID of a symbol -> its address */
    pgo_buffer spelling;
    uint64_t address;
    bool has_address; /* false while the symbol to count from is unknown */
    pgo_failure *err;
} decoder;

static void count_from_symbol(decoder *d, uint64_t guid)
{
    const uint64_t *start = pgo_map_find(&d->starts, guid);
    d->has_address = start != NULL;
    d->address = start ? *start : 0;
}

static void decode_probe(decoder *d, pgo_cursor *c, uint32_t body)
{
    encoded_probe next = read_probe(c);
    if (next.flags & HAS_DISTANCE)
        d->address += next.place;
    else if (next.flags & IS_SENTINEL)
        count_from_symbol(d, next.place);
    else
        d->address = next.place;
    if (next.flags & IS_SENTINEL)
        return;
    d->table->bodies.items[body].probe_count++;
    pgo_pseudo_probe probe = {d->address, next.index, next.discriminator, body,
                              next.flags & TYPE_BITS};
    if (probe.type > PGO_PROBE_DIRECT_CALL)
        pgo_failure_set(d->err, PGO_MALFORMED, "pseudo probe of unknown type %u", probe.type);
    if (d->has_address)
        (void)PGO_PUSH(&d->table->probes, d->err, probe);
}

/* Until the body is closed, its `end` counts the inlined bodies still to be read. */
static bool open_body(decoder *d, pgo_cursor *c, uint32_t parent)
{
    pgo_probe_body body = {.parent = parent};
    if (parent != PGO_NO_PROBE_BODY)
        body.call_site = (uint32_t)pgo_read_uleb(c, "call site");
    uint64_t guid = pgo_read_u64(c, "function GUID");
    uint64_t count = pgo_read_uleb(c, "number of probes");
    body.end = (uint32_t)pgo_read_uleb(c, "number of inlined functions");
    body.function = pgo_probes_descriptor(d->probes, guid);
    if (!body.function)
        return pgo_fail(d->err, PGO_MALFORMED,
                        ".pseudo_probe_desc lacks the function with GUID %" PRIu64, guid);
    if (parent == PGO_NO_PROBE_BODY && !d->probes->is_absolute)
        count_from_symbol(d, guid);
    if (!PGO_PUSH(&d->table->bodies, d->err, body))
        return false;
    for (; count && pgo_ok(d->err); count--)
        decode_probe(d, c, (uint32_t)d->table->bodies.count - 1);
    return pgo_ok(d->err);
}

/* After each body, closes those that have no inlined bodies left, from the inside out. The first
 * that has some is the parent of the next. The parents serve as the stack, so depth costs nothing.
 */
static void decode_record(decoder *d, const record *source)
{
    pgo_cursor c = pgo_binary_cursor(d->probes->binary, source->bytes, d->err);
    d->has_address = true;
    for (uint32_t open = PGO_NO_PROBE_BODY; open_body(d, &c, open);) {
        pgo_probe_body *bodies = d->table->bodies.items;
        uint32_t count = (uint32_t)d->table->bodies.count;
        for (open = count - 1; bodies[open].end == 0; open = bodies[open].parent) {
            bodies[open].end = count;
            if (bodies[open].parent == PGO_NO_PROBE_BODY)
                return;
        }
        bodies[open].end--;
    }
}

/* Lets the records from `*first` up to `end` leave memory, once they are many or the last. */
static void evict_records(const pgo_probes *probes, size_t *first, size_t end)
{
    pgo_str from = probes->records.items[*first].bytes, last = probes->records.items[end - 1].bytes;
    size_t size = (uintptr_t)last.data + last.size - (uintptr_t)from.data;
    if (size < EVICTION_STEP && end < probes->records.count)
        return;
    pgo_binary_evict(probes->binary, (pgo_str){from.data, size});
    *first = end;
}

static void decode_records(decoder *d, bool wants_all)
{
    const pgo_probes *probes = d->probes;
    for (size_t i = 0, evicted = 0; i < probes->records.count && pgo_ok(d->err); i++) {
        const record *next = &probes->records.items[i];
        bool is_wanted = wants_all || pgo_map_find(&d->wanted, next->guid);
        size_t probe_count = d->table->probes.count, body_count = d->table->bodies.count;
        if (is_wanted || probes->is_absolute) /* the next counts from where this one ends */
            decode_record(d, next);
        if (!is_wanted) {
            d->table->probes.count = probe_count;
            d->table->bodies.count = body_count;
        }
        evict_records(probes, &evicted, i + 1);
    }
}

/* A sentinel names the symbol as the file spells it, which in Mach-O is with an underscore. */
static void add_start(decoder *d, const pgo_symbol *symbol)
{
    d->spelling.size = 0;
    pgo_str name = symbol->name;
    if (d->probes->binary->format == PGO_BINARY_MACH_O) {
        pgo_put_char(&d->spelling, '_');
        pgo_put_str(&d->spelling, name);
        name = pgo_buffer_text(&d->spelling);
    }
    uint64_t *start = pgo_map_insert(&d->starts, pgo_md5(name), d->err);
    if (start)
        *start = symbol->address;
}

/* The symbol may know the function by the name that its probes use where DWARF does not. */
static void want_function(decoder *d, const pgo_symbols *symbols,
                          const pgo_binary_function *function)
{
    pgo_map_insert(&d->wanted, pgo_md5(function->name), d->err);
    for (uint32_t p = 0; p < function->part_count; p++) {
        uint64_t start = function->parts[p].start;
        for (size_t i = pgo_symbols_from(symbols, start);
             i < symbols->count && symbols->items[i].address == start; i++) {
            add_start(d, &symbols->items[i]);
            if (function->has_other_name && symbols->items[i].is_function)
                pgo_map_insert(&d->wanted,
                               pgo_md5(pgo_symbol_function_name(symbols->items[i].name)), d->err);
        }
    }
}

bool pgo_probes_decode(const pgo_probes *probes, const pgo_symbols *symbols,
                       const pgo_binary_function *const *functions, size_t count,
                       pgo_probe_table *table, pgo_failure *err)
{
    decoder d = {.probes = probes, .table = table, .spelling.err = err, .err = err};
    for (size_t i = 0; functions && i < count; i++)
        want_function(&d, symbols, functions[i]);
    for (size_t i = 0; !functions && i < symbols->count; i++)
        add_start(&d, &symbols->items[i]);
    decode_records(&d, functions == NULL);
    pgo_map_free(&d.wanted);
    pgo_map_free(&d.starts);
    pgo_buffer_free(&d.spelling);
    if (!pgo_binary_blame(probes->binary, err))
        return false;
    return PGO_SORT_BY_ADDRESS(&table->probes, err);
}

size_t pgo_probe_table_from(const pgo_probe_table *table, uint64_t address)
{
    return PGO_COUNT_BEFORE(&table->probes, address);
}
