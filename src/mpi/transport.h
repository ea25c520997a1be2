/* A group of ranks whose messages go over MPI. No other file knows MPI. */
#ifndef MPI_TRANSPORT_H
#define MPI_TRANSPORT_H

#include "merge/ranks/group.h"

typedef struct cli_mpi_ranks {
    pgo_rank_group ranks;
    uint64_t sent, received; /* bytes */
    uint64_t largest;        /* of the messages that it sent */
} cli_mpi_ranks;

/* Once in a process. A failure of MPI, here or later, ends all ranks. */
void cli_mpi_join(cli_mpi_ranks *mpi);
void cli_mpi_leave(cli_mpi_ranks *mpi);

#endif
