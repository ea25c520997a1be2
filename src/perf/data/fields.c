#include "perf/data/fields.h"

#include "perf/data/scale.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

/* PERF_FORMAT_LOST, which older headers lack. */
enum { FORMAT_LOST = 1 << 4 };

static size_t count_of(uint64_t fields, uint64_t among)
{
    size_t count = 0;
    for (fields &= among; fields; fields &= fields - 1)
        count++;
    return count;
}

/* The event whose id is at `at` in the record. perf's own records have none, and go by the first.
 */
static const pgo_perf_attr *attr_by_id(const pgo_perf_layout *layout, const pgo_cursor *body,
                                       size_t at)
{
    const uint64_t *place = NULL;
    if (layout->attrs.count > 1 && at < body->limit && body->limit - at >= 8)
        place = pgo_map_find(&layout->attr_by_id, pgo_load64(body->data + at, body->big_endian));
    return &layout->attrs.items[place ? *place : 0];
}

/* All events of a recording have their ids in the same place. */
static const pgo_perf_attr *attr_of_sample(const pgo_perf_layout *layout, const pgo_cursor *body)
{
    const uint64_t before_id =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    uint64_t fields = layout->attrs.items[0].fields;
    size_t id_at = SIZE_MAX;
    if (fields & PERF_SAMPLE_IDENTIFIER)
        id_at = body->at;
    else if (fields & PERF_SAMPLE_ID)
        id_at = body->at + 8 * count_of(fields, before_id);
    return attr_by_id(layout, body, id_at);
}

static void skip_counters(uint64_t format, pgo_cursor *body)
{
    uint64_t counters = format & PERF_FORMAT_GROUP ? pgo_read_u64(body, "number of counters") : 1;
    pgo_take(body,
             count_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING), 8,
             "counter times");
    pgo_take(body, counters, 8 * (1 + count_of(format, PERF_FORMAT_ID | FORMAT_LOST)), "counters");
}

static void read_branches(const pgo_perf_attr *attr, pgo_cursor *body, pgo_perf_sample *sample)
{
    if (attr->fields & PERF_SAMPLE_RAW)
        pgo_take(body, pgo_read_u32(body, "size of raw data"), 1, "raw data");
    sample->branch_count = pgo_read_u64(body, "number of branches");
    if (attr->branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
        pgo_read_u64(body, "branch index");
    sample->branches =
        pgo_take(body, sample->branch_count, sizeof(struct perf_branch_entry), "branches");
}

bool pgo_perf_read_sample(const pgo_perf_layout *layout, pgo_cursor *body, pgo_perf_sample *sample)
{
    if (layout->attrs.count == 0)
        return pgo_fail(body->err, PGO_MALFORMED,
                        "byte %" PRIu64 ": a sample comes before any event; record again",
                        body->origin);
    const pgo_perf_attr *attr = attr_of_sample(layout, body);
    uint64_t fields = attr->fields;
    *sample = (pgo_perf_sample){.pid = PGO_ANY_PID};
    if (fields & PERF_SAMPLE_IDENTIFIER)
        pgo_read_u64(body, "event id");
    if (fields & PERF_SAMPLE_IP)
        sample->ip = pgo_read_u64(body, "address");
    if (fields & PERF_SAMPLE_TID) {
        sample->pid = (int32_t)pgo_read_u32(body, "pid");
        pgo_read_u32(body, "thread id");
    }
    if (fields & PERF_SAMPLE_TIME)
        sample->time = pgo_read_u64(body, "time");
    pgo_take(body,
             count_of(fields,
                      PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU),
             8, "sample");
    uint64_t period = fields & PERF_SAMPLE_PERIOD ? pgo_read_u64(body, "period") : 0;
    if (fields & PERF_SAMPLE_READ)
        skip_counters(attr->read_format, body);
    if (fields & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_count = pgo_read_u64(body, "depth of the call stack");
        sample->chain = pgo_take(body, sample->chain_count, 8, "call stack");
    }
    if (pgo_perf_has_branches(attr))
        read_branches(attr, body, sample);
    if (layout->is_scaled) {
        uint64_t weight = fields & PERF_SAMPLE_WEIGHT ? pgo_read_u64(body, "weight") : 0;
        sample->weight = pgo_perf_scaled_weight((pgo_perf_measures){
            period, weight, sample->branch_count, attr->is_software, sample->time});
    }
    return pgo_ok(body->err);
}

static uint64_t time_in_trailer(const pgo_perf_layout *layout, const pgo_cursor *body)
{
    const uint64_t after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    uint64_t fields = layout->attrs.items[0].fields;
    size_t id_at = SIZE_MAX;
    if (fields & PERF_SAMPLE_IDENTIFIER)
        id_at = body->limit - 8;
    else if (fields & PERF_SAMPLE_ID)
        id_at = body->limit - 8 * (1 + count_of(fields, after_id));
    fields = attr_by_id(layout, body, id_at)->fields;
    size_t back = 8 * (1 + count_of(fields, PERF_SAMPLE_ID | after_id | PERF_SAMPLE_IDENTIFIER));
    /* Some of the records that perf makes up have no trailer. */
    return back <= pgo_cursor_left(body)
               ? pgo_load64(body->data + body->limit - back, body->big_endian)
               : 0;
}

static void read_identity(pgo_perf_record *record, pgo_mmap *map)
{
    enum { ID_SIZE = 20 };
    pgo_cursor *body = &record->body;
    if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        const uint8_t *id = pgo_take(body, 1, 4 + ID_SIZE, "build id");
        if (id)
            map->fingerprint =
                pgo_fingerprint_of_id((pgo_str){(const char *)id + 4, pgo_min(*id, ID_SIZE)});
        return;
    }
    uint32_t major_number = pgo_read_u32(body, "device");
    uint32_t minor_number = pgo_read_u32(body, "device");
    map->device = makedev(major_number, minor_number);
    map->inode = pgo_read_u64(body, "inode");
    pgo_read_u64(body, "inode generation");
}

static void read_mmap(pgo_perf_record *record, pgo_event *event)
{
    pgo_cursor *body = &record->body;
    event->map.start = pgo_read_u64(body, "start of a mapping");
    event->map.size = pgo_read_u64(body, "size of a mapping");
    event->map.offset = pgo_read_u64(body, "offset of a mapping");
    event->is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        read_identity(record, &event->map);
        uint32_t protection = pgo_read_u32(body, "protection");
        event->is_code &= protection == 0 || (protection & PROT_EXEC);
        pgo_read_u32(body, "flags of a mapping");
    }
    event->map.path = pgo_read_string(body, "path of a mapping");
}

bool pgo_perf_read_event(const pgo_perf_layout *layout, pgo_perf_record *record, pgo_event *event)
{
    pgo_cursor *body = &record->body;
    bool is_mmap = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    /* perf makes up a fork for each process that was running, marked as not sharing anything. */
    bool is_fork = record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
    bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
    if (!is_mmap && !is_fork && !is_exec)
        return false;
    *event = (pgo_event){.kind = is_mmap   ? PGO_EVENT_MMAP
                                 : is_fork ? PGO_EVENT_FORK
                                           : PGO_EVENT_EXEC,
                         .pid = (int32_t)pgo_read_u32(body, "pid")};
    event->parent = (int32_t)pgo_read_u32(body, "pid");
    if (is_mmap)
        read_mmap(record, event);
    if (layout->is_timed)
        event->time = time_in_trailer(layout, body);
    return pgo_ok(body->err);
}
