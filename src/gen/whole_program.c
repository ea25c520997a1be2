#include "gen/whole_program.h"

#include "gen/find_binary.h"
#include "gen/stages.h"
#include "perf/stream.h"
#include "sample/combine.h"
#include "sample/list.h"

typedef struct assembly {
    pgo_conversion *whole;
    const pgo_gen_options *options;
    pgo_failure *err;
    pgo_gen_input *inputs; /* those of the options, with copies of pipes */
    pgo_recording *survey;
    pgo_mapped_files files;
    pgo_gen_binaries left;
    size_t parts;        /* that are in the profile so far */
    bool has_own_binary; /* one of those is not the system's */
} assembly;

static bool spool_pipes(assembly *self)
{
    self->inputs = PGO_NEW(pgo_gen_input, self->options->input_count, self->err);
    for (size_t i = 0; i < self->options->input_count && pgo_ok(self->err); i++) {
        self->inputs[i] = self->options->inputs[i];
        self->inputs[i].copy = pgo_stream_spool(self->inputs[i].path, self->err);
        pgo_failure_in(self->err, self->inputs[i].path);
    }
    return pgo_ok(self->err);
}

/* Reads the recordings for a binary without code, so that every file is another's. */
static bool survey(assembly *self)
{
    static const pgo_binary nothing = {.path = "/dev/null/"};
    pgo_recording_options how = pgo_gen_recording_options(self->options);
    how.image.binary = &nothing;
    how.image.recorded_path = nothing.path;
    how.may_be_absent = true;
    if (!(self->survey = pgo_recording_new(&how, self->err)))
        return false;
    for (size_t i = 0; i < self->options->input_count; i++)
        if (!pgo_gen_read_recording(self->survey, self->inputs[i], &(pgo_recording_sink){0},
                                    self->whole->account, self->err))
            return false;
    pgo_gen_count_losses(self->survey, self->whole->account);
    self->files.items = pgo_recording_files(self->survey, &self->files.count, self->err);
    return pgo_ok(self->err);
}

static bool add_context(pgo_sample_profile *sum, pgo_sample_context *caller,
                        const pgo_sample_context *from, pgo_failure *err)
{
    pgo_sample_context *to =
        pgo_sample_add_context(sum, caller, from->node.site, from->node.name, err);
    if (!to)
        return false;
    if (from->has_samples) {
        to->node.attributes |= from->node.attributes;
        pgo_sample_combine(sum, pgo_sample_use(to), &from->node, err);
    }
    for (size_t i = 0; i < from->children.count && pgo_ok(err); i++)
        add_context(sum, to, pgo_sample_child(from, i), err);
    return pgo_ok(err);
}

static bool add_profile(pgo_sample_profile *sum, const pgo_sample_profile *part, pgo_failure *err)
{
    /* Each function is numbered for its own compiler. The first binary's is the one that reads. */
    uint8_t numberings = sum->traits.numberings ? sum->traits.numberings : part->traits.numberings;
    pgo_sample_unite_traits(&sum->traits, part->traits);
    sum->traits.numberings = numberings;
    for (size_t i = 0; i < part->roots.count; i++)
        if (!add_context(sum, NULL, part->roots.items[i], err))
            return false;
    for (size_t i = 0; i < part->symbols.count; i++)
        if (!PGO_PUSH(&sum->symbols, err, part->symbols.items[i]))
            return false;
    return true;
}

/* The survey took the part's samples for another binary's. */
static void add_account(pgo_gen_account *sum, const pgo_gen_account *part)
{
    for (int outcome = 0; outcome < PGO_OUTCOMES; outcome++) {
        uint64_t moved = pgo_min(part->samples[outcome], sum->samples[PGO_OUTCOME_OTHER_BINARY]);
        sum->samples[PGO_OUTCOME_OTHER_BINARY] -= moved;
        sum->samples[outcome] += moved;
        pgo_sample_bump(&sum->ranges[outcome], part->ranges[outcome]);
    }
    pgo_sample_bump(&sum->truncated_stacks, part->truncated_stacks);
    sum->has_contexts |= part->has_contexts;
}

