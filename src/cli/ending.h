/* For the commands that run another program. */
#ifndef CLI_ENDING_H
#define CLI_ENDING_H

/* Ends as that program did, so that a shell sees no difference: dies of its signal, or gives its
 * exit status. */
int cli_imitate_ending(int wait_status);

#endif
