#include "pgokit/convert.h"

#include "api/failure.h"
#include "api/options.h"
#include "gen/gen.h"

static bool convert(const char *binary, const char *const *recordings, size_t count,
                    const char *output, const pgo_convert_options *options, pgo_failure *err)
{
    pgo_convert_options o;
    pgo_gen_options gen = PGO_GEN_DEFAULTS;
    if (!pgo_take_options(&o, sizeof o, PGO_SIZE_THROUGH(pgo_convert_options, dwp), options, err) ||
        !pgo_take_format(o.format, &gen.encoding.format, err))
        return false;
    if (count == 0)
        return pgo_fail_in(err, binary, PGO_INVALID, "there is no recording to convert");
    pgo_gen_input *inputs = PGO_NEW(pgo_gen_input, count, err);
    if (!inputs)
        return false;
    for (size_t i = 0; i < count; i++)
        inputs[i] = (pgo_gen_input){recordings[i], PGO_GEN_RECORDING};
    gen.inputs = inputs;
    gen.input_count = count;
    gen.binaries = &binary;
    gen.binary_count = binary ? 1 : 0;
    gen.binary_access = PGO_BINARY_COPIED;
    gen.debug_binary = o.debug_binary;
    gen.dwp = o.dwp;
    gen.is_kernel = o.is_kernel;
    gen.has_pid = o.pid != 0;
    gen.pid = o.pid;
    gen.contexts.ignores_stacks = o.ignores_stacks;
    gen.output = output;
    gen.threads = o.threads;
    gen.observer = o.observer;
    pgo_gen_account account;
    pgo_gen(&gen, &account, err);
    pgo_gen_account_free(&account);
    free(inputs);
    return pgo_ok(err);
}

bool pgo_convert(const char *binary, const char *const *recordings, size_t count,
                 const char *output, const pgo_convert_options *options, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    bool result = convert(binary, recordings, count, output, options, &err);
    pgo_api_leave(&err, error);
    return result;
}
