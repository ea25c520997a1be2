/* The name that a compiler did not give. Our own reference to it is weak, so this is linked only
 * where something insists on the symbol, as rustc does when it has no runtime of its own. */
__attribute__((weak, visibility("hidden"))) const char __llvm_profile_filename[] = "";
