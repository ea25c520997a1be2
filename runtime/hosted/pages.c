#include "pages.h"

#include "../core/values.h"
#include "elf_file.h"
#include "os.h"

#if defined(__x86_64__) || defined(__i386__)
#define LARGEST_PAGE "4096"
#else
#define LARGEST_PAGE "65536"
#endif

/* A piece of a section. R keeps it through --gc-sections, and its number from joining another. */
#define PIECE(section, number, contents)                                                           \
    __asm__(".pushsection " section ",\"awR\",%progbits,unique," #number "\n" contents             \
            "\n.popsection")
#define LABEL(name) ".globl " name "\n.hidden " name "\n" name ":"
#define PAGE_ALIGNED ".balign " LARGEST_PAGE "\n"

/* An empty, aligned piece aligns its section's start and, if it is linked last, its end. The linker
 * pads between it and the piece before, which tells the core where the program's bytes end. */
PIECE("__llvm_prf_cnts", 1, LABEL("pgo_rt_cnts_padding"));
PIECE("__llvm_prf_cnts", 2, PAGE_ALIGNED LABEL("pgo_rt_cnts_padding_end"));
PIECE("__llvm_prf_bits", 1, LABEL("pgo_rt_bits_padding"));
PIECE("__llvm_prf_bits", 2, PAGE_ALIGNED LABEL("pgo_rt_bits_padding_end"));
/* Linkers order such sections by first appearance or by name. Either way this one follows those
 * two, and keeps the program's .bss out of their pages. An empty one would be dropped. */
PIECE("__pgokit_page_break", 1, PAGE_ALIGNED ".byte 0");

extern uint8_t __start___llvm_prf_vals[] PGO_RT_WEAK, __start___llvm_prf_vnds[] PGO_RT_WEAK;

/* Whether the section that begins here is one that only the runtime reads. */
static bool is_movable(const pgo_rt_span sections[PGO_RT_PARTS], const uint8_t *start)
{
    return start == sections[PGO_RT_RECORDS].at || start == sections[PGO_RT_VTABLES].at ||
           start == __start___llvm_prf_vals || start == __start___llvm_prf_vnds;
}

/* Only the section headers tell who owns a byte, and they are not loaded. */
static int check_neighbours(const pgo_rt_span sections[PGO_RT_PARTS], const uint8_t *from,
                            const uint8_t *to)
{
    pgo_rt_elf_file file;
    int error = pgo_rt_open_elf(&file);
    if (error)
        return error == -EMFILE ? error : PGO_RT_UNALIGNED;
    for (size_t i = 0; i < file.sections && !error; i++) {
        const ElfW(Shdr) *section = pgo_rt_elf_section(&file, i);
        if (!section) {
            error = PGO_RT_UNALIGNED;
        } else if (section->sh_flags & SHF_ALLOC && section->sh_size) {
            const uint8_t *start = (uint8_t *)(pgo_rt_load_bias() + section->sh_addr);
            if (start >= from && start < to && !is_movable(sections, start))
                error = PGO_RT_UNALIGNED;
        }
    }
    pgo_rt_close(file.fd);
    return error;
}

/* Counts the values of a function's old sites again, which puts them in its new ones. */
static void recount_values(const pgo_rt_module *m, uint8_t *old_record)
{
    const pgo_rt_function *old = (const pgo_rt_function *)(old_record + m->format->function_at);
    for (size_t site = old->sites ? pgo_rt_site_count(m->format, old) : 0; site--;)
        for (const pgo_rt_value *known = old->sites[site]; known; known = known->next)
            __llvm_profile_instrument_target_value(known->value, old_record, (uint32_t)site,
                                                   known->count);
}

/* Copies the records and vtables, and gives up the compiler's sites and store of values. A copied
 * record's pointers are still relative to its old place, which the module's deltas describe. */
static int move_records(pgo_rt_module *m)
{
    pgo_rt_span *records = &m->parts[PGO_RT_RECORDS], *vtables = &m->parts[PGO_RT_VTABLES];
    size_t room = m->records * m->format->record_size;
    if (!pgo_rt_renew_store(room + vtables->size))
        return -ENOMEM;
    uint8_t *old = records->at, *copy = pgo_rt_allocate(room + vtables->size);
    if (!copy)
        return -ENOMEM;
    pgo_rt_copy(copy, old, records->size);
    pgo_rt_copy(copy + room, vtables->at, vtables->size);
    records->at = copy;
    vtables->at = copy + room;
    pgo_rt_drop_sites(m);
    PGO_RT_RELEASE(&pgo_rt_core.records_shift, (uintptr_t)copy - (uintptr_t)old);
    for (size_t i = 0; i < m->records; i++)
        recount_values(m, old + i * m->format->record_size);
    return 0;
}

int pgo_rt_clear_pages(pgo_rt_module *m, unsigned part, size_t page)
{
    pgo_rt_span sections[PGO_RT_PARTS];
    pgo_rt_find_sections(sections);
    const pgo_rt_span *section = &sections[part];
    size_t mapped = m->parts[part].size + pgo_rt_padding(m->parts[part].size, page);
    if (!mapped)
        return 0;
    if (pgo_rt_padding((uintptr_t)section->at, page))
        return PGO_RT_UNALIGNED;
    if (mapped <= section->size)
        return 0;
    int error = check_neighbours(sections, section->at + section->size, section->at + mapped);
    if (error || pgo_rt_core.records_shift)
        return error;
    return move_records(m);
}