static bool add_part(assembly *self, const pgo_conversion *part)
{
    pgo_conversion *whole = self->whole;
    const pgo_gen_binary *binary = &part->account->binaries.items[0];
    bool has_probes = part->profile->traits.has_probes;
    if (self->parts && has_probes != whole->profile->traits.has_probes)
        return pgo_fail_in(self->err, binary->path, PGO_INCOMPATIBLE,
                           "has %s pseudo probes, unlike %s, and a profile counts either probes or "
                           "lines; convert them separately, or pass --use-dwarf-correlation",
                           has_probes ? "its" : "no", whole->account->binaries.items[0].path);
    if (self->parts++ == 0) {
        whole->is_inferred = part->is_inferred;
        whole->shortfall = part->shortfall;
    }
    pgo_put_bytes(&whole->missing_file, part->missing_file.data, part->missing_file.size);
    add_account(whole->account, part->account);
    if (!add_profile(whole->profile, part->profile, self->err))
        return false;
    return pgo_gen_binaries_add(&whole->account->binaries, pgo_str_of(binary->path), *binary,
                                self->err);
}

/* Tells the user's observer which binary a message is about. */
typedef struct relay {
    const pgo_observer *observer;
    const char *path;
} relay;

static void relay_message(void *context, pgo_severity severity, const char *text)
{
    const relay *self = context;
    bool is_named = strstr(text, self->path) != NULL;
    (severity == PGO_WARNING ? pgo_warn : pgo_note)(
        self->observer, "%s%s%s", is_named ? "" : self->path, is_named ? "" : ": ", text);
}

static void relay_progress(void *context, const char *activity, uint64_t done, uint64_t total)
{
    pgo_progress(((const relay *)context)->observer, activity, done, total);
}

typedef struct request {
    const char *path, *recorded_path;
    bool uses_lines, is_quiet;
} request;

/* Failures of the binary go to `err`, and others to the assembly's. */
static void convert_part(assembly *self, request what, pgo_failure *err)
{
    relay messages = {self->options->observer, what.path};
    pgo_observer observer = {what.is_quiet ? NULL : relay_message, relay_progress, &messages};
    pgo_gen_options options = *self->options;
    options.binaries = &what.path;
    options.binary_count = 1;
    options.inputs = self->inputs;
    options.uses_lines |= what.uses_lines;
    options.observer = &observer;
    options.mmap_log = NULL;

    pgo_gen_account account = {0};
    pgo_conversion part;
    pgo_conversion_start(&part, &options, &account, err);
    part.whole_files = &self->files;
    part.recorded_path = what.recorded_path;
    part.follows_others = self->parts > 0;
    part.profile = pgo_sample_new(self->whole->profile->names, err);
    if (part.profile && pgo_conversion_run(&part))
        add_part(self, &part);
    pgo_conversion_free(&part);
    pgo_gen_account_free(&account);
}

/* Two programs without fingerprints may have one name, and then only the path tells them apart. */
static const char *recorded_path_of(const assembly *self, const char *path)
{
    char *real_path = realpath(path, NULL);
    const char *found = NULL;
    for (size_t i = 0; real_path && i < self->files.count && !found; i++)
        if (pgo_str_is(self->files.items[i].path, real_path))
            found = self->files.items[i].path.data;
    free(real_path);
    return found;
}

static bool leave(assembly *self, const pgo_recording_file *file, pgo_binary_status status)
{
    return pgo_gen_binaries_add(&self->left, file->path,
                                (pgo_gen_binary){NULL, file->fingerprint, status, file->samples},
                                self->err);
}

static bool convert_named(assembly *self)
{
    for (size_t i = 0; i < self->options->binary_count && pgo_ok(self->err); i++) {
        const char *path = self->options->binaries[i];
        convert_part(self, (request){path, recorded_path_of(self, path)}, self->err);
    }
    for (size_t i = 0; i < self->files.count && pgo_ok(self->err); i++) {
        const pgo_recording_file *file = &self->files.items[i];
        if (file->samples && !file->is_ours)
            leave(self, file, pgo_status_of_unnamed(file->path));
    }
    return pgo_ok(self->err);
}

/* The binary with the most samples must convert, and decides between lines and probes. Trouble with
 * a lesser one, which nobody asked for, only leaves that out. */
static pgo_binary_status convert_found(assembly *self, const pgo_recording_file *file,
                                       const pgo_found_binary *found)
{
    bool counts_probes = self->whole->profile->traits.has_probes;
    if (counts_probes && !found->has_probes)
        return PGO_BINARY_NO_PROBES;
    request what = {found->path, file->path.data, .uses_lines = self->parts && !counts_probes,
                    .is_quiet = found->is_of_system && !self->options->lists_warnings};
    pgo_failure trouble = {0};
    convert_part(self, what, &trouble);
    if (pgo_ok(&trouble)) {
        self->has_own_binary |= !found->is_of_system;
        return PGO_BINARY_CONVERTED;
    }
    bool is_vital = !self->has_own_binary && !found->is_of_system;
    if (is_vital || trouble.status == PGO_NO_MEMORY || trouble.status == PGO_INVALID)
        pgo_failure_take(self->err, &trouble);
    else
        pgo_warn_of(self->options->observer, &trouble);
    return PGO_BINARY_UNUSABLE;
}

