#include <link.h>
#include <sys/auxv.h>

#include "../core/system.h"
#include "modules.h"

extern const ElfW(Ehdr) __ehdr_start PGO_RT_WEAK;

typedef struct {
    pgo_rt_message message;
    uint64_t detail;
    int answers;
} broadcast;

static int deliver(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    broadcast *b = context;
    pgo_rt_span note;
    if (!pgo_rt_find_note(module->dlpi_addr, module->dlpi_phdr, module->dlpi_phnum,
                          PGO_RT_NOTE_OWNER, PGO_RT_NOTE_TYPE, &note))
        return 0;
    intptr_t distance = *(const int32_t *)note.at;
    pgo_rt_receiver *receive = (pgo_rt_receiver *)((uintptr_t)note.at + (uintptr_t)distance);
    b->answers |= receive(b->message, b->detail);
    return 0;
}

int pgo_rt_broadcast(pgo_rt_message message, uint64_t detail)
{
    broadcast b = {message, detail, 0};
    dl_iterate_phdr(deliver, &b);
    return b.answers;
}

bool pgo_rt_is_executable(void)
{
    return !&__ehdr_start || getauxval(AT_PHDR) == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff;
}

static int take_own_path(struct dl_phdr_info *module, size_t size, void *path)
{
    (void)size;
    if (module->dlpi_addr != pgo_rt_load_bias())
        return 0;
    *(const char **)path = module->dlpi_name;
    return 1;
}

const char *pgo_rt_module_path(void)
{
    const char *path = NULL;
    if (pgo_rt_is_executable())
        return (const char *)getauxval(AT_EXECFN);
    dl_iterate_phdr(take_own_path, &path);
    return path;
}
