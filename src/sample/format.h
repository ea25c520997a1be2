/* The encodings of a sample profile. */
#ifndef PGO_SAMPLE_FORMAT_H
#define PGO_SAMPLE_FORMAT_H

#include <stdint.h>

typedef enum pgo_sample_format {
    PGO_SAMPLE_EXTENDED, /* sections, of which a compiler loads only the functions that it needs */
    PGO_SAMPLE_TEXT,
    PGO_SAMPLE_BINARY,  /* has no contexts or probes */
    PGO_SAMPLE_GCOV,    /* GCC's; has no contexts or probes */
    PGO_SAMPLE_COMPACT, /* written up to LLVM 16; only read */
} pgo_sample_format;

/* "extbinary", "text", "binary", "gcc" or "compbinary", as in the options that choose them. */
static inline const char *pgo_sample_format_name(pgo_sample_format format)
{
    static const char *const names[] = {"extbinary", "text", "binary", "gcc", "compbinary"};
    return names[format];
}

/* A row of the table of sections in extended binary. */
typedef struct pgo_sample_section {
    uint64_t type, flags, offset, size;
} pgo_sample_section;

#endif
