/* pgokit-mpi: the command line of pgokit, with one command that ranks run. Only rank 0 prints. */
#include "cli/merge.h"

#include "base/map.h"
#include "cli/commands.h"
#include "mpi/transport.h"

typedef struct settings {
    bool is_local, shows_traffic;
} settings;

static const cli_option options[] = {
    {"local", CLI_FLAG, offsetof(settings, is_local), NULL,
     "Each rank finds the inputs on its own host, instead of taking a part of rank 0's"},
    {"show-traffic", CLI_FLAG, offsetof(settings, shows_traffic), NULL,
     "Say how many bytes the ranks exchanged"},
    {0},
};

static const cli_group group = {"Many machines", options, sizeof(settings)};

/* What a rank, and the ranks of its branch, have to say at the end. */
typedef struct rank_state {
    cli_mpi_ranks mpi;
    const pgo_observer *console;
    pgo_buffer warnings; /* that rank 0 has yet to get */
    pgo_map known;       /* the hashes of all warnings so far */
    bool shows_traffic;
} rank_state;

static rank_state this_rank;

/* Hosts that read one program warn alike. */
static bool is_new(rank_state *v, pgo_str text)
{
    size_t before = v->known.count;
    pgo_map_insert(&v->known, pgo_hash_bytes(text.data, text.size), v->warnings.err);
    return v->known.count > before;
}

static void take_message(void *context, pgo_severity severity, const char *text)
{
    rank_state *v = context;
    bool is_news = severity == PGO_WARNING && is_new(v, pgo_str_of(text));
    if (pgo_ranks_is_leader(&v->mpi.ranks))
        v->console->message(v->console->context, severity, text);
    else if (is_news)
        pgo_put_bytes(&v->warnings, text, strlen(text) + 1);
}

static void pack_final_part(void *context, pgo_buffer *out)
{
    const rank_state *v = context;
    pgo_put_uleb(out, v->mpi.sent);
    pgo_put_uleb(out, v->mpi.largest);
    pgo_put_bytes(out, v->warnings.data, v->warnings.size);
}

static void absorb_final_part(void *context, unsigned from, pgo_cursor *in)
{
    (void)from;
    rank_state *v = context;
    v->mpi.sent += pgo_unpack_number(in);
    v->mpi.largest = pgo_max(v->mpi.largest, pgo_unpack_number(in));
    while (pgo_cursor_more(in)) {
        pgo_str text = pgo_read_string(in, "a warning");
        if (pgo_ok(in->err) && !pgo_map_find(&v->known, pgo_hash_bytes(text.data, text.size)))
            take_message(v, PGO_WARNING, text.data);
    }
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    this_rank.console = args->observer;
    this_rank.warnings.err = err;
    this_rank.shows_traffic = s->shows_traffic;
    cli_args own_args = *args;
    own_args.observer = &(pgo_observer){.message = take_message, .context = &this_rank};
    cli_run_merge(&own_args, &this_rank.mpi.ranks, s->is_local, err);
    return 0;
}

/* Even a rank that could not read its arguments comes here, or the others would wait for ever. */
static void finish(pgo_failure *err)
{
    static const pgo_round last_round = {"end", pack_final_part, absorb_final_part};
    rank_state *v = &this_rank;
    uint64_t received = v->mpi.received; /* like the other figures, without the last round */
    bool ok = pgo_ranks_meet(&v->mpi.ranks, &last_round, v, err);

    /* The job's status is rank 0's. A launcher that saw another rank fail first could end rank 0
     * before it has said why. */
    if (!pgo_ranks_is_leader(&v->mpi.ranks))
        pgo_failure_clear(err);
    else if (ok && v->shows_traffic)
        pgo_note(v->console,
                 "%u ranks exchanged %" PRIu64 " bytes; rank 0 received %" PRIu64
                 ", and the largest message had %" PRIu64,
                 v->mpi.ranks.size, v->mpi.sent, received, v->mpi.largest);
    pgo_buffer_free(&v->warnings);
    pgo_map_free(&v->known);
}

static const cli_command command = {
    .name = "merge",
    .summary = "Merge profiles on many hosts. Start it with mpiexec.",
    .operands = "FILE|DIRECTORY|@RESPONSE_FILE...",
    .example = "--local -o app.profdata /var/profiles/",
    .groups = (const cli_group *const[]){&group, CLI_MERGE_GROUPS, NULL},
    .renews_operands = true,
    .run = run,
};

const cli_product cli_this_product = {
    "pgokit-mpi", "Merge the profiles of PGO and coverage that lie on many hosts.",
    "Start one rank on each host with mpiexec. The result is that of pgokit merge."};

const cli_command *const cli_commands[] = {&command, &cli_manual_command, NULL};

int main(int argc, char **argv)
{
    /* The build runs this command, where MPI need not be able to start. */
    if (argc > 1 && strcmp(argv[1], cli_manual_command.name) == 0)
        return cli_main(argc, argv, NULL);
    cli_mpi_join(&this_rank.mpi);
    int status = cli_main(argc, argv, finish);
    cli_mpi_leave(&this_rank.mpi);
    return status;
}
