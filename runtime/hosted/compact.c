#include "compact.h"

#include "../merge/targets.h"
#include "name.h"
#include "os.h"

/* Little-endian. The checksum covers what follows it. */
typedef struct __attribute__((packed, may_alias)) {
    uint64_t magic;
    uint32_t version, checksum;
    uint64_t layout, payload;
} entry_header;

enum { FORMAT_VERSION = 1, HEADER_SIZE = sizeof(entry_header), LONGEST_NUMBER = 10 };

/* Too large for a signal handler's stack. */
PGO_RT_LARGE uint32_t pgo_rt_crc_table[256];

static uint32_t crc32(const uint8_t *bytes, size_t size)
{
    uint32_t *table = pgo_rt_crc_table, crc = 0xedb88320;
    /* The table is linear, so eight entries give all the rest. */
    for (unsigned bit = 128; bit; bit >>= 1, crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0))
        for (unsigned higher = 0; higher < 256; higher += 2 * bit)
            table[higher + bit] = table[higher] ^ crc;
    for (crc = UINT32_MAX; size--;)
        crc = table[(crc ^ *bytes++) & 255] ^ crc >> 8;
    return ~crc;
}

/* `checked` is how many bytes of the payload follow the header in memory and count for it. */
static void fill_header(uint8_t *entry, uint64_t magic, uint64_t layout, size_t payload,
                        size_t checked)
{
    const size_t from = offsetof(entry_header, layout);
    entry_header *header = (entry_header *)entry;
    *header = (entry_header){magic, htole32(FORMAT_VERSION), 0, htole64(layout), htole64(payload)};
    header->checksum = htole32(crc32(entry + from, HEADER_SIZE - from + checked));
}

static void begin_entry(pgo_rt_draft *draft)
{
    if (pgo_rt_reserve(draft, HEADER_SIZE))
        pgo_rt_commit(draft, HEADER_SIZE);
}

static int end_entry(pgo_rt_draft *draft, uint64_t magic, uint64_t layout)
{
    size_t payload = draft->sink.size - HEADER_SIZE;
    if (!draft->sink.status)
        fill_header(draft->scratch, magic, layout, payload, payload);
    return draft->sink.status;
}

/* A layout appears whole, so one that is there is taken on trust. Readers check it. */
static int ensure_layout(pgo_rt_draft *draft, int directory, const pgo_rt_module *m, uint64_t id)
{
    char name[32];
    pgo_rt_text text = pgo_rt_open_text(name, sizeof name);
    pgo_rt_add_hex(&text, id, 16);
    pgo_rt_add_string(&text, ".proflayout");
    pgo_rt_file file;
    pgo_rt_init_file(&file, directory, name);
    if (!pgo_rt_look_up(&file, &file.status, 0) && file.status.st_size)
        return 0;
    begin_entry(draft);
    pgo_rt_put_profile(&draft->sink, m, 0, PGO_RT_NO_VALUES);
    int error = end_entry(draft, PGO_RT_LAYOUT_MAGIC, id);
    if (!error)
        error = pgo_rt_lock(&file);
    if (!error && !file.status.st_size)
        error = pgo_rt_publish(&file, draft);
    pgo_rt_unlock(&file);
    return error ? error : PGO_RT_RETRY;
}

static uint8_t *encode(uint8_t *out, uint64_t number)
{
    for (; number > 127; number >>= 7)
        *out++ = (uint8_t)(number | 128);
    *out = (uint8_t)number;
    return out + 1;
}

static void put_pair(pgo_rt_draft *draft, uint64_t first, uint64_t second)
{
    uint8_t *room = pgo_rt_reserve(draft, 2 * LONGEST_NUMBER);
    if (room)
        pgo_rt_commit(draft, (size_t)(encode(encode(room, first), second) - room));
}

static void end_list(pgo_rt_draft *draft)
{
    pgo_rt_put(&draft->sink, "", 1);
}

/* Each cell is read once: other threads may be counting. */
static void put_cells(pgo_rt_draft *draft, const pgo_rt_module *m, unsigned part)
{
    const volatile uint8_t *cell = m->parts[part].at, *end = cell + m->parts[part].size;
    uint8_t initial = part == PGO_RT_COUNTERS ? 0xff : 0;
    bool is_wide = initial && !pgo_rt_has_byte_counters(m);
    for (size_t step = 1; cell < end; cell += is_wide ? 8 : 1, step++) {
        uint64_t content = is_wide ? *(const volatile uint64_t *)cell : *cell ^ initial;
        if (content) {
            put_pair(draft, step, content);
            step = 0;
        }
    }
    end_list(draft);
}

static void put_values(pgo_rt_draft *draft, const pgo_rt_module *m)
{
    pgo_rt_targets targets;
    pgo_rt_open_targets(&targets, m, m->parts[PGO_RT_RECORDS].at, m->parts[PGO_RT_VTABLES].at);
    size_t step = 0;
    for (size_t i = 0; i < m->records; i++) {
        const pgo_rt_function *function = pgo_rt_function_of(m, i);
        for (size_t site = 0, sites = pgo_rt_site_count(m->format, function); site < sites;
             site++) {
            pgo_rt_value *known;
            unsigned count = pgo_rt_site_values(function, site, PGO_RT_FOR_STREAM, &known);
            bool is_size = site - function->site_counts[PGO_RT_CALL_TARGETS] <
                           function->site_counts[PGO_RT_MEMOP_SIZES];
            step++;
            if (!count)
                continue;
            put_pair(draft, step, count);
            for (step = 0; count--; known = known->next)
                put_pair(draft,
                         is_size ? known->value
                                 : pgo_rt_find_target(&targets, (uintptr_t)known->value),
                         pgo_rt_read_count(known));
        }
    }
    end_list(draft);
    pgo_rt_close_targets(&targets);
}

bool pgo_rt_ends_with_whole_entry(const uint8_t *runs, size_t size)
{
    for (size_t at = size & ~(size_t)7; at;) {
        at -= 8;
        const entry_header *header = (const entry_header *)(runs + at);
        if (header->magic == PGO_RT_RUN_MAGIC || header->magic == PGO_RT_GAP_MAGIC)
            return size - at >= HEADER_SIZE && le64toh(header->payload) <= size - at - HEADER_SIZE;
    }
    return false;
}

int pgo_rt_draft_run(pgo_rt_draft *draft, pgo_rt_gap *gap, const pgo_rt_module *m,
                     const pgo_rt_file *file)
{
    uint64_t layout = pgo_rt_signature(m);
    int error = ensure_layout(draft, file->directory, m, layout);
    if (error)
        return error;
    begin_entry(draft);
    put_cells(draft, m, PGO_RT_COUNTERS);
    put_cells(draft, m, PGO_RT_BITMAP);
    put_values(draft, m);
    fill_header(gap->bytes, PGO_RT_GAP_MAGIC, layout, draft->sink.size - HEADER_SIZE, 0);
    gap->size = HEADER_SIZE;
    return end_entry(draft, PGO_RT_RUN_MAGIC, layout);
}
