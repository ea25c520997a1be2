#include "merge/ranks/share.h"

#include "base/hash.h"
#include "base/index.h"
#include "base/os.h"
#include "merge/ranks/outcomes.h"

#include <stdio.h>

enum { COST_OF_OPENING = 32 << 10 /* in bytes read */ };

/* A file, and a rank that has it. Host names can be alike, and differ between containers, but
 * devices and inodes are unique under one running kernel. */
typedef struct file_id {
    uint64_t kernel, device, inode, rank;
} file_id;

typedef struct sharing {
    pgo_inputs *inputs;
    pgo_rank_group *ranks;
    bool names_hosts;
    PGO_VEC(file_id) file_ids; /* of this rank's branch, by rising rank */
    bool *is_repeat;           /* for each file_id */
} sharing;

static bool refuse_streams(const pgo_inputs *inputs, pgo_failure *err)
{
    for (size_t i = 0; i < inputs->list.count; i++)
        if (inputs->list.items[i].stream)
            return pgo_fail_in(err, inputs->list.items[i].path, PGO_INVALID,
                               "a pipe cannot be shared among ranks; save it to a file");
    return pgo_ok(err);
}

static void pack_range(const sharing *s, pgo_input_range range, pgo_buffer *out)
{
    pgo_put_uleb(out, range.count);
    for (size_t i = 0; i < range.count; i++) {
        const pgo_input *input = &s->inputs->list.items[range.first + i];
        bool names_host = s->names_hosts && input->owner == s->ranks->rank;
        pgo_pack_text(out, pgo_str_of(names_host ? s->ranks->host : ""));
        pgo_pack_text(out, pgo_str_of(input->path));
        pgo_put_uleb(out, input->ignored_as);
        pgo_put_uleb(out, input->owner);
        pgo_put_uleb(out, input->weight);
        pgo_put_uleb(out, input->size);
        pgo_put_uleb(out, input->scanned);
    }
}

static void append_range(void *context, pgo_cursor *in)
{
    sharing *s = context;
    pgo_failure *err = in->err;
    for (size_t left = pgo_unpack_count(in); left && pgo_ok(err); left--) {
        if (!PGO_PUSH(&s->inputs->list, err, (pgo_input){0}))
            return;
        pgo_input *input = &s->inputs->list.items[s->inputs->list.count - 1];
        pgo_str host = pgo_unpack_text(in), path = pgo_unpack_text(in);
        pgo_ignored_as ignored_as = (pgo_ignored_as)pgo_unpack_below(in, PGO_IGNORED_KINDS);
        input->path = pgo_format(err, "%.*s%s%.*s", (int)host.size, host.data, host.size ? ":" : "",
                                 (int)path.size, path.data);
        input->owner = (unsigned)pgo_unpack_below(in, s->ranks->size);
        input->weight = pgo_unpack_number(in);
        input->size = pgo_unpack_number(in);
        input->scanned = pgo_unpack_number(in);
        if (ignored_as)
            pgo_input_ignore(input, ignored_as);
        if (input->owner != s->ranks->rank)
            input->status = PGO_INPUT_ELSEWHERE;
        s->inputs->list.count -= !input->path;
    }
}

static void tell_range(void *context, unsigned to, pgo_buffer *out)
{
    const sharing *s = context;
    pack_range(s, pgo_inputs_of_branch(s->ranks, to, s->inputs->list.items, s->inputs->list.count),
               out);
}

static void assign_owners(pgo_input *inputs, size_t count, unsigned ranks)
{
    double all = 0, before = 0;
    for (size_t i = 0; i < count; i++)
        all += (double)inputs[i].size + COST_OF_OPENING;
    for (size_t i = 0; i < count; i++) {
        double cost = (double)inputs[i].size + COST_OF_OPENING;
        inputs[i].owner =
            (unsigned)pgo_min((uint64_t)((before + cost / 2) / all * ranks), ranks - 1);
        if (inputs[i].owner)
            inputs[i].status = PGO_INPUT_ELSEWHERE;
        before += cost;
    }
}

bool pgo_inputs_deal(pgo_inputs *inputs, pgo_rank_group *ranks, pgo_failure *err)
{
    static const pgo_round round = {"shared list", .tell = tell_range, .learn = append_range};
    assign_owners(inputs->list.items, inputs->list.count, ranks->size);
    if (!refuse_streams(inputs, err) ||
        !pgo_ranks_meet(ranks, &round, &(sharing){inputs, ranks}, err))
        return false;
    /* No --failure-mode may take a file system that is not shared for some bad inputs. */
    struct stat status;
    for (size_t i = 0; ranks->rank && i < inputs->list.count; i++) {
        const pgo_input *input = &inputs->list.items[i];
        if (input->status == PGO_INPUT_PENDING && stat(input->path, &status) != 0) {
            pgo_failure_set_errno_in(err, input->path, NULL);
            pgo_failure_advise(err, "all ranks must see the files that rank 0 lists, or with "
                                    "--local each reads its own");
            return false;
        }
    }
    return true;
}

