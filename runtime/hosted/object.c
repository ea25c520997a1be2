/* Writing to a FILE of the program's own. */
#include <fcntl.h>

#include "continuous.h"
#include "control.h"
#include "os.h"

static int write_bytes(void *object, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, object) == size ? 0 : -errno;
}

/* Continuous mode opens the file again by this name, to add the values. */
static int flush_and_name(pgo_rt_request *r)
{
    pgo_rt_descriptor_path(r->path, "self", fileno(r->settings->object));
    return pgo_rt_checked(fflush(r->settings->object));
}

static int merge_into(pgo_rt_request *r)
{
    int error = flush_and_name(r), fd = fileno(r->settings->object);
    if (error)
        return error;
    /* In append mode Linux ignores the offset of a write. */
    int flags = PGO_RT_CALL(fcntl, fd, F_GETFL);
    PGO_RT_CALL(fcntl, fd, F_SETFL, flags & ~O_APPEND);
    r->pooled = true;
    r->file.fd = fd;
    error = pgo_rt_update(r, false);
    PGO_RT_CALL(fcntl, fd, F_SETFL, flags);
    return error == PGO_RT_KEEP_APART ? -EBADMSG : error;
}

static int write_to(pgo_rt_request *r)
{
    if (r->pooled)
        return merge_into(r);
    pgo_rt_sink sink = {write_bytes, r->settings->object};
    int error = pgo_rt_put_profile(&sink, r->module, 0, r->mark);
    int flushed = flush_and_name(r);
    return error ? error : flushed;
}

static void write_while_open(void *unused)
{
    (void)unused;
    if (pgo_rt_chosen.object)
        pgo_rt_write_for_exit();
}

/* The destructor of a global may close the FILE, so this write comes before those. */
__attribute__((constructor)) static void register_write(void)
{
    __cxa_atexit(write_while_open, NULL, &__dso_handle);
}

int __llvm_profile_set_file_object(FILE *file, int merge)
{
    pgo_rt_settings chosen = pgo_rt_chosen;
    chosen.object = file;
    chosen.save_to_object = merge ? merge_into : write_to;
    if (pgo_rt_is_mapped() && file && !merge) {
        char number[16];
        pgo_rt_text text = pgo_rt_open_text(number, sizeof number);
        pgo_rt_add_decimal(&text, (unsigned)fileno(file));
        pgo_rt_say("Warning: __llvm_profile_set_file_object(fd=@)"
                   " not supported in continuous sync mode when merging is disabled",
                   number, NULL);
        return 1;
    }
    if (pgo_rt_is_mapped() && file != pgo_rt_chosen.object) {
        pgo_rt_flush();
        if (pgo_rt_run(pgo_rt_mapping_job, &chosen))
            return 1;
    }
    pgo_rt_chosen = chosen;
    return 0;
}
