#include "gen/options.h"

#include "profile/inputs.h"

static bool would_replace(const char *output, const char *input)
{
    struct stat status;
    if (!output || stat(output, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    return pgo_output_is_input(output, input);
}

bool pgo_gen_spares(const pgo_gen_options *options, const char *input, pgo_failure *err)
{
    bool by_output = !options->as_llvm && would_replace(options->output, input);
    if (!by_output && !would_replace(options->report, input))
        return true;
    return pgo_fail_in(err, input, PGO_INVALID,
                       "the %s would replace this input; name another file for it",
                       by_output ? "output" : "report");
}
