/* Converting recordings of a program to its sample profile, with the same bytes as `pgokit gen`.
 * pgokit.h has the rules for every call. */
#ifndef PGOKIT_CONVERT_H
#define PGOKIT_CONVERT_H

#include "error.h"
#include "format.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pgo_convert_options {
    size_t size;
    const pgo_observer *observer; /* hears how many samples were used, and why the rest were not */
    unsigned threads;             /* 0: one for each core */
    pgo_output_format format;
    int pid;                  /* use only the samples of this process; 0: of all */
    bool is_kernel;           /* the binary is a Linux kernel or module */
    bool ignores_stacks;      /* make a profile without calling contexts */
    const char *debug_binary; /* the binary's debug information, if that was split off */
    const char *dwp;          /* its package of split DWARF; NULL: its own name with ".dwp" */
} pgo_convert_options;

/* Writes to `output` the profile of `binary` in `count` recordings, each a perf.data file or the
 * text of `perf script`. With `binary` NULL, it is that of all their programs and libraries that
 * have debug information. A result without samples is an error that names the cause, and so is an
 * output that would replace one of the files that are read. */
PGO_API bool pgo_convert(const char *binary, const char *const *recordings, size_t count,
                         const char *output, const pgo_convert_options *options, pgo_error *err);

#ifdef __cplusplus
}
#endif

#endif
