#include "api/options.h"

#include "base/alloc.h"
#include "base/number.h"

#include <string.h>

bool pgo_take_options(void *ours, size_t size, size_t first_size, const void *theirs,
                      pgo_failure *err)
{
    enum { MAX_SIZE = 4096 };
    memset(ours, 0, size);
    if (!theirs || !pgo_ok(err))
        return pgo_ok(err);
    size_t their_size = *(const size_t *)theirs;
    if (their_size < first_size || their_size > MAX_SIZE)
        return pgo_fail(err, PGO_INVALID,
                        "the options say that their size is %zu; set `size` to their sizeof",
                        their_size);
    for (size_t at = size; at < their_size; at++)
        if (((const char *)theirs)[at])
            return pgo_fail(err, PGO_UNSUPPORTED,
                            "the option at byte %zu of its struct is newer than libpgokit %s; "
                            "update the library",
                            at, PGOKIT_VERSION);
    memcpy(ours, theirs, pgo_min(size, their_size));
    return true;
}

bool pgo_take_format(pgo_output_format format, pgo_sample_format *for_samples, pgo_failure *err)
{
    static const pgo_sample_format formats[] = {[PGO_FORMAT_DEFAULT] = PGO_SAMPLE_EXTENDED,
                                                [PGO_FORMAT_TEXT] = PGO_SAMPLE_TEXT,
                                                [PGO_FORMAT_BINARY] = PGO_SAMPLE_BINARY,
                                                [PGO_FORMAT_GCC] = PGO_SAMPLE_GCOV};
    if ((size_t)format >= PGO_COUNT(formats))
        return pgo_fail(err, PGO_UNSUPPORTED, "libpgokit %s has no output format %u",
                        PGOKIT_VERSION, (unsigned)format);
    *for_samples = formats[format];
    return true;
}
