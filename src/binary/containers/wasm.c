#include "binary/containers/wasm.h"

#include "binary/fields.h"

enum { VERSION = 1, MAX_SECTIONS = 1 << 22 };
enum { SECTION_CUSTOM = 0, SECTION_IMPORTS = 2, SECTION_MEMORIES = 5, SECTION_DATA = 11 };
enum { IMPORT_FUNCTION, IMPORT_TABLE, IMPORT_MEMORY, IMPORT_GLOBAL, IMPORT_TAG };
enum { LIMITS_HAVE_MAXIMUM = 1, LIMITS_ARE_64_BIT = 4, LIMITS_HAVE_PAGE_SIZE = 8 };
enum { TYPE_NULLABLE_REFERENCE = 0x63, TYPE_REFERENCE = 0x64 };
enum { SEGMENT_IS_PASSIVE = 1, SEGMENT_NAMES_MEMORY = 2 };
enum { OP_END = 0x0b, OP_GLOBAL_GET = 0x23, OP_I32_CONST = 0x41, OP_I64_CONST = 0x42 };
enum { NAMES_OF_SEGMENTS = 9, LINKING_SEGMENTS = 5 };

typedef struct reader {
    pgo_binary *binary;
    PGO_VEC(pgo_section) sections;
    size_t first_segment, segment_count; /* among those */
    pgo_cursor names, linking;           /* empty if the file lacks them */
} reader;

bool pgo_wasm_recognize(pgo_str head)
{
    return head.size >= 8 && memcmp(head.data, "\0asm", 4) == 0;
}

/* Bytes behind their number. */
static pgo_str read_bytes(pgo_cursor *c, const char *what)
{
    uint64_t size = pgo_read_uleb(c, what);
    const uint8_t *data = pgo_take(c, size, 1, what);
    return data ? (pgo_str){(const char *)data, size} : (pgo_str){"", 0};
}

static void add_section(reader *r, pgo_section section, pgo_failure *err)
{
    if (r->sections.count == MAX_SECTIONS) {
        pgo_failure_set(err, PGO_UNSUPPORTED,
                        "it has more than %d sections and data segments; link it, which joins them",
                        MAX_SECTIONS);
        return;
    }
    section.size = section.stored.size;
    (void)PGO_PUSH(&r->sections, err, section);
}

/* Returns whether they are of a memory or table with 64-bit addresses. */
static bool read_limits(pgo_cursor *c)
{
    uint64_t flags = pgo_read_uleb(c, "flags of limits");
    pgo_read_uleb(c, "least size");
    if (flags & LIMITS_HAVE_MAXIMUM)
        pgo_read_uleb(c, "greatest size");
    if (flags & LIMITS_HAVE_PAGE_SIZE)
        pgo_read_uleb(c, "page size");
    return flags & LIMITS_ARE_64_BIT;
}

static void pass_type(pgo_cursor *c)
{
    uint8_t type = pgo_read_u8(c, "type");
    if (type == TYPE_NULLABLE_REFERENCE || type == TYPE_REFERENCE)
        pgo_read_sleb(c, "heap type");
}

/* Only a memory says how wide pointers are, and it may be among the imports. */
static void read_import(pgo_binary *binary, pgo_cursor *c)
{
    read_bytes(c, "module of an import");
    read_bytes(c, "name of an import");
    uint8_t kind = pgo_read_u8(c, "kind of an import");
    switch (kind) {
    case IMPORT_FUNCTION:
        pgo_read_uleb(c, "type index");
        break;
    case IMPORT_TABLE:
        pass_type(c);
        read_limits(c);
        break;
    case IMPORT_MEMORY:
        binary->is_64_bit |= read_limits(c);
        break;
    case IMPORT_GLOBAL:
        pass_type(c);
        pgo_read_u8(c, "mutability");
        break;
    case IMPORT_TAG:
        pgo_read_u8(c, "attribute of a tag");
        pgo_read_uleb(c, "type index");
        break;
    default:
        pgo_failure_set(c->err, PGO_MALFORMED, "unknown kind %u of import at byte %" PRIu64, kind,
                        pgo_cursor_offset(c) - 1);
    }
}

/* A constant, or in a shared library, the base of its memory with a constant added or not. We count
 * that base as 0. */
static uint64_t read_address(pgo_cursor *c)
{
    uint64_t address = 0;
    while (pgo_ok(c->err)) {
        uint8_t operation = pgo_read_u8(c, "address of a data segment");
        if (operation == OP_END)
            break;
        if (operation == OP_I32_CONST)
            address = (uint32_t)pgo_read_sleb(c, "address");
        else if (operation == OP_I64_CONST)
            address = (uint64_t)pgo_read_sleb(c, "address");
        else if (operation == OP_GLOBAL_GET)
            pgo_read_uleb(c, "index of a global");
    }
    return address;
}