static bool is_in_system_directory(const char *path)
{
    pgo_str text = pgo_str_of(path);
    return pgo_str_starts(text, "/lib") ||
           (pgo_str_starts(text, "/usr/") && !pgo_str_starts(text, "/usr/local/"));
}

/* A program's libraries may have debug information where it has none itself. A profile of those
 * alone would build without a complaint, and gain nothing. */
static bool check_nothing_vital_is_left(const assembly *self)
{
    const pgo_gen_binaries *converted = &self->whole->account->binaries;
    uint64_t samples = 0;
    for (size_t i = 0; i < converted->count; i++)
        pgo_sample_bump(&samples, converted->items[i].samples);
    for (size_t i = 0; i < self->left.count; i++) {
        const pgo_gen_binary *binary = &self->left.items[i];
        if (binary->status == PGO_BINARY_NOT_A_FILE)
            continue;
        bool is_stale = binary->status == PGO_BINARY_OTHER_BUILD;
        bool outweighs = binary->samples > samples;
        bool is_vital = is_stale && outweighs;
        if (!self->has_own_binary)
            is_vital = outweighs || !is_in_system_directory(binary->path);
        if (is_vital)
            return pgo_fail_in(self->err, binary->path, PGO_INCOMPATIBLE,
                               "has %" PRIu64 " of the samples, but it %s; %s", binary->samples,
                               pgo_binary_status_cause(binary->status),
                               pgo_binary_status_remedy(binary->status));
    }
    return true;
}

/* The system's libraries come last, so that they never decide what kind of profile it is. */
static bool convert_all(assembly *self)
{
    size_t count = 0;
    pgo_found_binary *found = PGO_NEW(pgo_found_binary, self->files.count, self->err);
    for (; pgo_ok(self->err) && count < self->files.count && self->files.items[count].samples;
         count++)
        found[count] = pgo_find_binary(&self->files.items[count], self->options, self->err);
    for (size_t i = 0; i < self->files.count; i++)
        pgo_gen_spares(self->options, self->files.items[i].path.data, self->err);
    for (int is_of_system = 0; is_of_system <= 1; is_of_system++) {
        for (size_t i = 0; i < count && pgo_ok(self->err); i++) {
            const pgo_recording_file *file = &self->files.items[i];
            if (found[i].status == PGO_BINARY_CONVERTED && found[i].is_of_system == is_of_system &&
                !file->is_ours)
                found[i].status = convert_found(self, file, &found[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!self->files.items[i].is_ours || found[i].status == PGO_BINARY_UNUSABLE)
            leave(self, &self->files.items[i], found[i].status);
        free(found[i].path);
    }
    free(found);
    return pgo_ok(self->err);
}

static void conclude(assembly *self)
{
    pgo_gen_account *account = self->whole->account;
    pgo_sample_tidy_symbols(self->whole->profile);
    if (self->options->binary_count == 0)
        check_nothing_vital_is_left(self);
    pgo_failure full = {0}; /* the account is wanted most after a failure */
    for (size_t i = 0; i < self->left.count; i++)
        pgo_gen_binaries_add(&account->binaries, pgo_str_of(self->left.items[i].path),
                             self->left.items[i], &full);
    account->is_complete = pgo_ok(&full);
    pgo_failure_take(self->err, &full);
    pgo_conversion_report(self->whole);
}

bool pgo_convert_whole_program(pgo_conversion *whole)
{
    assembly self = {whole, whole->options, whole->err};
    if (spool_pipes(&self) && survey(&self)) {
        if (self.options->binary_count ? convert_named(&self) : convert_all(&self))
            conclude(&self);
    }
    for (size_t i = 0; self.inputs && i < self.options->input_count; i++)
        if (self.inputs[i].copy)
            fclose(self.inputs[i].copy);
    free(self.inputs);
    free(self.files.items);
    pgo_gen_binaries_free(&self.left);
    pgo_recording_free(self.survey);
    return pgo_ok(self.err);
}
