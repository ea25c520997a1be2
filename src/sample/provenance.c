#include "sample/provenance.h"

enum { VERSION = 1 };
enum { SOURCE, BINARY, BINARY_BY_CHECKSUM, KINDS };

static unsigned kind_of(const pgo_provenance_entry *entry)
{
    if (!entry->is_binary)
        return SOURCE;
    return entry->fingerprint.is_checksum ? BINARY_BY_CHECKSUM : BINARY;
}

static int compare_keys(const pgo_provenance_entry *a, const pgo_provenance_entry *b)
{
    int order = pgo_compare(kind_of(a), kind_of(b));
    if (order == 0)
        order = strcmp(a->name, b->name);
    if (order == 0)
        order = pgo_str_compare(pgo_fingerprint_bytes(&a->fingerprint),
                                pgo_fingerprint_bytes(&b->fingerprint));
    return order;
}

static size_t place_of(const pgo_provenance *provenance, const pgo_provenance_entry *key)
{
    size_t low = 0, high = provenance->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&provenance->items[middle], key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool pgo_provenance_add(pgo_provenance *provenance, pgo_provenance_entry entry, pgo_failure *err)
{
    if (!PGO_RESERVE(provenance, provenance->count + 1, err))
        return false;
    size_t place = place_of(provenance, &entry);
    pgo_provenance_entry *at = &provenance->items[place];
    if (place < provenance->count && compare_keys(at, &entry) == 0) {
        at->samples = pgo_add_saturating(at->samples, entry.samples);
        at->recordings = pgo_add_saturating(at->recordings, entry.recordings);
        at->nanoseconds = pgo_add_saturating(at->nanoseconds, entry.nanoseconds);
        return true;
    }
    if (!(entry.name = pgo_format(err, "%s", entry.name)))
        return false;
    memmove(at + 1, at, (provenance->count++ - place) * sizeof *at);
    *at = entry;
    return true;
}

bool pgo_provenance_merge(pgo_provenance *sum, const pgo_provenance *term, pgo_failure *err)
{
    if (term->count == 0)
        return pgo_provenance_add(sum, (pgo_provenance_entry){.name = PGO_UNKNOWN_SOURCE}, err);
    for (size_t i = 0; i < term->count; i++)
        if (!pgo_provenance_add(sum, term->items[i], err))
            return false;
    return true;
}

void pgo_provenance_free(pgo_provenance *provenance)
{
    for (size_t i = 0; i < provenance->count; i++)
        free((char *)provenance->items[i].name);
    free(provenance->items);
    *provenance = (pgo_provenance){0};
}

bool pgo_provenance_has_source(const pgo_provenance *provenance, const char *name)
{
    for (size_t i = 0; i < provenance->count && !provenance->items[i].is_binary; i++)
        if (strcmp(provenance->items[i].name, name) == 0)
            return true;
    return false;
}

bool pgo_provenance_is_known(const pgo_provenance *provenance)
{
    return provenance->count > (size_t)pgo_provenance_has_source(provenance, PGO_UNKNOWN_SOURCE);
}

bool pgo_provenance_is_complete(const pgo_provenance *provenance)
{
    return provenance->count && !pgo_provenance_has_source(provenance, PGO_UNKNOWN_SOURCE);
}

uint64_t pgo_provenance_samples(const pgo_provenance *provenance)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < provenance->count; i++)
        if (provenance->items[i].is_binary)
            samples = pgo_add_saturating(samples, provenance->items[i].samples);
    return samples;
}

bool pgo_provenance_check_binary(const pgo_provenance *provenance, const pgo_binary *binary,
                                 pgo_failure *err)
{
    if (!pgo_provenance_is_complete(provenance))
        return true;
    /* A build that was recorded by its checksum had no id, so it is not one that has. */
    pgo_fingerprint own = pgo_fingerprint_of(binary);
    const pgo_provenance_entry *hottest = NULL;
    for (size_t i = 0; i < provenance->count; i++) {
        const pgo_provenance_entry *entry = &provenance->items[i];
        if (!entry->is_binary)
            continue;
        if (entry->fingerprint.size == 0 ||
            pgo_fingerprint_compare(&own, &entry->fingerprint) == PGO_BUILD_SAME)
            return true;
        if (!hottest || entry->samples > hottest->samples)
            hottest = entry;
    }
    if (!hottest || own.size == 0)
        return true;
    return pgo_fail_in(err, binary->path, PGO_INCOMPATIBLE,
                       "is not the build that ran: it has %s, and the profile is of %s with %s; "
                       "name the binary that was profiled",
                       pgo_describe_fingerprint(&own).text, hottest->name,
                       pgo_describe_fingerprint(&hottest->fingerprint).text);
}

void pgo_provenance_encode(const pgo_provenance *provenance, pgo_buffer *out)
{
    pgo_put_uleb(out, VERSION);
    pgo_put_uleb(out, provenance->count);
    for (size_t i = 0; i < provenance->count; i++) {
        const pgo_provenance_entry *entry = &provenance->items[i];
        pgo_put_uleb(out, kind_of(entry));
        pgo_put_bytes(out, entry->name, strlen(entry->name) + 1);
        pgo_put_uleb(out, entry->fingerprint.size);
        pgo_put_str(out, pgo_fingerprint_bytes(&entry->fingerprint));
        pgo_put_uleb(out, entry->samples);
        pgo_put_uleb(out, entry->recordings);
        pgo_put_uleb(out, entry->nanoseconds);
    }
}

static bool decode_entry(pgo_provenance *provenance, pgo_cursor *in)
{
    uint64_t start = pgo_cursor_offset(in), kind = pgo_read_uleb(in, "kind of origin");
    pgo_provenance_entry entry = {kind != SOURCE, pgo_read_string(in, "name of an origin").data};
    uint64_t size = pgo_read_uleb(in, "size of a build id");
    const char *id = (const char *)pgo_take(in, size, 1, "build id");
    entry.samples = pgo_read_uleb(in, "samples");
    entry.recordings = pgo_read_uleb(in, "recordings");
    entry.nanoseconds = pgo_read_uleb(in, "nanoseconds");
    if (!pgo_ok(in->err))
        return false;
    entry.fingerprint = pgo_fingerprint_of_id((pgo_str){id, size});
    entry.fingerprint.is_checksum = kind == BINARY_BY_CHECKSUM;
    if (kind >= KINDS || place_of(provenance, &entry) != provenance->count)
        return pgo_fail(in->err, PGO_MALFORMED,
                        "byte 0x%" PRIx64 ": an origin is of no known kind, or out of order",
                        start);
    return pgo_provenance_add(provenance, entry, in->err);
}

bool pgo_provenance_decode(pgo_provenance *provenance, pgo_cursor *in)
{
    if (pgo_read_uleb(in, "version of the provenance") != VERSION) {
        pgo_take(in, pgo_cursor_left(in), 1, "provenance");
        return pgo_ok(in->err);
    }
    for (uint64_t left = pgo_read_uleb(in, "number of origins"); left; left--)
        if (!decode_entry(provenance, in))
            return false;
    return pgo_ok(in->err);
}
