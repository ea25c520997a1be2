/* Gives the counters and bitmaps whole pages of their own whatever the order of the link, so that
 * %c can map them. Link with -Wl,-T,pgokit_rt.ld under GNU ld or lld. */
SECTIONS {
  __llvm_prf_cnts : ALIGN(CONSTANT(MAXPAGESIZE)) {
    *(__llvm_prf_cnts)
    . = ALIGN(CONSTANT(MAXPAGESIZE));
  }
  __llvm_prf_bits : ALIGN(CONSTANT(MAXPAGESIZE)) {
    *(__llvm_prf_bits)
    . = ALIGN(CONSTANT(MAXPAGESIZE));
  }
} INSERT AFTER .data;
