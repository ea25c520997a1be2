#include "binary/outline.h"

#include "binary/dwarf/info.h"
#include "binary/sorted.h"

/* What tells the rows of a scope from those of its neighbours. */
typedef struct origin {
    pgo_str file;
    uint64_t entry, view; /* the address of its first row, and how many rows precede that there */
} origin;

typedef struct outliner {
    pgo_outline *outline;
    pgo_dwarf_unit *unit;
    PGO_VEC(origin) origins; /* one for each scope */
    pgo_dwarf_ranges ranges; /* of all scopes, by address */
    pgo_dwarf_ranges touching;
    size_t ranges_met;
    pgo_failure *err;
} outliner;

static bool add_origin(outliner *self, const pgo_dwarf_scope *scope)
{
    const pgo_dwarf_unit *body = pgo_dwarf_body(self->unit);
    pgo_dwarf_entry entry;
    if (!pgo_dwarf_entry_at(body, scope->offset, &entry, self->err))
        return false;
    pgo_dwarf_declaration declared = pgo_dwarf_declaration_of(&entry, self->err);
    pgo_dwarf_unit *owner = self->unit; /* a split unit uses its skeleton's files */
    if (declared.file_unit && body == self->unit)
        owner = &owner->family.items[declared.file_unit - owner->family.items];
    origin found = {pgo_dwarf_file_at(owner, declared.file, self->err).name,
                    pgo_dwarf_address(&entry, PGO_AT_ENTRY_PC, self->err),
                    pgo_dwarf_number(&entry, PGO_AT_ENTRY_VIEW)};
    return PGO_PUSH(&self->origins, self->err, found);
}

/* Brings `touching` to the ranges that hold `address` or end at it. Addresses must rise. */
static bool move_to(outliner *self, uint64_t address)
{
    for (; self->ranges_met < self->ranges.count; self->ranges_met++) {
        pgo_dwarf_range next = self->ranges.items[self->ranges_met];
        if (next.start > address)
            break;
        if (!PGO_PUSH(&self->touching, self->err, next))
            return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->touching.count; i++)
        if (self->touching.items[i].end >= address)
            self->touching.items[kept++] = self->touching.items[i];
    self->touching.count = kept;
    return true;
}

static uint32_t scope_of_instruction(const outliner *self, uint64_t address)
{
    uint32_t innermost = 0;
    for (size_t i = 0; i < self->touching.count; i++)
        if (self->touching.items[i].end > address)
            innermost = pgo_max(innermost, self->touching.items[i].owner);
    return innermost;
}

/* How well a row fits the scope that owns `range`; 0 for not at all. Of two calls of a function,
 * the one that was entered last at this address has the row, else the one whose code goes on. */
static uint64_t fit(const outliner *self, pgo_dwarf_range range, const pgo_dwarf_row *row,
                    pgo_str file, uint64_t view)
{
    const origin *from = &self->origins.items[range.owner];
    uint32_t start_line = self->outline->scopes.items[range.owner].frame.start_line;
    if (start_line > row->line || !pgo_str_equal(from->file, file))
        return 0;
    uint64_t rank = range.end > row->address ? 2 : 1;
    if (from->entry == row->address) {
        if (from->view > view)
            return 0;
        rank = 3 + pgo_min(from->view, UINT16_MAX);
    }
    return (uint64_t)start_line << 32 | rank;
}

static uint32_t scope_of_statement(outliner *self, const pgo_dwarf_row *row, uint64_t view)
{
    pgo_str file = pgo_dwarf_file_at(self->unit, row->file, self->err).name;
    uint32_t scope = PGO_NO_SCOPE;
    uint64_t best = 0;
    for (size_t i = 0; i < self->touching.count; i++) {
        uint64_t score = fit(self, self->touching.items[i], row, file, view);
        if (score > best) {
            best = score;
            scope = self->touching.items[i].owner;
        }
    }
    return scope;
}

