#include "mpi/transport.h"

#include "cli/console.h"

#include <mpi.h>
#include <time.h>

/* MPI counts in ints, so a message goes in pieces. The first that is not full ends it. */
enum { PIECE_SIZE = 1 << 20, TAG = 0 };
enum { EAGER_POLLS = 200, LONGEST_NAP_NS = 1000000, NAP_STEP_NS = 2000 };

/* MPI's own waits spin, on cores that the ranks which are still merging need. */
static void doze_until_done(MPI_Request request)
{
    int is_done = 0;
    for (uint64_t polls = 0; !is_done; polls++) {
        if (polls > EAGER_POLLS) {
            uint64_t nap = pgo_min((polls - EAGER_POLLS) * NAP_STEP_NS, LONGEST_NAP_NS);
            nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
        }
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    }
}

static void send_message(pgo_rank_group *ranks, unsigned to, pgo_str message)
{
    cli_mpi_ranks *mpi = (cli_mpi_ranks *)ranks;
    mpi->sent += message.size;
    mpi->largest = pgo_max(mpi->largest, message.size);
    for (size_t size = PIECE_SIZE; size == PIECE_SIZE; message = pgo_str_after(message, size)) {
        size = pgo_min(message.size, PIECE_SIZE);
        MPI_Request request;
        MPI_Isend(message.data, (int)size, MPI_BYTE, (int)to, TAG, MPI_COMM_WORLD, &request);
        doze_until_done(request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void receive_message(pgo_rank_group *ranks, unsigned from, pgo_buffer *message)
{
    for (int size = PIECE_SIZE; size == PIECE_SIZE;) {
        char *room = pgo_put_space(message, PIECE_SIZE);
        if (!room) {
            pgo_failure_at(message->err, "rank %u on %s", ranks->rank, ranks->host);
            cli_console_error(pgo_describe(message->err).message);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
        MPI_Request request;
        MPI_Status status;
        MPI_Irecv(room, PIECE_SIZE, MPI_BYTE, (int)from, TAG, MPI_COMM_WORLD, &request);
        doze_until_done(request);
        MPI_Wait(&request, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        message->size -= (size_t)(PIECE_SIZE - size);
    }
    ((cli_mpi_ranks *)ranks)->received += message->size;
}

void cli_mpi_join(cli_mpi_ranks *mpi)
{
    static char host[MPI_MAX_PROCESSOR_NAME];
    int rank, size, threading, host_size;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(host, &host_size);
    *mpi = (cli_mpi_ranks){{(unsigned)rank, (unsigned)size, host, send_message, receive_message}};
}

void cli_mpi_leave(cli_mpi_ranks *mpi)
{
    pgo_arena_free(&mpi->ranks.arena);
    MPI_Finalize();
}