/* A program with threads copies its segments to memory itself, so they have no address here. */
static void read_segment(reader *r, pgo_cursor *c)
{
    uint64_t flags = pgo_read_uleb(c, "flags of a data segment");
    pgo_section segment = {.name = {"", 0}, .is_loaded = !(flags & SEGMENT_IS_PASSIVE)};
    if (flags & SEGMENT_NAMES_MEMORY)
        pgo_read_uleb(c, "index of a memory");
    if (segment.is_loaded)
        segment.address = read_address(c);
    segment.stored = read_bytes(c, "data segment");
    add_section(r, segment, c->err);
}

static void read_custom(reader *r, pgo_cursor *c)
{
    pgo_section section = {.name = read_bytes(c, "name of a custom section")};
    section.stored = (pgo_str){(const char *)c->data + c->at, pgo_cursor_left(c)};
    add_section(r, section, c->err);
    if (pgo_str_is(section.name, "name")) {
        r->names = *c;
    } else if (pgo_str_is(section.name, "linking")) {
        r->binary->is_relocatable = true;
        pgo_read_uleb(c, "version of the linking section");
        r->linking = *c;
    } else if (pgo_str_is(section.name, "build_id")) {
        r->binary->build_id = read_bytes(c, "build id");
    }
}

static void read_section(reader *r, uint8_t id, pgo_cursor *c)
{
    if (id == SECTION_CUSTOM) {
        read_custom(r, c);
        return;
    }
    if (id != SECTION_IMPORTS && id != SECTION_MEMORIES && id != SECTION_DATA)
        return;
    size_t first = r->sections.count;
    for (uint64_t left = pgo_read_uleb(c, "number of entries"); left && pgo_ok(c->err); left--) {
        if (id == SECTION_IMPORTS)
            read_import(r->binary, c);
        else if (id == SECTION_MEMORIES)
            r->binary->is_64_bit |= read_limits(c);
        else
            read_segment(r, c);
    }
    if (id == SECTION_DATA) {
        r->first_segment = first;
        r->segment_count = r->sections.count - first;
    }
}

/* A section, or a subsection of a custom one: an id, and bytes behind their number. */
static pgo_cursor take_section(pgo_cursor *c, uint8_t *id)
{
    *id = pgo_read_u8(c, "section id");
    return pgo_take_cursor(c, pgo_read_uleb(c, "section size"), "section");
}

/* The subsection with that id; empty if there is none. */
static pgo_cursor find_subsection(pgo_cursor c, uint8_t wanted)
{
    while (pgo_cursor_more(&c)) {
        uint8_t id;
        pgo_cursor subsection = take_section(&c, &id);
        if (id == wanted)
            return subsection;
    }
    return c;
}

/* A module gives the index with each name. An object lists all, with their alignment and flags. */
static void name_segments(reader *r, pgo_cursor c, bool has_indexes)
{
    if (!pgo_cursor_more(&c))
        return;
    uint64_t count = pgo_read_uleb(&c, "number of segment names");
    for (uint64_t i = 0; i < count && pgo_ok(c.err); i++) {
        uint64_t start = pgo_cursor_offset(&c);
        uint64_t index = has_indexes ? pgo_read_uleb(&c, "segment index") : i;
        pgo_str name = read_bytes(&c, "segment name");
        if (!has_indexes) {
            pgo_read_uleb(&c, "segment alignment");
            pgo_read_uleb(&c, "segment flags");
        }
        if (index < r->segment_count)
            r->sections.items[r->first_segment + index].name = name;
        else
            pgo_failure_set(c.err, PGO_MALFORMED,
                            "the name at byte %" PRIu64 " is for data segment %" PRIu64 " of %zu",
                            start, index, r->segment_count);
    }
}

bool pgo_wasm_read(pgo_binary *binary, pgo_failure *err)
{
    pgo_cursor c = pgo_binary_cursor(binary, binary->file, err);
    pgo_read_u32(&c, "magic");
    uint32_t version = pgo_read_u32(&c, "version");
    if (version != VERSION)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "wasm version %#x at byte 4 is not 1; if this is a component, give the "
                        "core module inside it",
                        version);
    reader r = {binary, .names.err = err, .linking.err = err};
    while (pgo_cursor_more(&c)) {
        uint8_t id;
        pgo_cursor section = take_section(&c, &id);
        if (pgo_ok(err))
            read_section(&r, id, &section);
    }
    name_segments(&r, find_subsection(r.names, NAMES_OF_SEGMENTS), true);
    name_segments(&r, find_subsection(r.linking, LINKING_SEGMENTS), false);
    binary->architecture = binary->is_64_bit ? "wasm64" : "wasm32";
    binary->sections = PGO_ARENA_NEW(&binary->arena, pgo_section, r.sections.count, err);
    for (size_t i = 0; binary->sections && i < r.sections.count; i++)
        binary->sections[binary->section_count++] = r.sections.items[i];
    free(r.sections.items);
    return pgo_ok(err);
}
