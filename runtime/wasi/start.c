/* Instrumented code refers to __llvm_profile_runtime, which brings in this file and so the file
 * layer.
 *
 * In wasm a destructor is an atexit handler that a constructor of the same priority registers. So
 * the write, which is registered before those, comes after them all. */
#include "control.h"

int __llvm_profile_runtime;

/* The C library has the priorities below this one, and programs those above. */
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wprio-ctor-dtor"
__attribute__((constructor(100))) static void before_constructors(void)
{
    pgo_rt_in_constructors = true;
    __llvm_profile_initialize();
}

__attribute__((constructor)) static void after_constructors(void)
{
    pgo_rt_in_constructors = false;
}
