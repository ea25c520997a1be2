/* The MPS2 AN385 board. Each profile section keeps its name, so that the linker defines its
 * __start_ and __stop_ symbols. Names stay in flash; the rest is copied to RAM at reset. */
MEMORY {
  flash (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  ram (rw)   : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(reset)

SECTIONS {
  .text            : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
  __llvm_prf_names : { KEEP(*(__llvm_prf_names)) } > flash

  .data            : ALIGN(8) { data_start = .; *(.data*) . = ALIGN(8); } > ram AT > flash
  __llvm_prf_cnts  : { KEEP(*(__llvm_prf_cnts)) . = ALIGN(8); } > ram AT > flash
  __llvm_prf_bits  : { KEEP(*(__llvm_prf_bits)) . = ALIGN(8); } > ram AT > flash
  __llvm_prf_data  : { KEEP(*(__llvm_prf_data)) } > ram AT > flash
  __llvm_prf_vals  : { KEEP(*(__llvm_prf_vals)) . = ALIGN(8); } > ram AT > flash
  __llvm_prf_vnds  : { KEEP(*(__llvm_prf_vnds)) } > ram AT > flash
  .bss             : ALIGN(8) { data_end = .; *(.bss*) . = ALIGN(4); bss_end = .; } > ram

  data_image = LOADADDR(.data);
  stack_top = ORIGIN(ram) + LENGTH(ram);
  /DISCARD/        : { *(.ARM.exidx*) *(.init_array*) }
}
