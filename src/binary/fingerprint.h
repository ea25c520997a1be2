/* What tells one build of a binary from another: its build id, or for want of one a checksum of its
 * code, which stripping does not change either. A plain value; all zero is none. */
#ifndef PGO_BINARY_FINGERPRINT_H
#define PGO_BINARY_FINGERPRINT_H

#include "base/buffer.h"
#include "binary/model.h"

typedef struct pgo_fingerprint {
    bool is_checksum;
    uint8_t size;
    char bytes[32]; /* a longer id is cut; zero after `size` */
} pgo_fingerprint;

/* Ordered, so that the best of several verdicts is the greatest. */
typedef enum pgo_build_match {
    PGO_BUILD_UNKNOWN,
    PGO_BUILD_OTHER,
    PGO_BUILD_SAME,
} pgo_build_match;

pgo_fingerprint pgo_fingerprint_of_id(pgo_str build_id);

/* The CRC-32 of the sections of code, in the file's order; none if they are not in the file. */
pgo_fingerprint pgo_fingerprint_of_code(const pgo_binary *binary);

/* The build id if there is one, else the checksum. */
pgo_fingerprint pgo_fingerprint_of(const pgo_binary *binary);

/* Unknown unless both are of one kind. Only 20 bytes count, and no zeros at their end, since perf
 * cuts and pads ids to that size. */
pgo_build_match pgo_fingerprint_compare(const pgo_fingerprint *a, const pgo_fingerprint *b);

/* The same, with whichever of the binary's own is of the right kind. */
pgo_build_match pgo_binary_is_build(const pgo_binary *binary, const pgo_fingerprint *fingerprint);

static inline pgo_str pgo_fingerprint_bytes(const pgo_fingerprint *fingerprint)
{
    return (pgo_str){fingerprint->bytes, fingerprint->size};
}

/* "build id 12ab...", "code checksum 12ab34cd" or "no build id". */
typedef struct pgo_fingerprint_text {
    char text[96];
} pgo_fingerprint_text;

pgo_fingerprint_text pgo_describe_fingerprint(const pgo_fingerprint *fingerprint);

#endif
