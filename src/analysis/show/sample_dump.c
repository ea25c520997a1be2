#include "analysis/show/sample_dump.h"

#include "base/hash.h"
#include "base/parts.h"
#include "sample/binary/layout.h"
#include "sample/list.h"

enum { FUNCTIONS_IN_PART = 64 };

typedef struct printer {
    pgo_sample_contexts list;
    bool demangle;
    pgo_buffer *out;
    pgo_sample_target_list room;
} printer;

static void put_indented(const printer *p, size_t indent, const char *text)
{
    pgo_put_repeated(p->out, ' ', indent);
    pgo_put(p->out, text);
}

static void put_located(const printer *p, size_t indent, pgo_location at, const char *text)
{
    pgo_put_repeated(p->out, ' ', indent);
    pgo_put_location(p->out, at);
    pgo_put(p->out, text);
}

static void put_number(const printer *p, uint64_t number, const char *text)
{
    pgo_put_decimal(p->out, number);
    pgo_put(p->out, text);
}

static void put_targets(const printer *p, pgo_sample_targets targets)
{
    for (uint32_t i = 0; i < targets.count; i++) {
        pgo_put_char(p->out, ' ');
        pgo_put_sample_name(p->out, targets.items[i].name, p->demangle);
        pgo_put_char(p->out, ':');
        pgo_put_decimal(p->out, targets.items[i].count);
    }
}

static void put_vtables(const printer *p, const pgo_sample_node *node, size_t indent,
                        pgo_location at)
{
    pgo_sample_targets here = pgo_sample_targets_at(pgo_sample_vtables(node), at);
    if (!here.count)
        return;
    put_located(p, indent, at, ": vtables:");
    put_targets(p, here);
    pgo_put(p->out, " \n");
}

static void put_lines(printer *p, const pgo_sample_node *node, size_t indent)
{
    if (!node->lines.count) {
        put_indented(p, indent, "No samples collected in the function's body\n");
        return;
    }
    put_indented(p, indent, "Samples collected in the function's body {\n");
    for (uint32_t i = 0, next = 0; i < node->lines.count; i++) {
        pgo_sample_line line = node->lines.items[i];
        pgo_sample_targets calls =
            pgo_sample_next_targets(node, line.at, &next, &p->room, p->out->err);
        put_located(p, indent + 2, line.at, ": ");
        put_number(p, line.count, calls.count ? ", calls:" : "");
        put_targets(p, calls);
        pgo_put_char(p->out, '\n');
        put_vtables(p, node, indent + 2, line.at);
    }
    put_indented(p, indent, "}\n");
}

static void put_node(printer *p, const pgo_sample_node *node, size_t indent)
{
    if (node->checksum) {
        pgo_put(p->out, "CFG checksum ");
        put_number(p, node->checksum, "\n");
    }
    put_number(p, node->total, ", ");
    put_number(p, node->head, ", ");
    put_number(p, node->lines.count, " sampled lines\n");
    put_lines(p, node, indent);
    if (!node->callees.count) {
        put_indented(p, indent, "No inlined callsites in this function\n");
        return;
    }
    put_indented(p, indent, "Samples collected in inlined callsites {\n");
    for (uint32_t i = 0; i < node->callees.count; i++) {
        const pgo_sample_node *callee = node->callees.items[i];
        put_located(p, indent + 2, callee->site, ": inlined callee: ");
        pgo_put_sample_name(p->out, callee->name, p->demangle);
        pgo_put(p->out, ": ");
        put_node(p, callee, indent + 4);
        if (i + 1 == node->callees.count || node->callees.items[i + 1]->site != callee->site)
            put_vtables(p, node, indent + 2, callee->site);
    }
    put_indented(p, indent, "}\n");
}

/* `context` may be NULL. */
static void put_function(printer *p, const pgo_sample_context *context)
{
    pgo_put(p->out, "Function: ");
    if (context)
        pgo_put_context(p->out, context, p->demangle);
    pgo_put(p->out, ": ");
    put_node(p, context ? &context->node : &(pgo_sample_node){0}, 0);
}

static void put_part(void *context, size_t part, pgo_buffer *out)
{
    printer p = *(const printer *)context;
    p.out = out;
    size_t end = pgo_min((part + 1) * FUNCTIONS_IN_PART, p.list.count);
    for (size_t i = part * FUNCTIONS_IN_PART; i < end; i++)
        put_function(&p, p.list.items[i]);
    free(p.room.items);
}

bool pgo_sample_dump(const pgo_sample_profile *profile, bool demangle, pgo_buffer *out)
{
    printer p = {.demangle = demangle};
    bool ok = pgo_sample_list_hottest(profile, &p.list, out->err) &&
              pgo_put_parts(out, 0, (p.list.count + FUNCTIONS_IN_PART - 1) / FUNCTIONS_IN_PART,
                            put_part, &p);
    free(p.list.items);
    return ok;
}