static uint64_t identify_kernel(pgo_failure *err)
{
    char id[PGO_BOOT_ID_SIZE] = {0};
    pgo_os_boot_id(id, err);
    return pgo_md5((pgo_str){id, sizeof id});
}

static bool identify_own_files(sharing *s, pgo_failure *err)
{
    uint64_t kernel = identify_kernel(err);
    for (size_t i = 0; i < s->inputs->list.count && pgo_ok(err); i++) {
        struct stat status;
        if (stat(s->inputs->list.items[i].path, &status) != 0)
            return pgo_fail_errno_in(err, s->inputs->list.items[i].path, NULL);
        (void)PGO_PUSH(&s->file_ids, err,
                       (file_id){kernel, status.st_dev, status.st_ino, s->ranks->rank});
    }
    return pgo_ok(err);
}

static void pack_file_ids(void *context, pgo_buffer *out)
{
    const sharing *s = context;
    pgo_put_bytes(out, s->file_ids.items, s->file_ids.count * sizeof(file_id));
}

static void absorb_file_ids(void *context, unsigned from, pgo_cursor *in)
{
    (void)from;
    sharing *s = context;
    while (pgo_cursor_more(in) && PGO_PUSH(&s->file_ids, in->err, (file_id){0}))
        pgo_unpack_bytes(in, &s->file_ids.items[s->file_ids.count - 1], sizeof(file_id));
}

/* A file that one rank names twice counts twice, as on one machine. */
static bool find_repeats(sharing *s, pgo_failure *err)
{
    const size_t key_size = offsetof(file_id, rank);
    const file_id *all = s->file_ids.items;
    pgo_index firsts = {0};
    s->is_repeat = PGO_NEW(bool, s->file_ids.count, err);
    for (size_t i = 0; s->is_repeat && i < s->file_ids.count && pgo_ok(err); i++) {
        uint64_t hash = pgo_hash_bytes(&all[i], key_size);
        pgo_probe probe = pgo_index_probe(&firsts, hash);
        const file_id *first = NULL;
        for (uint32_t id; !first && pgo_index_next(&firsts, &probe, &id);)
            first = memcmp(&all[id], &all[i], key_size) == 0 ? &all[id] : NULL;
        if (first)
            s->is_repeat[i] = first->rank != all[i].rank;
        else
            pgo_index_add(&firsts, hash, i, err);
    }
    pgo_index_free(&firsts);
    return s->is_repeat && pgo_ok(err);
}

static void tell_repeats(void *context, unsigned to, pgo_buffer *out)
{
    sharing *s = context;
    if (!s->is_repeat && !find_repeats(s, out->err))
        return;
    unsigned end = pgo_ranks_branch_end(s->ranks, to);
    for (size_t i = 0; i < s->file_ids.count; i++)
        if (s->file_ids.items[i].rank >= to && s->file_ids.items[i].rank < end)
            pgo_put_uleb(out, s->is_repeat[i]);
}

static void drop_repeats(void *context, pgo_cursor *in)
{
    sharing *s = context;
    if (!(s->is_repeat = PGO_NEW(bool, s->file_ids.count, in->err)))
        return;
    for (size_t i = 0; i < s->file_ids.count; i++)
        s->is_repeat[i] = pgo_unpack_number(in);
    pgo_input *inputs = s->inputs->list.items;
    size_t kept = 0;
    for (size_t i = 0; i < s->inputs->list.count; i++) {
        inputs[i].owner = s->ranks->rank;
        if (s->is_repeat[i])
            pgo_input_free(&inputs[i]);
        else
            inputs[kept++] = inputs[i];
    }
    s->inputs->list.count = kept;
}

static void pack_list(void *context, pgo_buffer *out)
{
    const sharing *s = context;
    pack_range(s, (pgo_input_range){0, s->inputs->list.count}, out);
}

static void absorb_list(void *context, unsigned from, pgo_cursor *in)
{
    (void)from;
    append_range(context, in);
}

/* In the first round the leader learns who has which file, and tells each rank which to drop. In
 * the second it learns the names of the rest. */
static bool pool(sharing *s, pgo_failure *err)
{
    static const pgo_round files = {"local files", pack_file_ids, absorb_file_ids, tell_repeats,
                                    drop_repeats};
    static const pgo_round lists = {"local lists", pack_list, absorb_list};
    if (!refuse_streams(s->inputs, err) || !identify_own_files(s, err))
        return false;
    if (!pgo_ranks_meet(s->ranks, &files, s, err))
        return false;
    return pgo_ranks_meet(s->ranks, &lists, s, err);
}

bool pgo_inputs_pool(pgo_inputs *inputs, pgo_rank_group *ranks, pgo_failure *err)
{
    sharing s = {inputs, ranks, .names_hosts = true};
    bool ok = pool(&s, err);
    free(s.file_ids.items);
    free(s.is_repeat);
    return ok;
}