static bool add_rows(outliner *self, pgo_dwarf_range part)
{
    size_t count;
    const pgo_dwarf_row *rows =
        pgo_dwarf_rows_within(self->unit, part.start, part.end, &count, self->err);
    self->ranges_met = self->touching.count = 0;
    for (size_t i = 0, view = 0; i < count && move_to(self, rows[i].address); i++) {
        view = i && rows[i - 1].address == rows[i].address ? view + 1 : 0;
        pgo_outline_row row = {rows[i], pgo_min(rows[i + 1].address, part.end), PGO_NO_SCOPE};
        if (row.source.is_statement)
            row.scope = scope_of_statement(self, &rows[i], view);
        else if (row.end > row.source.address)
            row.scope = scope_of_instruction(self, row.source.address);
        if (row.scope != PGO_NO_SCOPE && !PGO_PUSH(&self->outline->rows, self->err, row))
            break;
    }
    return pgo_ok(self->err);
}

static bool read_function(outliner *self, const pgo_dwarf_function *function)
{
    pgo_outline *outline = self->outline;
    pgo_dwarf_walk walk =
        pgo_dwarf_walk_from(pgo_dwarf_body(self->unit), function->entry, self->err);
    if (!pgo_dwarf_read_scopes(&outline->scopes, walk, &self->ranges))
        return false;
    for (size_t i = 0; i < outline->scopes.count; i++)
        if (!add_origin(self, &outline->scopes.items[i]))
            return false;
    for (size_t i = 0; i < self->ranges.count && self->ranges.items[i].owner == 0; i++) {
        pgo_dwarf_range part = self->ranges.items[i];
        if (part.start < part.end && !PGO_PUSH(&outline->parts, self->err, part))
            return false;
    }
    PGO_SORT_BY_ADDRESS(&self->ranges, self->err);
    for (size_t i = 0; i < outline->parts.count && pgo_ok(self->err); i++)
        add_rows(self, outline->parts.items[i]);
    return pgo_ok(self->err);
}

bool pgo_outline_read(pgo_outline *outline, pgo_debug *debug, uint64_t address, pgo_failure *err)
{
    outline->scopes.count = outline->parts.count = outline->rows.count = 0;
    uint64_t end = UINT64_MAX;
    const pgo_dwarf_range *covered = pgo_dwarf_range_at(&debug->coverage, address, &end);
    if (!covered)
        return true;
    outliner self = {outline, &debug->units.items[covered->owner], .err = err};
    const pgo_dwarf_pieces *pieces = pgo_dwarf_pieces_of(self.unit, err);
    covered = pieces ? pgo_dwarf_range_at(&pieces->by_address, address, &end) : NULL;
    if (covered && !read_function(&self, &pieces->functions.items[covered->owner]))
        pgo_dwarf_blame(self.unit, err);
    free(self.origins.items);
    free(self.ranges.items);
    free(self.touching.items);
    return pgo_ok(err);
}

void pgo_outline_free(pgo_outline *outline)
{
    free(outline->scopes.items);
    free(outline->parts.items);
    free(outline->rows.items);
    *outline = (pgo_outline){0};
}

/* The count of the parts if none has that address. */
static size_t part_at(const pgo_outline *outline, uint64_t address)
{
    for (size_t i = 0; i < outline->parts.count; i++)
        if (address >= outline->parts.items[i].start && address < outline->parts.items[i].end)
            return i;
    return outline->parts.count;
}

size_t pgo_outline_row_at(const pgo_outline *outline, uint64_t address)
{
    const pgo_outline_row *rows = outline->rows.items;
    size_t part = part_at(outline, address), low = 0, high = outline->rows.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2, own = part_at(outline, rows[middle].source.address);
        if (own < part || (own == part && rows[middle].source.address <= address))
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || part_at(outline, rows[low - 1].source.address) != part)
        return outline->rows.count;
    size_t first = low - 1;
    while (first && rows[first - 1].source.address == rows[first].source.address)
        first--;
    return first;
}