void pgo_sample_dump_function(const pgo_sample_profile *profile, pgo_str name, bool demangle,
                              pgo_buffer *out)
{
    printer p = {.demangle = demangle, .out = out};
    const pgo_sample_context *found = NULL;
    uint64_t md5 = pgo_md5(name);
    for (size_t i = 0; i < profile->roots.count; i++) {
        const pgo_sample_context *root = profile->roots.items[i];
        const pgo_sample_name *own = root->node.name;
        if (root->has_samples &&
            (own->is_hash ? own->hash == md5 : pgo_str_equal(pgo_sample_name_str(own), name)))
            found = root;
    }
    put_function(&p, found);
    free(p.room.items);
}

void pgo_sample_dump_symbols(const pgo_sample_profile *profile, bool demangle, pgo_buffer *out)
{
    pgo_put(out, "======== Dump profile symbol list ========\n");
    for (size_t i = 0; i < profile->symbols.count; i++) {
        pgo_put_sample_name(out, profile->symbols.items[i], demangle);
        pgo_put_char(out, '\n');
    }
}

void pgo_sample_dump_totals(const pgo_sample_summary *summary, pgo_buffer *out)
{
    pgo_putf(out,
             "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
             "\nMaximum internal block count: 0\nTotal number of blocks: %" PRIu64
             "\nTotal count: %" PRIu64 "\n",
             summary->functions, summary->max_head, summary->counts, summary->total);
}

static const char *section_name(uint64_t type)
{
    static const char *const names[] = {
        [0] = "InvalidSection",
        [PGO_SECTION_SUMMARY] = "ProfileSummarySection",
        [PGO_SECTION_NAMES] = "NameTableSection",
        [PGO_SECTION_SYMBOLS] = "ProfileSymbolListSection",
        [PGO_SECTION_OFFSETS] = "FuncOffsetTableSection",
        [PGO_SECTION_METADATA] = "FunctionMetadata",
        [PGO_SECTION_CONTEXTS] = "CSNameTableSection",
        [PGO_SECTION_FUNCTIONS] = "LBRProfileSection",
    };
    return type < PGO_COUNT(names) && names[type] ? names[type] : "UnknownSection";
}

static void put_flags(const pgo_sample_section *section, pgo_buffer *out)
{
    static const struct {
        uint64_t type; /* 0: any */
        uint64_t flag, unless;
        const char *word;
    } words[] = {
        {0, PGO_SECTION_COMPRESSED, 0, "compressed"},
        {0, PGO_SECTION_FLAT, 0, "flat"},
        {PGO_SECTION_NAMES, PGO_NAMES_FIXED_LENGTH, 0, "fixlenmd5"},
        {PGO_SECTION_NAMES, PGO_NAMES_MD5, PGO_NAMES_FIXED_LENGTH, "md5"},
        {PGO_SECTION_NAMES, PGO_NAMES_UNIQUE_SUFFIX, 0, "uniq"},
        {PGO_SECTION_SUMMARY, PGO_SUMMARY_PARTIAL, 0, "partial"},
        {PGO_SECTION_SUMMARY, PGO_SUMMARY_CONTEXTS, 0, "context"},
        {PGO_SECTION_SUMMARY, PGO_SUMMARY_PREINLINED, 0, "preInlined"},
        {PGO_SECTION_SUMMARY, PGO_SUMMARY_FLOW_SENSITIVE, 0, "fs-discriminator"},
        {PGO_SECTION_OFFSETS, PGO_OFFSETS_ORDERED, 0, "ordered"},
        {PGO_SECTION_METADATA, PGO_METADATA_PROBES, 0, "probe"},
        {PGO_SECTION_METADATA, PGO_METADATA_ATTRIBUTES, 0, "attr"},
    };
    const char *separator = "";
    for (size_t i = 0; i < PGO_COUNT(words); i++) {
        if ((!words[i].type || words[i].type == section->type) && section->flags & words[i].flag &&
            !(section->flags & words[i].unless)) {
            pgo_putf(out, "%s%s", separator, words[i].word);
            separator = ",";
        }
    }
}

void pgo_sample_dump_sections(const pgo_sample_file *file, pgo_buffer *out)
{
    uint64_t sum = 0, end = 0;
    for (size_t i = 0; i < file->sections.count; i++) {
        const pgo_sample_section *section = &file->sections.items[i];
        pgo_putf(out, "%s - Offset: %" PRIu64 ", Size: %" PRIu64 ", Flags: {",
                 section_name(section->type), section->offset, section->size);
        put_flags(section, out);
        pgo_put(out, "}\n");
        sum += section->size;
        end = pgo_max(end, section->offset + section->size);
    }
    pgo_putf(out,
             "Header Size: %" PRIu64 "\nTotal Sections Size: %" PRIu64 "\nFile Size: %" PRIu64 "\n",
             file->sections.count ? file->sections.items[0].offset : 0, sum, end);
}
