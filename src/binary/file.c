#include "binary/file.h"

#include "base/os.h"
#include "base/same_file.h"
#include "base/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The one file in a bundle's folder. Finder leaves hidden ones there. */
static char *only_file_in(DIR *folder, const char *folder_path, pgo_failure *err)
{
    char *path = NULL;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && ++count == 1)
            path = pgo_format(err, "%s/%s", folder_path, entry->d_name);
    if (count == 1)
        return path;
    free(path);
    pgo_failure_set_in(err, folder_path, PGO_INCOMPATIBLE,
                       "the dSYM bundle holds %zu files instead of one", count);
    pgo_failure_advise(err, count ? "give the one for the program" : "run dsymutil again");
    return NULL;
}

/* `path`, or if it is a dSYM bundle, the file inside; owned. */
static char *enter_bundle(const char *path, pgo_failure *err)
{
    char *folder_path = pgo_format(err, "%s/Contents/Resources/DWARF", path);
    if (!folder_path)
        return NULL;
    char *found;
    DIR *folder = opendir(folder_path);
    if (folder) {
        found = only_file_in(folder, folder_path, err);
        closedir(folder);
    } else {
        found = pgo_format(err, "%s", path);
    }
    free(folder_path);
    return found;
}

static void load(pgo_binary_file *file, int fd, size_t size, pgo_failure *err)
{
    if (file->access == PGO_BINARY_COPIED) {
        pgo_source source = {.fd = fd, .is_file = true, .size = size};
        file->bytes = pgo_source_head(&source, size, err);
        file->copy = source.storage.items;
        return;
    }
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        pgo_failure_set_errno(err, "cannot map the file");
    else
        file->bytes = (pgo_str){data, size};
}

static bool open_and_load(pgo_binary_file *file, pgo_failure *err)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &file->status) != 0)
        pgo_failure_set(err, PGO_SYSTEM, "%s", strerror(errno));
    else if (S_ISREG(file->status.st_mode) && file->status.st_size > 0)
        load(file, fd, (size_t)file->status.st_size, err);
    if (fd >= 0)
        close(fd);
    pgo_failure_in(err, file->path);
    return pgo_ok(err);
}

pgo_binary_file *pgo_binary_file_open(const char *path, pgo_binary_access access, pgo_failure *err)
{
    if (!pgo_ok(err))
        return NULL;
    pgo_binary_file *file = PGO_NEW(pgo_binary_file, 1, err);
    if (!file)
        return NULL;
    *file = (pgo_binary_file){enter_bundle(path, err), access, {"", 0}};
    if (file->path && open_and_load(file, err))
        return file;
    pgo_binary_file_close(file);
    return NULL;
}

void pgo_binary_file_close(pgo_binary_file *file)
{
    if (!file)
        return;
    if (file->access == PGO_BINARY_MAPPED && file->bytes.size)
        munmap((void *)file->bytes.data, file->bytes.size);
    free(file->copy);
    free(file->path);
    free(file);
}

bool pgo_binary_file_is_unchanged(const pgo_binary_file *file, pgo_failure *err)
{
    struct stat now;
    if (stat(file->path, &now) == 0 && pgo_is_same_file(&now, &file->status))
        pgo_check_unwritten(file->path, &file->status, &now, err);
    return pgo_ok(err);
}

void pgo_binary_file_evict(const pgo_binary_file *file, pgo_str part)
{
    /* A part that was copied or uncompressed has no file behind it, and would be lost. */
    size_t start = (uintptr_t)part.data - (uintptr_t)file->bytes.data;
    if (file->copy || start >= file->bytes.size || part.size > file->bytes.size - start)
        return;
    pgo_os_evict(part.data, part.size);
}
