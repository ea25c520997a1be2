/* The parts of perf.data that perf adds to the kernel's <linux/perf_event.h>.
 *
 * A file is a header, the attributes of its events with their ids, the records, and a table of
 * optional sections. In pipe mode there is only a short header, and all else comes as records. */
#ifndef PGO_PERF_DATA_FORMAT_H
#define PGO_PERF_DATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#define PGO_PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" when little-endian */

typedef struct pgo_perf_section {
    uint64_t offset, size;
} pgo_perf_section;

typedef struct pgo_perf_file_header {
    uint64_t magic, size;
    uint64_t attr_size; /* of a perf_event_attr and the section of its ids */
    pgo_perf_section attrs, data, unused;
    uint64_t features[4]; /* a bit for each section in the table after the data */
} pgo_perf_file_header;

enum { PGO_PERF_PIPE_HEADER_SIZE = 16 };

enum {
    PGO_PERF_FEATURE_BUILD_ID = 2,
    PGO_PERF_FEATURE_DIRECTORY = 24, /* the samples are in other files beside this one */
};

enum {
    PGO_PERF_RECORD_ATTR = 64,
    PGO_PERF_RECORD_TRACING_DATA = 66, /* followed by data that its size leaves out */
    PGO_PERF_RECORD_BUILD_ID = 67,
    /* All buffers have been emptied. Whatever comes after the next one is later than all so far. */
    PGO_PERF_RECORD_FINISHED_ROUND = 68,
    PGO_PERF_RECORD_AUXTRACE = 71, /* likewise followed by data */
    PGO_PERF_RECORD_COMPRESSED = 81,
    PGO_PERF_RECORD_COMPRESSED2 = 83,
};

/* In the `misc` of a build id: byte 20 of the id holds its size. */
enum { PGO_PERF_BUILD_ID_HAS_SIZE = 1 << 15 };

/* In the `misc` of lost samples: the user's own filter dropped them. */
enum { PGO_PERF_LOST_BY_FILTER = 1 << 15 };

/* A file without a build id may be announced by an empty mapping of data, whose path is this and
 * then the file's, and whose id is the checksum of its code. Other readers take no notice. */
#define PGO_CHECKSUM_MARK "//checksum"

/* Such a record has a virtual machine's addresses and paths under a pid of its host. */
static inline bool pgo_perf_is_of_guest(uint16_t misc)
{
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

#endif
