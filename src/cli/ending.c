#include "cli/ending.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

int cli_imitate_ending(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* ours would replace the command's */
    signal(WTERMSIG(wait_status), SIG_DFL);
    raise(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}
