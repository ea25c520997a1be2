#include "perf/data/records.h"

#include <zstd_errors.h>

enum { HEADER_SIZE = sizeof(struct perf_event_header), PLAIN_SIZE = 256 << 10 };

/* The size of the record at `start`, whose header is there; 0 on failure. */
static size_t size_at(const pgo_perf_records *records, const uint8_t *start, pgo_failure *err)
{
    size_t size = pgo_load16(start + 6, records->layout->is_big_endian);
    if (size >= HEADER_SIZE)
        return size;
    pgo_failure_set(err, PGO_MALFORMED,
                    "byte %" PRIu64
                    ": a record claims %zu bytes, less than its header; the file is "
                    "damaged, so copy or record it again",
                    records->stream->offset, size);
    return 0;
}

static void describe(const pgo_perf_records *records, const uint8_t *start, size_t size,
                     pgo_perf_record *record, pgo_failure *err)
{
    bool big = records->layout->is_big_endian;
    *record = (pgo_perf_record){pgo_load32(start, big),
                                pgo_load16(start + 4, big),
                                {start, HEADER_SIZE, size, records->stream->offset, big, err}};
}

static bool unpack_more(pgo_perf_records *records, pgo_failure *err)
{
    size_t left = records->plain_end - records->plain_at;
    memmove(records->plain, records->plain + records->plain_at, left);
    ZSTD_outBuffer out = {records->plain, PLAIN_SIZE, left};
    size_t result = ZSTD_decompressStream(records->zstd, &out, &records->packed);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return pgo_fail(err, PGO_NO_MEMORY, "out of memory");
    if (ZSTD_isError(result))
        return pgo_fail(err, PGO_MALFORMED,
                        "byte %" PRIu64 ": damaged compressed record (%s); copy or record it again",
                        records->stream->offset, ZSTD_getErrorName(result));
    records->plain_at = 0;
    records->plain_end = out.pos;
    records->has_more_plain = records->packed.pos < records->packed.size || out.pos == out.size;
    return true;
}

static bool next_unpacked(pgo_perf_records *records, pgo_perf_record *record, pgo_failure *err)
{
    do {
        size_t left = records->plain_end - records->plain_at;
        if (left < HEADER_SIZE)
            continue;
        const uint8_t *start = records->plain + records->plain_at;
        size_t size = size_at(records, start, err);
        if (size <= left) {
            describe(records, start, size, record, err);
            records->plain_at += size;
            return size != 0;
        }
    } while (records->has_more_plain && unpack_more(records, err));
    return false;
}

static bool start_unpacking(pgo_perf_records *records, pgo_perf_record *record, pgo_failure *err)
{
    if (!records->zstd) {
        records->plain = PGO_NEW(uint8_t, PLAIN_SIZE, err);
        if (!records->plain || !(records->zstd = ZSTD_createDStream()))
            return pgo_fail(err, PGO_NO_MEMORY, "out of memory");
    }
    uint64_t size = record->type == PGO_PERF_RECORD_COMPRESSED2
                        ? pgo_read_u64(&record->body, "size of compressed data")
                        : pgo_cursor_left(&record->body);
    records->packed = (ZSTD_inBuffer){pgo_take(&record->body, size, 1, "compressed data"), size, 0};
    return records->has_more_plain = pgo_ok(err);
}

/* Where the recorder was stopped, a part of a record is simply the end. */
static bool fail_as_cut(const pgo_perf_records *records, pgo_failure *err)
{
    if (records->layout->is_unfinished)
        return false;
    return pgo_fail(err, PGO_TRUNCATED,
                    "truncated: the record at byte %" PRIu64 " is cut short; let the recorder "
                    "finish, or copy the file again",
                    records->stream->offset);
}

static bool next_stored(pgo_perf_records *records, pgo_perf_record *record, pgo_failure *err)
{
    pgo_stream *stream = records->stream;
    uint64_t end = records->layout->data_end;
    if (!pgo_stream_skip(stream, records->used, err))
        return fail_as_cut(records, err);
    records->used = 0;
    pgo_str bytes = pgo_stream_peek(stream, stream->offset < end ? HEADER_SIZE : 0, err);
    if (bytes.size == 0 && (stream->offset >= end || end == UINT64_MAX))
        return records->plain_at < records->plain_end && fail_as_cut(records, err);
    size_t size =
        bytes.size < HEADER_SIZE ? HEADER_SIZE : size_at(records, (const uint8_t *)bytes.data, err);
    bytes = pgo_stream_peek(stream, size, err);
    if (!pgo_ok(err) || bytes.size < size || size > end - stream->offset)
        return fail_as_cut(records, err);
    describe(records, (const uint8_t *)bytes.data, size, record, err);
    uint64_t tail = 0;
    if (record->type == PGO_PERF_RECORD_AUXTRACE)
        tail = pgo_read_u64(&record->body, "size");
    else if (record->type == PGO_PERF_RECORD_TRACING_DATA)
        tail = pgo_read_u32(&record->body, "size");
    records->used = pgo_add_saturating(size, tail);
    return pgo_ok(err);
}

bool pgo_perf_next(pgo_perf_records *records, pgo_perf_record *record, pgo_failure *err)
{
    while (!next_unpacked(records, record, err)) {
        if (!pgo_ok(err) || !next_stored(records, record, err))
            return false;
        if (record->type != PGO_PERF_RECORD_COMPRESSED &&
            record->type != PGO_PERF_RECORD_COMPRESSED2)
            return true;
        if (!start_unpacking(records, record, err))
            return false;
    }
    return true;
}

void pgo_perf_records_free(pgo_perf_records *records)
{
    ZSTD_freeDStream(records->zstd);
    free(records->plain);
}
