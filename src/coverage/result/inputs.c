#include "coverage/result/inputs.h"

#include "binary/embedded.h"
#include "coverage/objects.h"
#include "instr/compact/format.h"
#include "instr/indexed/format.h"
#include "instr/raw/format.h"
#include "merge/classify.h"
#include "merge/gather.h"

enum { HEAD_SIZE = 64, MAGIC_SIZE = 8 };

typedef struct sorter {
    pgo_cov_inputs *inputs;
    const pgo_cov_request *request;
    pgo_source source;
    PGO_VEC(const char *) uninstrumented; /* programs that were named */
    pgo_failure *err;
} sorter;

/* What any of a file's binaries has. */
typedef struct sections {
    bool has_mapping, has_counters, is_correlated, is_linked;
} sections;

static sections find_sections(const char *path, pgo_binary_access access, pgo_failure *err)
{
    sections found = {0};
    pgo_objects objects;
    pgo_objects_options all = {.access = access, .takes_all_slices = true};
    pgo_objects_open(&objects, path, &all, err);
    for (size_t i = 0; i < objects.count && pgo_ok(err); i++) {
        const pgo_binary *binary = &objects.items[i];
        found.has_mapping |= pgo_embedded_section(binary, PGO_COVERAGE_MAP) != NULL;
        found.has_counters |= pgo_embedded_section(binary, PGO_EMBEDDED_COUNTERS) != NULL;
        found.is_correlated |= pgo_embedded_section(binary, PGO_UNLOADED_RECORDS) != NULL;
        found.is_linked |= !binary->is_relocatable;
    }
    pgo_objects_close(&objects);
    return found;
}

static bool check_is_not_output(const sorter *s, const pgo_input *input)
{
    if (!s->request->output || !pgo_output_is_input(s->request->output, input->path))
        return true;
    return pgo_fail_in(s->err, input->path, PGO_INVALID,
                       "--output would replace this input; name another file for it");
}

/* An archive, or a file in a format that we refuse, is no linked program that went bad. */
static bool may_be_damaged_program(pgo_str head, const pgo_failure *failure)
{
    bool is_damaged = failure->status == PGO_MALFORMED || failure->status == PGO_TRUNCATED;
    return is_damaged && !pgo_str_starts(head, "!<");
}

/* Leaving a program out would raise the totals, and could pass a gate. A damaged file that nobody
 * may execute is more likely some test's data. */
static void tell_of_damaged(const sorter *s, const pgo_input *input, pgo_failure *failure)
{
    struct stat status;
    if (stat(input->path, &status) == 0 && !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))) {
        pgo_warn_of(s->request->observer, failure);
        return;
    }
    pgo_failure_advise(failure, "build it again, or name the other programs one by one");
    pgo_failure_take(s->err, failure);
}

static void add_program(sorter *s, const pgo_input *input, pgo_str head)
{
    if (input->stream) {
        pgo_failure_set_in(s->err, input->path, PGO_INVALID,
                           "a program cannot be read from a pipe; name its file");
        return;
    }
    pgo_failure failure = {0};
    sections found = find_sections(input->path, s->request->access, &failure);
    if (input->scanned && !found.is_linked && failure.status != PGO_NO_MEMORY) {
        if (may_be_damaged_program(head, &failure))
            tell_of_damaged(s, input, &failure);
        return;
    }
    if (!pgo_failure_take(s->err, &failure) || !check_is_not_output(s, input))
        return;
    if (found.has_mapping) {
        (void)PGO_PUSH(&s->inputs->programs, s->err, input->path);
        if (found.is_correlated && found.is_linked)
            (void)PGO_PUSH(&s->inputs->correlated, s->err, input->path);
    } else if (found.has_counters) {
        pgo_cov_fail_for_no_data(true, &failure);
        pgo_failure_in(&failure, input->path);
        if (input->scanned)
            pgo_warn_of(s->request->observer, &failure);
        else
            pgo_failure_take(s->err, &failure);
    } else if (!input->scanned) {
        (void)PGO_PUSH(&s->uninstrumented, s->err, input->path);
    }
}

