/* All that can be asked of a merge, as plain data: which inputs, how to judge them, what to change
 * on the way, and where the result goes. Start from PGO_MERGE_DEFAULTS. Pointers are borrowed.
 *
 * An option is a field here, the code that reads it, and a row in a table of src/cli/merge*.c. */
#ifndef PGO_MERGE_REQUEST_H
#define PGO_MERGE_REQUEST_H

#include "instr/correlate/correlate.h"
#include "instr/release.h"
#include "memprof/memprof.h"
#include "merge/instr/supplement.h"
#include "merge/ranks/group.h"
#include "merge/sample/finish.h"
#include "profile/inputs.h"
#include "sample/read.h"
#include "sample/write.h"

typedef struct pgo_string_list {
    const char *const *items;
    size_t count;
} pgo_string_list;

typedef struct pgo_input_spec {
    const char *path;
    uint64_t weight;
    pgo_str bytes; /* if its data is not NULL, the content; `path` is then only for messages */
} pgo_input_spec;

/* The ways to name inputs, in the order in which they are taken. A path may lead to a file, to a
 * directory of any depth or to a pipe, and "-" is standard input. */
typedef struct pgo_input_names {
    pgo_string_list paths;
    pgo_string_list weighted_paths; /* each as "WEIGHT,PATH" */
    const char *list;               /* a file with lines of "[WEIGHT,]PATH"; or NULL */
    const pgo_input_spec *specs;
    size_t spec_count;
} pgo_input_names;

typedef enum pgo_merge_kind { PGO_ANY_KIND, PGO_INSTR_KIND, PGO_SAMPLE_KIND } pgo_merge_kind;

typedef enum pgo_failure_mode {
    PGO_FAIL_IF_ANY_INVALID,
    PGO_FAIL_IF_ALL_INVALID,
    PGO_ONLY_WARN,
} pgo_failure_mode;

/* For instrumented profiles, the first two both mean an indexed profile. */
typedef enum pgo_merge_format {
    PGO_MERGE_EXTBINARY,
    PGO_MERGE_BINARY,
    PGO_MERGE_TEXT,
    PGO_MERGE_GCC,
    PGO_MERGE_RAW, /* raw and compact inputs, one after another and not summed */
} pgo_merge_format;

typedef struct pgo_instr_merge_options {
    bool sparse;            /* leave out functions that never ran */
    bool keep_vtable_names; /* without them, text shows vtables as external symbols */
    uint64_t max_traces, max_trace_length;

    const pgo_release *reader; /* the release that must use the result; NULL: the inputs' own */
    unsigned version;          /* an indexed version to write whatever the inputs are; or 0 */

    /* Leave a model's functions in the order of their memory, which depends on the threads. Passing
     * over them is then several times as quick. */
    bool leaves_unsorted;

    pgo_supplement_options supplement; /* if it has a path */
    pgo_memprof_options memprof;
} pgo_instr_merge_options;

typedef struct pgo_sample_merge_options {
    pgo_sample_read_options read; /* the merge adds the renamings */
    bool drop_symbols;
    pgo_sample_finishing finishing;
    pgo_sample_write_options write; /* the merge sets the format and the threads */
} pgo_sample_merge_options;

/* What the first bytes of the inputs tell. */
typedef struct pgo_merge_survey {
    pgo_inputs *inputs;
    unsigned contents; /* bit (1 << pgo_content) for each sort among them */
    bool is_sampled;
} pgo_merge_survey;

struct pgo_merge_request;
struct pgo_stage;
struct pgo_staged_input;

/* Where a caller can take part. Any function may be NULL, and fails the merge by setting `err`. */
typedef struct pgo_merge_hooks {
    void *context;

    /* Before any input is read. It may reorder the inputs, and complete those parts of the request
     * that depend on their kind. */
    bool (*surveyed)(void *context, const pgo_merge_survey *survey,
                     struct pgo_merge_request *request, pgo_failure *err);

    /* Once sample profiles are summed, and before they are reshaped. */
    bool (*samples_summed)(void *context, pgo_sample_traits traits, pgo_failure *err);

    /* For each wholly sound input, on any thread: what an instrumented one adds to the sum. */
    bool (*input_staged)(void *context, const struct pgo_stage *stage, pgo_failure *err);

    /* Likewise, a sample profile, which is then not added to the sum. */
    bool (*takes_samples)(void *context, size_t input, const pgo_sample_profile *profile,
                          pgo_failure *err);

    /* For each instrumented input that is not left out, on any thread: its counts, record by record
     * and module by module. Nothing is then summed, and the result has no model. */
    bool (*takes_counts)(void *context, const struct pgo_staged_input *staged, pgo_failure *err);
} pgo_merge_hooks;

