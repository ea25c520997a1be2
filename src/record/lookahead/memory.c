#include "record/lookahead/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static int open_file_of(pid_t thread, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", thread, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool pgo_memory_open(pgo_memory *memory, pid_t thread)
{
    *memory = (pgo_memory){thread, .contents = open_file_of(thread, "mem")};
    if (memory->contents < 0)
        return false;
    memory->page_map = open_file_of(thread, "pagemap");
    if (memory->page_map < 0)
        close(memory->contents);
    return memory->page_map >= 0;
}

void pgo_memory_close(const pgo_memory *memory)
{
    close(memory->page_map);
    close(memory->contents);
}

/* Both files are empty once the process has ended. */
static bool read_at(int fd, uint64_t offset, void *to, size_t size)
{
    errno = ESRCH;
    return preadv(fd, &(struct iovec){to, size}, 1, (off_t)offset) == (ssize_t)size;
}

bool pgo_memory_read(const pgo_memory *memory, uint64_t address, void *to, size_t size)
{
    enum { PRESENT_BIT = 63 };
    for (uint64_t page = address / PGO_PAGE_SIZE; page <= (address + size - 1) / PGO_PAGE_SIZE;
         page++) {
        uint64_t entry;
        if (!read_at(memory->page_map, page * sizeof entry, &entry, sizeof entry))
            return false;
        if (!(entry >> PRESENT_BIT)) {
            errno = EFAULT;
            return false;
        }
    }
    return read_at(memory->contents, address, to, size);
}
