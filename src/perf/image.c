#include "perf/image.h"

#include "base/number.h"

#include <strings.h>
#include <sys/stat.h>

#define KERNEL_NAME "[kernel.kallsyms]"

enum { SMALLEST_PAGE = 4096 };

uint64_t pgo_preferred_base(const pgo_binary *binary, uint64_t page_size)
{
    if (binary->format == PGO_BINARY_COFF)
        return binary->image_base;
    for (size_t i = 0; i < binary->segment_count; i++)
        if (binary->segments[i].is_executable)
            return binary->segments[i].address & ~(page_size - 1);
    return 0;
}

static pgo_str after_last(pgo_str text, char separator)
{
    pgo_str before, after;
    return pgo_str_split_last(text, separator, &before, &after) ? after : text;
}

static pgo_image_kind kind_of(const pgo_image_options *options)
{
    if (options->binary->format == PGO_BINARY_COFF)
        return PGO_IMAGE_WINDOWS;
    if (options->binary->is_relocatable)
        return PGO_IMAGE_MODULE;
    return options->is_kernel ? PGO_IMAGE_KERNEL : PGO_IMAGE_PROGRAM;
}

void pgo_image_init(pgo_image *image, const pgo_image_options *options)
{
    const pgo_binary *binary = options->binary;
    *image = (pgo_image){
        .binary = binary,
        .symbols = options->symbols,
        .kind = kind_of(options),
        .base = pgo_preferred_base(binary, options->page_size),
        .name = after_last(pgo_str_of(binary->path), '/'),
        .real_path = realpath(binary->path, NULL),
        .recorded_path = options->recorded_path,
    };
    image->real_name =
        image->real_path ? after_last(pgo_str_of(image->real_path), '/') : image->name;
    struct stat status;
    if (stat(binary->path, &status) == 0) {
        image->device = status.st_dev;
        image->inode = status.st_ino;
    }
}

void pgo_image_free(pgo_image *image)
{
    free(image->real_path);
}

pgo_build_match pgo_image_compare_build(const pgo_image *image, const pgo_fingerprint *recorded)
{
    /* Whether and how perf spells the id of a PE image depends on how perf was built. */
    if (image->binary->format != PGO_BINARY_ELF)
        return PGO_BUILD_UNKNOWN;
    return pgo_binary_is_build(image->binary, recorded);
}

/* "snd-hda" of "snd-hda.ko", "snd-hda.ko.xz" and "[snd-hda]"; empty for anything else. */
static pgo_str module_name(pgo_str name)
{
    if (name.size > 2 && name.data[0] == '[' && name.data[name.size - 1] == ']')
        return (pgo_str){name.data + 1, name.size - 2};
    pgo_str stem, suffix;
    pgo_str_split(name, '.', &stem, &suffix);
    return pgo_str_is(suffix, "ko") || pgo_str_starts(suffix, "ko.") ? stem : (pgo_str){"", 0};
}

/* The kernel spells each '-' of a module's name as '_'. */
static bool is_same_module(pgo_str a, pgo_str b)
{
    if (a.size != b.size || a.size == 0)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if ((a.data[i] == '-' ? '_' : a.data[i]) != (b.data[i] == '-' ? '_' : b.data[i]))
            return false;
    return true;
}

static bool is_same_name(pgo_image_kind kind, pgo_str ours, pgo_str theirs)
{
    if (kind == PGO_IMAGE_WINDOWS) {
        theirs = after_last(theirs, '\\');
        return ours.size == theirs.size && strncasecmp(ours.data, theirs.data, ours.size) == 0;
    }
    return pgo_str_equal(ours, theirs) ||
           (kind == PGO_IMAGE_MODULE && is_same_module(module_name(ours), module_name(theirs)));
}

pgo_str pgo_mapped_path(pgo_str path)
{
    static const char deleted[] = " (deleted)";
    size_t mark = sizeof deleted - 1;
    if (path.size > mark && pgo_str_is(pgo_str_after(path, path.size - mark), deleted))
        path.size -= mark;
    return path;
}

bool pgo_image_has_name(const pgo_image *image, pgo_str path)
{
    pgo_str name = after_last(pgo_mapped_path(path), '/');
    if (image->kind == PGO_IMAGE_KERNEL)
        return pgo_str_is(name, KERNEL_NAME) || pgo_str_is(name, KERNEL_NAME "_text") ||
               pgo_str_is(name, KERNEL_NAME "_stext");
    return is_same_name(image->kind, image->name, name) ||
           is_same_name(image->kind, image->real_name, name);
}

bool pgo_image_matches(const pgo_image *image, const pgo_mmap *map, pgo_build_match build)
{
    if (build != PGO_BUILD_UNKNOWN)
        return build == PGO_BUILD_SAME;
    if (image->recorded_path)
        return pgo_str_is(map->path, image->recorded_path);
    return pgo_image_has_name(image, map->path) ||
           (map->inode && map->inode == image->inode && map->device == image->device);
}

/* The kernel's event starts at the symbol that its name ends with, and the kernel moves by whole
 * pages. Without such a symbol, it starts at the text segment. */
static uint64_t kernel_shift(const pgo_image *image, const pgo_mmap *map)
{
    pgo_str suffix = after_last(map->path, ']');
    const char *name = pgo_str_is(suffix, "_stext") ? "_stext" : "_text";
    const pgo_symbol *symbol = image->symbols ? pgo_symbols_named(image->symbols, name) : NULL;
    if (symbol && (symbol->address - map->start) % SMALLEST_PAGE == 0)
        return symbol->address - map->start;
    return image->base - map->start;
}

static pgo_window file_window(const pgo_segment *segment, const pgo_mmap *map)
{
    uint64_t first = pgo_max(segment->offset, map->offset);
    uint64_t end = pgo_min(pgo_add_saturating(segment->offset, segment->memory_size),
                           pgo_add_saturating(map->offset, map->size));
    uint64_t start = map->start + (first - map->offset);
    return (pgo_window){start, first < end ? end - first : 0,
                        segment->address + (first - segment->offset) - start};
}

pgo_window pgo_image_window(const pgo_image *image, const pgo_segment *segment, const pgo_mmap *map)
{
    if (!segment->is_executable)
        return (pgo_window){0};
    if (map && image->kind == PGO_IMAGE_PROGRAM)
        return file_window(segment, map);
    uint64_t shift = 0;
    if (map && image->kind == PGO_IMAGE_KERNEL)
        shift = kernel_shift(image, map);
    else if (map && image->kind == PGO_IMAGE_MODULE)
        shift = segment->address - map->start;
    else if (map)
        shift = image->base - map->start;
    return (pgo_window){segment->address - shift, segment->memory_size, shift};
}

uint64_t pgo_image_code_at_offset(const pgo_image *image, uint64_t offset)
{
    for (size_t i = 0; i < image->binary->segment_count; i++) {
        const pgo_segment *segment = &image->binary->segments[i];
        if (segment->is_executable && offset - segment->offset < segment->memory_size)
            return segment->address + (offset - segment->offset);
    }
    return PGO_OUTSIDE;
}

bool pgo_image_holds(const pgo_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->binary->segment_count; i++)
        if (address - image->binary->segments[i].address < image->binary->segments[i].memory_size)
            return true;
    return false;
}
