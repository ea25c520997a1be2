#include "gen/bolt/fdata.h"

#include "base/hash.h"
#include "base/map.h"

/* What BOLT calls a function: NAME, or for the Nth local symbol of that name by address, NAME/N. */
typedef struct bolt_name {
    const pgo_symbol *symbol;
    uint64_t number; /* 0 for a global symbol */
    bool is_written;
} bolt_name;

typedef struct fdata_writer {
    pgo_buffer *out;
    const pgo_functions *functions;
    bolt_name *names; /* one for each part */
    uint64_t written;
} fdata_writer;

bool pgo_fdata_check_program(const pgo_program *program, pgo_failure *err)
{
    const pgo_binary *binary = program->binary;
    const pgo_binary *named = program->debug_binary ? program->debug_binary : binary;
    if (binary->format != PGO_BINARY_ELF || binary->is_relocatable)
        return pgo_fail_in(err, binary->path, PGO_UNSUPPORTED,
                           "is no ELF program or shared library, so BOLT cannot rewrite it; leave "
                           "out --format=bolt for a compiler's profile");
    if (pgo_binary_section(binary, ".note.bolt_info"))
        return pgo_fail_in(err, binary->path, PGO_INCOMPATIBLE,
                           "was written by BOLT, so its profile would not fit the linker's output; "
                           "record the build that llvm-bolt is given");
    if (!pgo_binary_section(binary, ".symtab") && !pgo_binary_section(named, ".symtab"))
        return pgo_fail_in(err, binary->path, PGO_INCOMPATIBLE,
                           "is stripped, and BOLT finds functions by their symbols; give --binary "
                           "the file as it was before stripping");
    return true;
}

/* Any alias will do, and a global one needs no number. */
static void name_parts(fdata_writer *self, const pgo_symbols *symbols)
{
    pgo_map locals = {0}; /* the hash of a name -> how many have had it */
    for (size_t i = 0; i < symbols->count && pgo_ok(self->out->err); i++) {
        const pgo_symbol *symbol = &symbols->items[i];
        pgo_str text = symbol->name;
        uint64_t number = 0;
        if (symbol->is_local) {
            uint64_t *seen =
                pgo_map_insert(&locals, pgo_hash_bytes(text.data, text.size), self->out->err);
            number = seen ? ++*seen : 0;
        }
        const pgo_function_part *part = pgo_function_part_at(self->functions, symbol->address);
        if (!symbol->is_function || !part || part->start != symbol->address)
            continue;
        bolt_name *name = &self->names[part - self->functions->parts];
        bool fits_on_line = text.size && !memchr(text.data, '\n', text.size);
        if (fits_on_line && (!name->symbol || (name->number && !number)))
            *name = (bolt_name){symbol, number};
    }
    pgo_map_free(&locals);
}

/* NULL for an address that BOLT is to take as unknown. */
static bolt_name *name_at(const fdata_writer *self, uint64_t address)
{
    const pgo_function_part *part = pgo_function_part_at(self->functions, address);
    if (!part)
        return NULL;
    bolt_name *name = &self->names[part - self->functions->parts];
    return name->symbol ? name : NULL;
}

static void put_place(fdata_writer *self, bolt_name *name, uint64_t address)
{
    if (!name) {
        pgo_put(self->out, "0 [unknown] 0 ");
        return;
    }
    self->written += !name->is_written;
    name->is_written = true;
    pgo_put(self->out, "1 ");
    pgo_str text = name->symbol->name;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == ' ' || text.data[i] == '\\')
            pgo_put_char(self->out, '\\');
        pgo_put_char(self->out, text.data[i]);
    }
    if (name->number)
        pgo_putf(self->out, "/%" PRIu64, name->number);
    pgo_putf(self->out, " %" PRIx64 " ", address - name->symbol->address);
}

uint64_t pgo_put_fdata(pgo_buffer *out, const pgo_program *program, const pgo_count_table *edges)
{
    fdata_writer self = {out, &program->functions,
                         PGO_NEW(bolt_name, program->functions.part_count, out->err)};
    if (!self.names)
        return 0;
    name_parts(&self, &program->symbols);
    for (size_t i = 0; i < edges->entries.count; i++) {
        pgo_count_entry edge = edges->entries.items[i];
        bolt_name *from = name_at(&self, edge.a), *to = name_at(&self, edge.b);
        if (!from && !to)
            continue;
        put_place(&self, from, edge.a);
        put_place(&self, to, edge.b);
        pgo_putf(out, "0 %" PRIu64 "\n", pgo_min(edge.count, INT64_MAX)); /* BOLT's are signed */
    }
    free(self.names);
    return self.written;
}
