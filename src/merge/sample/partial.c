#include "merge/sample/partial.h"

#include "sample/arrays.h"

/* A name is spelt out where it first occurs, and numbered from FIRST_KNOWN after that. */
enum { NEW_TEXT, NEW_HASH, FIRST_KNOWN };
enum { HAS_EXTRAS = 1, OVERFLOWED = 2, HAS_RIVAL = 4 };

typedef struct packer {
    pgo_buffer *out;
    uint32_t *numbers; /* by id; 0 until the name has occurred */
    uint32_t next_number;
} packer;

typedef struct unpacker {
    pgo_cursor *in;
    pgo_sample_profile *profile;
    size_t input_count;
    PGO_VEC(const pgo_sample_name *) names;
} unpacker;

static void pack_name(packer *p, const pgo_sample_name *name)
{
    if (p->numbers[name->id]) {
        pgo_put_uleb(p->out, p->numbers[name->id]);
        return;
    }
    p->numbers[name->id] = p->next_number++;
    pgo_put_uleb(p->out, name->is_hash ? NEW_HASH : NEW_TEXT);
    if (name->is_hash)
        pgo_put_uleb(p->out, name->hash);
    else
        pgo_pack_text(p->out, pgo_sample_name_str(name));
}

static const pgo_sample_name *unpack_name(unpacker *u)
{
    pgo_failure *err = u->in->err;
    uint64_t number = pgo_unpack_below(u->in, FIRST_KNOWN + u->names.count);
    if (number >= FIRST_KNOWN && u->names.items)
        return u->names.items[number - FIRST_KNOWN];
    const pgo_sample_name *name =
        number == NEW_HASH
            ? pgo_sample_intern_hash(u->profile->names, pgo_unpack_number(u->in), err)
            : pgo_sample_intern(u->profile->names, pgo_unpack_text(u->in), err);
    return name && PGO_PUSH(&u->names, err, name) ? name : NULL;
}

static void pack_location(packer *p, pgo_location at)
{
    pgo_put_uleb(p->out, pgo_location_line(at));
    pgo_put_uleb(p->out, pgo_location_discriminator(at));
}

static pgo_location unpack_location(unpacker *u)
{
    uint32_t line = (uint32_t)pgo_unpack_number(u->in);
    return pgo_location_of(line, (uint32_t)pgo_unpack_number(u->in));
}

/* Gives an empty array the length that the message states. */
#define UNPACK_LENGTH(u, array)                                                                    \
    ((array)->capacity = (uint32_t)pgo_unpack_count((u)->in),                                      \
     (array)->items = pgo_arena_alloc(&(u)->profile->arena, (array)->capacity,                     \
                                      sizeof *(array)->items, (u)->in->err),                       \
     (array)->count = (array)->items ? (array)->capacity : 0)

static void pack_targets(packer *p, const pgo_sample_targets *targets)
{
    pgo_put_uleb(p->out, targets->count);
    for (uint32_t i = 0; i < targets->count; i++) {
        pack_location(p, targets->items[i].at);
        pack_name(p, targets->items[i].name);
        pgo_put_uleb(p->out, targets->items[i].count);
    }
}

static void unpack_targets(unpacker *u, pgo_sample_targets *targets)
{
    UNPACK_LENGTH(u, targets);
    for (uint32_t i = 0; i < targets->count && pgo_ok(u->in->err); i++) {
        targets->items[i].at = unpack_location(u);
        targets->items[i].name = unpack_name(u);
        targets->items[i].count = pgo_unpack_number(u->in);
    }
}

static void pack_counts(packer *p, const pgo_sample_node *node)
{
    const uint64_t numbers[] = {node->total,      node->head,   node->checksum,
                                node->attributes, node->origin, node->lines.count};
    for (size_t i = 0; i < PGO_COUNT(numbers); i++)
        pgo_put_uleb(p->out, numbers[i]);
    for (uint32_t i = 0; i < node->lines.count; i++) {
        pack_location(p, node->lines.items[i].at);
        pgo_put_uleb(p->out, node->lines.items[i].count);
    }
    pack_targets(p, &node->targets);
}

static void unpack_counts(unpacker *u, pgo_sample_node *node)
{
    node->total = pgo_unpack_number(u->in);
    node->head = pgo_unpack_number(u->in);
    node->checksum = pgo_unpack_number(u->in);
    node->attributes = (uint32_t)pgo_unpack_number(u->in);
    node->origin = (uint32_t)pgo_unpack_below(u->in, u->input_count);
    UNPACK_LENGTH(u, &node->lines);
    for (uint32_t i = 0; i < node->lines.count; i++) {
        node->lines.items[i].at = unpack_location(u);
        node->lines.items[i].count = pgo_unpack_number(u->in);
    }
    unpack_targets(u, &node->targets);
}

