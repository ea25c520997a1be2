#include "binary/architecture.h"

#include <elf.h>
#include <fnmatch.h>

enum { ELF_LOONGARCH = 258 }; /* which an older <elf.h> lacks */

enum {
    CPU_X86 = 7,
    CPU_ARM = 12,
    CPU_POWERPC = 18,
    CPU_64_BIT = 1 << 24,
    CPU_32_BIT_POINTERS = 1 << 25,
    SUBTYPE_MASK = 0xffffff, /* the rest are capabilities */
};

/* Where one number of ELF's stands for several architectures, these tell them apart. */
enum { NARROW = 1, WIDE = 2, LITTLE = 4, BIG = 8 };

typedef struct architecture {
    const char *names[5]; /* the main one, then patterns for the others */
    uint16_t elf;
    uint8_t traits;
    uint16_t coff[3];
    uint32_t mach_o;
    pgo_machine machine;
} architecture;

/* The first row that fits a name or a number holds. */
static const architecture architectures[] = {
    {{"x86_64", "x86_64h", "amd64"},
     EM_X86_64,
     0,
     {0x8664},
     CPU_X86 | CPU_64_BIT,
     PGO_MACHINE_X86_64},
    {{"i386", "i[4-9]86"}, EM_386, NARROW, {0x14c}, CPU_X86, PGO_MACHINE_X86},
    {{"aarch64", "arm64", "arm64e", "arm64ec"},
     EM_AARCH64,
     LITTLE,
     {0xaa64, 0xa641, 0xa64e},
     CPU_ARM | CPU_64_BIT,
     PGO_MACHINE_AARCH64},
    {{"aarch64_be"}, EM_AARCH64, BIG, {0}, 0, PGO_MACHINE_AARCH64},
    {{"aarch64_32", "arm64_32"}, 0, NARROW, {0}, CPU_ARM | CPU_32_BIT_POINTERS},
    {{"armeb", "armebv[2-9]*", "armv[2-9]*eb", "thumbeb*", "xscaleeb"}, EM_ARM, NARROW | BIG},
    {{"arm", "armv[2-9]*", "thumb", "thumbv[2-9]*", "xscale"}, EM_ARM, NARROW, {0x1c4}, CPU_ARM},
    {{"powerpc", "ppc", "ppc32", "powerpcspe"}, EM_PPC, BIG, {0}, CPU_POWERPC},
    {{"powerpcle", "ppcle", "ppc32le"}, EM_PPC, LITTLE},
    {{"powerpc64", "ppc64", "ppu"}, EM_PPC64, BIG, {0}, CPU_POWERPC | CPU_64_BIT},
    {{"powerpc64le", "ppc64le"}, EM_PPC64, LITTLE},
    {{"mips", "mipseb", "mipsr6", "mipsisa32r6"}, EM_MIPS, NARROW | BIG},
    {{"mipsel", "mipsr6el", "mipsisa32r6el"}, EM_MIPS, NARROW | LITTLE, {0x166}},
    {{"mips64", "mips64eb", "mips64r6", "mipsisa64r6"}, EM_MIPS, WIDE | BIG},
    {{"mips64el", "mips64r6el", "mipsisa64r6el"}, EM_MIPS, WIDE | LITTLE},
    {{"riscv32"}, EM_RISCV, NARROW},
    {{"riscv64"}, EM_RISCV, WIDE},
    {{"loongarch32"}, ELF_LOONGARCH, NARROW},
    {{"loongarch64"}, ELF_LOONGARCH, WIDE},
    {{"s390x", "systemz"}, EM_S390},
    {{"sparc"}, EM_SPARC},
    {{"sparc"}, EM_SPARC32PLUS},
    {{"sparcv9", "sparc64"}, EM_SPARCV9},
    {{"hexagon"}, EM_QDSP6},
    {{"avr"}, EM_AVR},
    {{"msp430"}, EM_MSP430},
    {{"m68k"}, EM_68K},
    {{"xtensa"}, EM_XTENSA},
    {{"csky"}, EM_CSKY},
    {{"bpfel", "bpf"}, EM_BPF, LITTLE},
    {{"bpfeb"}, EM_BPF, BIG},
    {{"amdgcn"}, EM_AMDGPU},
    {{"nvptx"}, EM_CUDA, NARROW},
    {{"nvptx64"}, EM_CUDA, WIDE},
    {{"wasm32"}},
    {{"wasm64"}},
};

