/* The profiled binary as a loader sees it: which mmap events are its own, and where they put its
 * code. */
#ifndef PGO_PERF_IMAGE_H
#define PGO_PERF_IMAGE_H

#include "binary/symbols.h"
#include "perf/samples.h"

typedef struct pgo_image_options {
    const pgo_binary *binary;
    const pgo_symbols *symbols; /* needed only for a kernel, to find _text and _stext */
    bool is_kernel;             /* a relocatable binary is a module with or without this */
    uint64_t page_size;         /* a power of two */
    /* If not NULL, a mapping without a fingerprint is the binary's only under this very path. */
    const char *recorded_path;
} pgo_image_options;

typedef enum pgo_image_kind {
    PGO_IMAGE_PROGRAM,
    PGO_IMAGE_WINDOWS,
    PGO_IMAGE_KERNEL,
    PGO_IMAGE_MODULE,
} pgo_image_kind;

typedef struct pgo_image {
    const pgo_binary *binary;
    const pgo_symbols *symbols;
    pgo_image_kind kind;
    uint64_t base;
    pgo_str name, real_name; /* without a directory: as given, and with links followed */
    char *real_path;         /* owned; may be NULL */
    uint64_t device, inode;
    const char *recorded_path;
} pgo_image;

typedef struct pgo_mmap {
    uint64_t start, size, offset;
    uint64_t device, inode; /* 0 if not recorded */
    pgo_fingerprint fingerprint;
    pgo_str path;
} pgo_mmap;

/* Run-time addresses, and what to add to them to get the binary's own. */
typedef struct pgo_window {
    uint64_t start, size, shift;
} pgo_window;

static inline bool pgo_window_holds(const pgo_window *window, uint64_t address)
{
    return address - window->start < window->size;
}

/* Where the first executable segment prefers to be, rounded down to a page; a PE image's base. */
uint64_t pgo_preferred_base(const pgo_binary *binary, uint64_t page_size);

void pgo_image_init(pgo_image *image, const pgo_image_options *options);
void pgo_image_free(pgo_image *image);

/* Whether it is in every process at once. */
static inline bool pgo_image_is_kernel(const pgo_image *image)
{
    return image->kind == PGO_IMAGE_KERNEL || image->kind == PGO_IMAGE_MODULE;
}

pgo_build_match pgo_image_compare_build(const pgo_image *image, const pgo_fingerprint *recorded);
bool pgo_image_has_name(const pgo_image *image, pgo_str path);

/* By `build`, the verdict on its fingerprint, if that is known; else by name or inode. */
bool pgo_image_matches(const pgo_image *image, const pgo_mmap *map, pgo_build_match build);

/* Without the mark that the kernel adds once a file is deleted. */
pgo_str pgo_mapped_path(pgo_str path);

/* The part of `segment` that a matching `map` loads, or with no map its preferred place. Empty if
 * there is none, or it is not code. */
pgo_window pgo_image_window(const pgo_image *image, const pgo_segment *segment,
                            const pgo_mmap *map);

/* The address of the code at a file offset; PGO_OUTSIDE if there is none. */
uint64_t pgo_image_code_at_offset(const pgo_image *image, uint64_t offset);

/* Whether an address of the binary's own is in a segment. */
bool pgo_image_holds(const pgo_image *image, uint64_t address);

#endif
