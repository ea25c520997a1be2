/* What a compiler would look up in a profile, as read from the executables that it built.
 *
 * An instrumented build, or one with pseudo probes, lists its functions with the hashes of their
 * control flow. Debug information has no hashes, so there the lines that have code, and the calls
 * on them, stand in. */
#ifndef PGO_ANALYSIS_CHECK_BUILD_H
#define PGO_ANALYSIS_CHECK_BUILD_H

#include "analysis/subject.h"
#include "binary/binary.h"

/* How the compiler of an instrumented build looks for a function in the profile at hand. */
typedef enum pgo_hash_lookup {
    PGO_LOOKS_UP_HASH,        /* the one in the build */
    PGO_LOOKS_UP_WIDE_DIGEST, /* of which the build has the low 60 bits */
    PGO_FINDS_NO_DIGEST,      /* it looks up wide ones, and the profile has narrow ones */
    PGO_REFUSES_PROFILE,      /* whose indexed version is too new for it */
} pgo_hash_lookup;

typedef struct pgo_built_function {
    pgo_str name;
    uint64_t md5, hash;
    uint32_t counters; /* 0 if that is not known */
    pgo_hash_lookup lookup;
} pgo_built_function;

/* Whether the compiler takes a record with that hash for the function's. */
bool pgo_compiler_finds(const pgo_built_function *built, uint64_t hash);

/* All zero is empty. */
typedef struct pgo_build {
    PGO_VEC(const char *) paths;
    PGO_VEC(pgo_built_function) functions;
    bool has_lines;
    pgo_map facts;                  /* with lines: a set of the keys below */
    const char *missing_debug_file; /* the first .dwo that could not be read, or NULL */
    pgo_arena arena;
} pgo_build;

/* Adds an executable or library, of the sort that suits the subject. `path` is borrowed. */
bool pgo_build_add(pgo_build *build, const char *path, const pgo_subject *subject,
                   const pgo_subject_options *options, pgo_failure *err);
void pgo_build_free(pgo_build *build);

/* The function has code on that line, counted from its first. */
static inline uint64_t pgo_line_fact(uint64_t function, uint32_t line)
{
    return pgo_hash_pair(function, line);
}

/* It calls `callee` there, or has it inlined. */
static inline uint64_t pgo_call_fact(uint64_t function, uint32_t line, uint64_t callee)
{
    return pgo_hash_pair(pgo_line_fact(function, line), callee);
}

/* The rest serves pgo_build_add. The first copies the name. */
bool pgo_build_list(pgo_build *build, pgo_built_function function, pgo_failure *err);
bool pgo_build_read_records(pgo_build *build, const pgo_binary *binary, const pgo_subject *subject,
                            const pgo_subject_options *options, pgo_failure *err);
/* For the functions from `first` on. Their records fit `raw_version`, which is 0 if unknown. */
void pgo_build_set_lookup(pgo_build *build, size_t first, const pgo_binary *binary,
                          unsigned raw_version, const pgo_subject *subject);
bool pgo_build_read_lines(pgo_build *build, const pgo_binary *binary,
                          const pgo_subject_options *options, pgo_failure *err);

#endif