typedef struct pgo_merge_request {
    pgo_input_names from;
    pgo_merge_kind kind; /* what to read the inputs as; by default, what they look like */
    bool skips_survey;   /* the caller has looked, and has set `kind`; no input is passed over */

    /* Programs that inputs need. Correlation is on if it has paths, directories or debuginfod. The
     * merge sets its threads and its access. */
    pgo_correlator_options correlation;
    pgo_profiled_binaries profiled_binaries;
    pgo_binary_access binary_access;

    /* How many bad inputs are too many. */
    pgo_failure_mode failure_mode;
    enum { PGO_SKIP_ANY, PGO_SKIP_COUNT, PGO_SKIP_PERCENT } skip_limit;
    double max_skipped;
    bool allows_empty; /* with nothing merged, give an empty profile instead of failing */
    bool is_quiet;     /* for a model: it is the caller who tells of the inputs that are left out */
    bool is_read_back; /* the user asked for no merge: speak of the inputs as for a model */

    /* Changes to either kind. NULL or empty: none. */
    const char *function, *no_function; /* see pgo_filter_new */
    const char *remapping_file;
    pgo_string_list moved_paths; /* each as "OLD=NEW" */

    pgo_instr_merge_options instr;
    pgo_sample_merge_options sample;

    /* The result is written to `memory`, or else to `output`. With neither it is a model. */
    pgo_buffer *memory;
    const char *output; /* "-": standard output */
    pgo_merge_format format;
    const char *report; /* a file for the account of each input; or NULL */
    bool lists_inputs;  /* only print the inputs and their weights to standard output */

    /* Add to the output, and then delete the inputs. So an input is merged only if all of it fits,
     * and a sum that overflows is a failure. It excludes ranks, filters and a remapping file. */
    bool consume;

    /* Give LLVM's numbers for counters that raw records share or that none describes. And only
     * warn, as LLVM's users may rely on, where counters that are laid out differently (entry first,
     * loop entries, entry only) or the MC/DC bitmaps of LLVM 18 and 19 are summed, and where
     * MemProf's default version has no room for some data. */
    bool as_llvm;

    unsigned threads; /* 0: all cores */
    const pgo_observer *observer;
    pgo_merge_hooks hooks;

    /* With a group, every rank makes the same request. The leader judges, writes and reports. */
    pgo_rank_group *ranks;
    bool is_local; /* each rank gathers its own inputs, instead of a part of the leader's */
} pgo_merge_request;

enum { PGO_DEFAULT_CORRELATION_WARNINGS = 5 };

#define PGO_INSTR_MERGE_DEFAULTS                                                                   \
    {                                                                                              \
        .max_traces = 100, .max_trace_length = 10000,                                              \
        .memprof.thresholds = PGO_MEMPROF_DEFAULT_THRESHOLDS                                       \
    }

#define PGO_MERGE_DEFAULTS                                                                         \
    {                                                                                              \
        .correlation.max_warnings = PGO_DEFAULT_CORRELATION_WARNINGS,                              \
        .instr = PGO_INSTR_MERGE_DEFAULTS                                                          \
    }

static inline bool pgo_merge_gives_model(const pgo_merge_request *request)
{
    return !request->memory && !request->output;
}

/* Text and models have no version. */
static inline bool pgo_merge_writes_version(const pgo_merge_request *request)
{
    return !pgo_merge_gives_model(request) && request->format != PGO_MERGE_TEXT;
}

static inline bool pgo_merge_correlates(const pgo_merge_request *request)
{
    const pgo_correlator_options *c = &request->correlation;
    return c->path_count || c->directory_count || c->uses_debuginfod;
}

static inline pgo_raw_sharing pgo_merge_sharing(const pgo_merge_request *request)
{
    return request->as_llvm ? PGO_SHARED_REPEATED : PGO_SHARED_ONCE;
}

#endif