/* The node and its rivals, without their site and name. */
static void pack_node(packer *p, const pgo_sample_node *node)
{
    for (; node; node = pgo_sample_rival(node)) {
        pack_counts(p, node);
        pgo_put_uleb(p->out, node->callees.count);
        for (uint32_t i = 0; i < node->callees.count; i++) {
            pack_location(p, node->callees.items[i]->site);
            pack_name(p, node->callees.items[i]->name);
            pack_node(p, node->callees.items[i]);
        }
        const pgo_sample_extras *extras = node->extras;
        pgo_put_uleb(p->out, !extras ? 0
                                     : HAS_EXTRAS | (extras->overflowed ? OVERFLOWED : 0) |
                                           (extras->rival ? HAS_RIVAL : 0));
        if (extras)
            pack_targets(p, &extras->vtables);
    }
}

static pgo_sample_node *new_node(unpacker *u, pgo_location site, const pgo_sample_name *name)
{
    pgo_sample_node *node = PGO_ARENA_NEW(&u->profile->arena, pgo_sample_node, 1, u->in->err);
    if (node) {
        node->site = site;
        node->name = name;
    }
    return node;
}

static void unpack_node(unpacker *u, pgo_sample_node *node)
{
    pgo_failure *err = u->in->err;
    for (; node && pgo_ok(err); node = pgo_sample_rival(node)) {
        unpack_counts(u, node);
        UNPACK_LENGTH(u, &node->callees);
        for (uint32_t i = 0; i < node->callees.count && pgo_ok(err); i++) {
            pgo_location site = unpack_location(u);
            unpack_node(u, node->callees.items[i] = new_node(u, site, unpack_name(u)));
        }
        uint64_t marks = pgo_unpack_number(u->in);
        if (marks && pgo_sample_add_extras(&u->profile->arena, node, err)) {
            unpack_targets(u, &node->extras->vtables);
            node->extras->overflowed = marks & OVERFLOWED;
            node->extras->rival = marks & HAS_RIVAL ? new_node(u, node->site, node->name) : NULL;
        }
    }
}

static void pack_context(packer *p, const pgo_sample_context *context)
{
    pack_location(p, context->node.site);
    pack_name(p, context->node.name);
    pgo_put_uleb(p->out, context->has_samples);
    if (context->has_samples)
        pack_node(p, &context->node);
    pgo_put_uleb(p->out, context->children.count);
    for (uint32_t i = 0; i < context->children.count; i++)
        pack_context(p, pgo_sample_child(context, i));
}

static void unpack_contexts(unpacker *u, pgo_sample_context *caller)
{
    pgo_failure *err = u->in->err;
    for (size_t left = pgo_unpack_count(u->in); left && pgo_ok(err); left--) {
        pgo_location site = unpack_location(u);
        pgo_sample_context *context =
            pgo_sample_add_context(u->profile, caller, site, unpack_name(u), err);
        if (pgo_unpack_number(u->in))
            unpack_node(u, pgo_sample_use(context));
        unpack_contexts(u, context);
    }
}

void pgo_sample_pack(const pgo_sample_profile *profile, pgo_buffer *out)
{
    packer p = {out, PGO_NEW(uint32_t, pgo_sample_name_count(profile->names), out->err),
                FIRST_KNOWN};
    if (!p.numbers)
        return;
    pgo_put_bytes(out, &profile->traits, sizeof profile->traits);
    pgo_put_uleb(out, profile->roots.count);
    for (size_t i = 0; i < profile->roots.count; i++)
        pack_context(&p, profile->roots.items[i]);
    pgo_put_uleb(out, profile->symbols.count);
    for (size_t i = 0; i < profile->symbols.count; i++)
        pack_name(&p, profile->symbols.items[i]);
    pgo_provenance_encode(&profile->provenance, out);
    free(p.numbers);
}

bool pgo_sample_unpack(pgo_sample_profile *profile, size_t input_count, pgo_cursor *in)
{
    unpacker u = {in, profile, input_count};
    pgo_unpack_bytes(in, &profile->traits, sizeof profile->traits);
    unpack_contexts(&u, NULL);
    for (size_t left = pgo_unpack_count(in); left && pgo_ok(in->err); left--)
        (void)PGO_PUSH(&profile->symbols, in->err, unpack_name(&u));
    pgo_provenance_decode(&profile->provenance, in);
    free(u.names.items);
    return pgo_ok(in->err);
}

static bool pack_one_text(void *out, const pgo_sample_name *name, pgo_failure *err)
{
    pgo_pack_text(out, pgo_sample_name_str(name));
    return pgo_ok(err);
}

static void pack_texts(void *names, pgo_buffer *out)
{
    pgo_sample_names_each_text(names, pack_one_text, out, out->err);
}

static void learn_texts(void *names, pgo_cursor *in)
{
    while (pgo_cursor_more(in))
        pgo_sample_intern(names, pgo_unpack_text(in), in->err);
}

bool pgo_sample_unite_texts(pgo_rank_group *ranks, pgo_sample_names *names, pgo_failure *err)
{
    return pgo_ranks_unite(ranks, "sampled names", pack_texts, learn_texts, names, err);
}
