#include "gen/gcc/target.h"

#include "binary/compiler.h"

typedef struct builder {
    pgo_compiler compiler;
    uint64_t count; /* of the ranges that ran in its code */
} builder;

/* One for each release of GCC, and one for all other compilers. */
typedef PGO_VEC(builder) builders;

static bool add_count(builders *all, pgo_compiler compiler, uint64_t count, pgo_failure *err)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].compiler.gcc_release == compiler.gcc_release)
            return pgo_sample_bump(&all->items[i].count, count);
    return PGO_PUSH(all, err, (builder){compiler, count});
}

/* The busiest GCC and the other compilers. Each has an empty title if none of its code ran. */
static void find_builders(const pgo_conversion *conversion, builder *gcc, builder *other)
{
    const pgo_program *program = &conversion->program;
    const pgo_function_part *part = NULL;
    pgo_compiler compiler = {0};
    builders all = {0};
    for (size_t i = 0; i < conversion->counts.ranges.entries.count; i++) {
        pgo_count_entry range = conversion->counts.ranges.entries.items[i];
        if (!part || range.a < part->start || range.a >= part->end) {
            part = pgo_function_part_at(&program->functions, range.a);
            compiler = pgo_compiler_at(program->debug, range.a, conversion->err);
        }
        if (compiler.title.size && !add_count(&all, compiler, range.count, conversion->err))
            break;
    }
    for (size_t i = 0; i < all.count; i++) {
        builder *kind = all.items[i].compiler.gcc_release ? gcc : other;
        if (all.items[i].count >= kind->count)
            *kind = all.items[i];
    }
    free(all.items);
}

static bool refuse(const pgo_conversion *conversion, pgo_compiler compiler, const char *reader,
                   const char *remedy)
{
    pgo_failure_set_in(conversion->err, conversion->program.binary->path, PGO_INCOMPATIBLE,
                       "was built by %.*s, and %s would give its counts to other branches",
                       PGO_STR_ARG(compiler.title), reader);
    pgo_failure_advise(conversion->err, "%s", remedy);
    return false;
}

static pgo_gcc_target for_gcc_format(const pgo_conversion *conversion, builder gcc, builder other)
{
    const pgo_gen_options *options = conversion->options;
    const char *path = conversion->program.binary->path;
    const pgo_gcc_release *wanted = pgo_gcc_release_numbered(options->encoding.gcc_release),
                          *built = pgo_gcc_release_numbered(gcc.compiler.gcc_release);
    if (other.count > gcc.count && !(wanted && gcc.count))
        refuse(conversion, other.compiler, "GCC",
               gcc.count ? "give --for gcc-N for the lesser part that GCC built"
                         : "record a build by GCC, or leave out --format=gcc and --for");
    else if (!wanted && !built && conversion->sampled.count)
        pgo_failure_set_in(conversion->err, path, PGO_INCOMPATIBLE,
                           "does not say that GCC 12 or later built it; name the release that will "
                           "read the profile, as in --for gcc-15");
    if (!pgo_ok(conversion->err))
        return (pgo_gcc_target){0};
    const pgo_gcc_release *reader = wanted ? wanted : built;
    if (gcc.count && !built)
        built = pgo_gcc_release_numbered(PGO_OLDEST_GCC);
    return (pgo_gcc_target){reader, built ? built : reader};
}

/* In LLVM's formats, GCC's counts serve the questions and `merge --gcc`. */
static pgo_gcc_target for_other_format(const pgo_conversion *conversion, builder gcc, builder other)
{
    const pgo_gen_options *options = conversion->options;
    if (!gcc.count || other.count)
        return (pgo_gcc_target){0};
    /* In a whole program, the libraries that another compiler built do no harm. */
    bool is_first = !conversion->follows_others;
    if (options->is_for_llvm && is_first)
        refuse(conversion, gcc.compiler, "Clang or rustc",
               "record a build by the compiler that will read the profile");
    else if (is_first)
        pgo_warn(options->observer,
                 "%s was built by %.*s, so its profile would mislead Clang; --format=gcc writes "
                 "the one for -fauto-profile",
                 conversion->program.binary->path, PGO_STR_ARG(gcc.compiler.title));
    const pgo_gcc_release *built = pgo_gcc_release_numbered(gcc.compiler.gcc_release);
    bool needs_llvms = conversion->account->has_contexts || options->accesses;
    return (pgo_gcc_target){needs_llvms ? NULL : built, built};
}

pgo_gcc_target pgo_conversion_choose_gcc(pgo_conversion *conversion)
{
    const pgo_gen_options *options = conversion->options;
    bool is_gcc_format = options->encoding.format == PGO_SAMPLE_GCOV;
    pgo_gcc_target target = {0};
    if (options->as_llvm && !is_gcc_format)
        return target;
    builder gcc = {0}, other = {0};
    find_builders(conversion, &gcc, &other);
    if (is_gcc_format && !conversion->account->has_contexts)
        target = for_gcc_format(conversion, gcc, other);
    else if (!is_gcc_format && !conversion->program.probes)
        target = for_other_format(conversion, gcc, other);
    if (target.reader)
        conversion->profile->traits.numberings = target.reader->numbering;
    else if (!is_gcc_format)
        conversion->profile->traits.numberings = PGO_NUMBERED_BY_LLVM;
    return target;
}