static bool has_profile_magic(pgo_str head)
{
    if (head.size < MAGIC_SIZE)
        return false;
    return pgo_raw_sniff(head) || pgo_compact_sniff(head) || pgo_indexed_sniff(head);
}

/* What is no profile after all is for the merge to refuse, which has the words for it. */
static void add_profile(sorter *s, const pgo_input *input)
{
    pgo_input_spec spec = {input->path, input->weight};
    if (input->stream)
        spec.bytes =
            input->size ? pgo_source_head(input->stream, SIZE_MAX, s->err) : pgo_str_of("");
    if (check_is_not_output(s, input))
        (void)PGO_PUSH(&s->inputs->profiles, s->err, spec);
}

static void sort_input(sorter *s, const pgo_input *input)
{
    if (input->status == PGO_INPUT_IGNORED) {
        pgo_warn(s->request->observer, "%s is left out: %s", input->path,
                 pgo_input_reason(input).message);
        return;
    }
    pgo_input_open(input, &s->source, s->err);
    pgo_str head = pgo_source_head(&s->source, HEAD_SIZE, s->err);
    if (!pgo_ok(s->err))
        pgo_failure_in(s->err, input->path);
    else if (!has_profile_magic(head) && pgo_is_object_file(head))
        add_program(s, input, head);
    else if (has_profile_magic(head) || !input->scanned || pgo_has_profile_name(input->path))
        add_profile(s, input);
}

/* A pattern of the shell may well name a program without coverage among those that have it. */
static void tell_of_uninstrumented(const sorter *s)
{
    for (size_t i = 0; i < s->uninstrumented.count && pgo_ok(s->err); i++) {
        pgo_failure failure = {0};
        pgo_cov_fail_for_no_data(false, &failure);
        pgo_failure_in(&failure, s->uninstrumented.items[i]);
        if (s->inputs->programs.count)
            pgo_warn_of(s->request->observer, &failure);
        else
            pgo_failure_take(s->err, &failure);
    }
}

/* A file that is named twice, or is named and lies in a named directory too, ran only once. */
static bool is_new_file(pgo_map *seen, const pgo_input *input, pgo_failure *err)
{
    struct stat status;
    if (input->stream || stat(input->path, &status) != 0)
        return true;
    uint64_t *weight = pgo_map_insert(seen, pgo_hash_pair(status.st_dev, status.st_ino), err);
    if (!weight)
        return false;
    if (*weight && *weight != input->weight)
        return pgo_fail_in(err, input->path, PGO_INVALID,
                           "it is given with two weights, but counts once; give it only with one");
    bool is_new = *weight == 0;
    *weight = input->weight;
    return is_new;
}

bool pgo_cov_sort_inputs(pgo_cov_inputs *inputs, const pgo_cov_request *request, pgo_failure *err)
{
    sorter s = {inputs, request, .err = err};
    pgo_map seen = {0};
    pgo_gather_inputs(&(pgo_merge_request){.from = request->from}, &inputs->all, err);
    for (size_t i = 0; i < inputs->all.list.count && pgo_ok(err); i++)
        if (is_new_file(&seen, &inputs->all.list.items[i], err))
            sort_input(&s, &inputs->all.list.items[i]);
    tell_of_uninstrumented(&s);
    pgo_map_free(&seen);
    pgo_source_free(&s.source);
    free(s.uninstrumented.items);
    return pgo_ok(err);
}

void pgo_cov_inputs_free(pgo_cov_inputs *inputs)
{
    free(inputs->programs.items);
    free(inputs->correlated.items);
    free(inputs->profiles.items);
    pgo_inputs_free(&inputs->all);
    *inputs = (pgo_cov_inputs){0};
}
