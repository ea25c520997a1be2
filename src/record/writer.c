#include "record/writer.h"

#include "binary/binary.h"
#include "perf/data/scale.h"
#include "record/checksums.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool pgo_perf_writer_open(pgo_perf_writer *writer, const char *path, pgo_failure *err)
{
    /* The first covers a new file from its start, and the second one that replaces another. */
    mode_t old_mask = umask(S_IRWXG | S_IRWXO);
    bool is_open = pgo_output_open(&writer->output, path, err);
    umask(old_mask);
    if (is_open && writer->output.temporary)
        fchmod(writer->output.fd, S_IRUSR | S_IWUSR); /* not every file system has modes */
    return is_open;
}

void pgo_perf_write_event(pgo_perf_writer *writer, const struct perf_event_attr *attr)
{
    /* A perf that is older than our headers refuses an event that is longer than it knows. */
    struct perf_event_attr cut = *attr;
    cut.size = PERF_ATTR_SIZE_VER5;
    cut.config2 = PGO_PERF_SCALE_MARK;
    pgo_buffer *out = &writer->output.buffer;
    pgo_perf_section no_ids = {0};
    uint64_t entry_size = cut.size + sizeof no_ids;
    pgo_perf_file_header header = {PGO_PERF_MAGIC, sizeof header, entry_size,
                                   .attrs = {sizeof header, entry_size},
                                   .data = {sizeof header + entry_size}};
    if (writer->output.temporary) {
        pgo_put_bytes(out, &header, sizeof header);
        pgo_put_bytes(out, &cut, cut.size);
        pgo_put_bytes(out, &no_ids, sizeof no_ids);
        return;
    }
    struct perf_event_header record = {PGO_PERF_RECORD_ATTR, 0, sizeof record + cut.size};
    header.size = PGO_PERF_PIPE_HEADER_SIZE;
    pgo_put_bytes(out, &header, header.size);
    pgo_put_bytes(out, &record, sizeof record);
    pgo_put_bytes(out, &cut, cut.size);
}

void pgo_perf_write_record(pgo_perf_writer *writer, const struct perf_event_header *record)
{
    writer->samples += record->type == PERF_RECORD_SAMPLE;
    writer->throttles += record->type == PERF_RECORD_THROTTLE;
    if (record->type == PERF_RECORD_LOST)
        writer->lost += ((const uint64_t *)(record + 1))[1];
    writer->data_size +=
        pgo_put_checksum_record(&writer->output.buffer, record, &writer->checksums);
    writer->data_size += record->size;
    pgo_put_bytes(&writer->output.buffer, record, record->size);
}

void pgo_perf_end_round(pgo_perf_writer *writer)
{
    static const struct perf_event_header end = {PGO_PERF_RECORD_FINISHED_ROUND, 0, sizeof end};
    if (writer->data_size != writer->round_start)
        pgo_perf_write_record(writer, &end);
    writer->round_start = writer->data_size;
}

/* Writes the `size` bytes of a record's fields, then `name`, then a trailer with the time 0. */
static void write_named(pgo_perf_writer *writer, const void *fields, size_t size, const char *name)
{
    enum { TRAILER_SIZE = 16 };
    union {
        struct perf_event_header header;
        char bytes[PATH_MAX + 256];
    } record = {.bytes = {0}};
    memcpy(record.bytes, fields, size);
    size_t length = strnlen(name, PATH_MAX);
    memcpy(record.bytes + size, name, length);
    size += length + 1;
    record.header.size = (uint16_t)(size + pgo_padding8(size) + TRAILER_SIZE);
    pgo_perf_write_record(writer, &record.header);
}

typedef struct mmap_fields {
    struct perf_event_header header;
    uint32_t pid, thread;
    uint64_t start, size, offset;
    union {
        struct {
            uint32_t major_number, minor_number;
            uint64_t inode, generation;
        };
        struct {
            uint8_t id_size, unused[3], id[20];
        };
    };
    uint32_t protection, flags;
} mmap_fields;

static void add_build_id(mmap_fields *map, const char *name)
{
    char path[PATH_MAX + 64];
    pgo_failure ignored = {0}; /* without the id, the file is still matched by name */
    snprintf(path, sizeof path, "/proc/%u/root%s", map->thread, name);
    pgo_binary *binary = name[0] == '/' ? pgo_binary_open(path, PGO_BINARY_MAPPED, &ignored) : NULL;
    if (!binary)
        return;
    if (binary->build_id.size) {
        map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
        map->major_number = map->minor_number = map->inode = 0;
        map->id_size = (uint8_t)pgo_min(binary->build_id.size, sizeof map->id);
        memcpy(map->id, binary->build_id.data, map->id_size);
    }
    pgo_binary_close(binary);
}

/* "START-END r-xp OFFSET MAJOR:MINOR INODE PATH" */
static void write_mapping(pgo_perf_writer *writer, pid_t pid, pid_t thread, const char *line)
{
    mmap_fields map = {{PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER},
                       pid,
                       thread,
                       .protection = PROT_READ | PROT_EXEC,
                       .flags = MAP_PRIVATE};
    char protection[5];
    uint64_t end;
    int name_at;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &map.start,
               &end, protection, &map.offset, &map.major_number, &map.minor_number, &map.inode,
               &name_at) != 7 ||
        protection[2] != 'x')
        return;
    map.size = end - map.start;
    add_build_id(&map, line + name_at);
    write_named(writer, &map, sizeof map, line[name_at] ? line + name_at : "//anon");
}

static void write_name(pgo_perf_writer *writer, pid_t pid, pid_t thread, const char *line)
{
    struct {
        struct perf_event_header header;
        pid_t pid, thread;
    } fields = {{PERF_RECORD_COMM}, pid, thread};
    write_named(writer, &fields, sizeof fields, line);
}

static bool write_lines(pgo_perf_writer *writer, pid_t pid, pid_t thread, const char *name,
                        void (*write_line)(pgo_perf_writer *, pid_t, pid_t, const char *),
                        pgo_failure *err)
{
    char path[64], line[PATH_MAX + 128];
    snprintf(path, sizeof path, "/proc/%d/%s", thread, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return pgo_fail_errno_in(err, path, NULL);
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        write_line(writer, pid, thread, line);
    }
    fclose(file);
    return pgo_ok(err);
}

bool pgo_perf_write_process(pgo_perf_writer *writer, const pgo_threads *threads, pgo_failure *err)
{
    /* A first thread that has left stays in the list, but has no memory to tell of. */
    size_t alive = 0;
    while (alive + 1 < threads->count && !pgo_thread_status(threads->items[alive], "VmSize", 10))
        alive++;
    pid_t thread = threads->items[alive], pid = (pid_t)pgo_thread_status(thread, "Tgid", 10);
    return write_lines(writer, pid, pid, "comm", write_name, err) &&
           write_lines(writer, pid, thread, "maps", write_mapping, err);
}

bool pgo_perf_writer_close(pgo_perf_writer *writer)
{
    pgo_output *output = &writer->output;
    pgo_map_free(&writer->checksums);
    if (output->temporary && pgo_buffer_flush(&output->buffer) &&
        pwrite(output->fd, &writer->data_size, sizeof writer->data_size,
               offsetof(pgo_perf_file_header, data.size)) != sizeof writer->data_size)
        pgo_failure_set_errno_in(output->buffer.err, output->path, "cannot write");
    return pgo_output_close(output);
}