static const struct {
    uint32_t cpu, subtype;
    const char *name;
} slices[] = {
    {CPU_X86, 3, "i386"},
    {CPU_X86 | CPU_64_BIT, 3, "x86_64"},
    {CPU_X86 | CPU_64_BIT, 8, "x86_64h"},
    {CPU_ARM, 5, "armv4t"},
    {CPU_ARM, 6, "armv6"},
    {CPU_ARM, 7, "armv5e"},
    {CPU_ARM, 8, "xscale"},
    {CPU_ARM, 9, "armv7"},
    {CPU_ARM, 11, "armv7s"},
    {CPU_ARM, 12, "armv7k"},
    {CPU_ARM, 14, "armv6m"},
    {CPU_ARM, 15, "armv7m"},
    {CPU_ARM, 16, "armv7em"},
    {CPU_ARM | CPU_64_BIT, 0, "arm64"},
    {CPU_ARM | CPU_64_BIT, 2, "arm64e"},
    {CPU_ARM | CPU_32_BIT_POINTERS, 1, "arm64_32"},
    {CPU_POWERPC, 0, "ppc"},
    {CPU_POWERPC | CPU_64_BIT, 0, "ppc64"},
};

const char *pgo_architecture_named(const char *name)
{
    char first_word[32] = {0};
    size_t size = strcspn(name, "-");
    if (size >= sizeof first_word)
        return NULL;
    memcpy(first_word, name, size);
    for (size_t i = 0; i < PGO_COUNT(architectures); i++) {
        const architecture *a = &architectures[i];
        for (size_t j = 0; j < PGO_COUNT(a->names) && a->names[j]; j++)
            if (fnmatch(a->names[j], first_word, 0) == 0)
                return a->names[0];
    }
    return NULL;
}

bool pgo_binary_is_for(const pgo_binary *binary, const char *name)
{
    const char *wanted = pgo_architecture_named(name);
    return wanted && binary->architecture && strcmp(wanted, binary->architecture) == 0;
}

static bool has_coff_number(const architecture *a, uint32_t number)
{
    for (size_t i = 0; i < PGO_COUNT(a->coff) && a->coff[i]; i++)
        if (a->coff[i] == number)
            return true;
    return false;
}

static bool fits(const architecture *a, const pgo_binary *binary, uint32_t number)
{
    if (binary->format == PGO_BINARY_COFF)
        return has_coff_number(a, number);
    if (binary->format == PGO_BINARY_MACH_O)
        return a->mach_o == number;
    unsigned traits = binary->is_64_bit ? WIDE : NARROW;
    traits |= binary->is_big_endian ? BIG : LITTLE;
    return a->elf == number && (a->traits & ~traits) == 0;
}

void pgo_binary_set_architecture(pgo_binary *binary, uint32_t number)
{
    for (size_t i = 0; number && i < PGO_COUNT(architectures); i++) {
        if (fits(&architectures[i], binary, number)) {
            binary->architecture = architectures[i].names[0];
            binary->machine = architectures[i].machine;
            return;
        }
    }
}

unsigned pgo_coff_pointer_size(uint16_t machine)
{
    for (size_t i = 0; i < PGO_COUNT(architectures); i++)
        if (has_coff_number(&architectures[i], machine))
            return architectures[i].traits & NARROW ? 4 : 8;
    return 0;
}

const char *pgo_slice_name(uint32_t cpu, uint32_t subtype)
{
    for (size_t i = 0; i < PGO_COUNT(slices); i++)
        if (slices[i].cpu == cpu && slices[i].subtype == (subtype & SUBTYPE_MASK))
            return slices[i].name;
    return "unknown";
}
