/* The profile runtime: what an instrumented program may ask of libpgokit_rt.a.
 *
 * A program needs none of this to get a profile at exit. The __llvm_profile_ names are those of
 * compiler-rt, so code that declares them itself links unchanged.
 *
 * The executable and each shared library are separate *modules*, each with its own copy of the
 * runtime. A call acts on the caller's module alone, except __llvm_profile_dump.
 * Unless it says otherwise, a function that returns int gives 0 for success. */
#ifndef PGOKIT_RT_H
#define PGOKIT_RT_H

#include <stddef.h>
#include <stdint.h>
#if __STDC_HOSTED__
#include <stdio.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The core: no libc, heap or files -------------------------------------------------------- */

/* Takes the next piece of a profile. Anything but 0 stops the writing. */
typedef int pgo_rt_writer(void *context, const void *bytes, size_t size);

/* Hands a whole raw profile to `write`. Returns 0, what `write` failed with, or -1 if the
 * module's records are of no version that the runtime knows. One call at a time. */
int pgo_rt_write_profile(pgo_rt_writer *write, void *context);

/* Donates memory for the values of value profiling, where there is no system to ask for more.
 * A value takes at most 32 bytes. Whatever was left of the previous store is abandoned. */
void pgo_rt_give_memory(void *memory, size_t size);

/* The size of the profile, or 0 on a version mismatch. It also fixes which values the profile
 * has: write_buffer writes exactly this many bytes, with the latest counts of those values. */
uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *buffer);

/* Whether `profile` is a whole raw profile of this module: 0 if it is, otherwise 1. */
int __llvm_profile_check_compatibility(const char *profile, uint64_t size);
/* Adds such a profile, from any process, to the counts in memory. It adds all or nothing, and
 * refuses temporal profiles. */
int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size);

/* Forgets everything counted so far, and cancels set_dumped. In continuous mode the file keeps
 * what other processes have counted. */
void __llvm_profile_reset_counters(void);
/* Suppresses further writes to the profile file, that at exit included. */
void __llvm_profile_set_dumped(void);

/* The first two words of a raw profile. The version has the compiler's kind bits in its upper
 * half; the variable is set before ordinary constructors run, and by get_version. */
extern uint64_t __llvm_profile_magic;
extern uint64_t __llvm_profile_version;
uint64_t __llvm_profile_get_magic(void);
uint64_t __llvm_profile_get_version(void);

/* The bounds of the compiler's sections. Counters and bitmap may end in padding. */
const void *__llvm_profile_begin_data(void);
const void *__llvm_profile_end_data(void);
const char *__llvm_profile_begin_names(void);
const char *__llvm_profile_end_names(void);
char *__llvm_profile_begin_counters(void);
char *__llvm_profile_end_counters(void);
char *__llvm_profile_begin_bitmap(void);
char *__llvm_profile_end_bitmap(void);
const void *__llvm_profile_begin_vtables(void);
const void *__llvm_profile_end_vtables(void);
const char *__llvm_profile_begin_vtabnames(void);
const char *__llvm_profile_end_vtabnames(void);

/* Continuous mode keeps the counters in the profile file. %c in the file name turns it on, as
 * does enable_continuous_mode before the name is chosen. Disabling does not unmap the file. */
int __llvm_profile_is_continuous_mode_enabled(void);
void __llvm_profile_enable_continuous_mode(void);
void __llvm_profile_disable_continuous_mode(void);
/* In continuous mode, makes write_buffer put counters and bitmap on pages of their own, for a
 * program that maps them itself. `size` is a power of two. Files use the system's page size. */
void __llvm_profile_set_page_size(unsigned size);

/* Called by instrumented code. `record` is the function's entry in the data section. */
void __llvm_profile_instrument_target(uint64_t value, void *record, uint32_t site);
void __llvm_profile_instrument_target_value(uint64_t value, void *record, uint32_t site,
                                            uint64_t count);
void __llvm_profile_instrument_memop(uint64_t size, void *record, uint32_t site);
void __llvm_profile_set_timestamp(uint64_t *slot);
void __llvm_profile_register_function(void *record);
void __llvm_profile_register_names_function(void *names, uint64_t size);

/* A module that defines this itself gets no start-up code and no write at exit. */
extern int __llvm_profile_runtime;

/* ---- Files ----------------------------------------------------------------------------------- */
#if __STDC_HOSTED__

/* The file's name is the last set_filename, else LLVM_PROFILE_FILE, else the last
 * override_default_filename, else the name compiled in, else default.profraw. Patterns are copied.
 * NULL means default.profraw to the first function and the name compiled in to the second.
 * A relative name is taken from the working directory of the moment. Once the constructors have
 * run and continuous mode has mapped a file, neither function has any effect. */
void __llvm_profile_set_filename(const char *pattern);
void __llvm_profile_override_default_filename(const char *pattern);

/* The name with its patterns expanded, made absolute if the program has changed directory since it
 * was chosen. The caller frees it. */
const char *__llvm_profile_get_filename(void);

/* Adds the counts in memory to the file and keeps them: reset them, or they are added again. */
int __llvm_profile_write_file(void);
/* write_file and then set_dumped. Every other module of the process also writes what it has not
 * yet written, to its own file name, and goes on counting. Signals are held back during every
 * write, so a signal handler may call this. */
int __llvm_profile_dump(void);

/* The two halves of start-up, and both, for a module that defines __llvm_profile_runtime. */
void __llvm_profile_initialize_file(void);
int __llvm_profile_register_write_file_atexit(void);
void __llvm_profile_initialize(void);

/* ---- Files, on Linux only -------------------------------------------------------------------- */

/* The file's directory with the final slash, or "". Creates the directory. The runtime owns the
 * string, which lasts until a call that returns a different one. */
const char *__llvm_profile_get_path_prefix(void);

/* Writes to `file` instead, which is flushed and never closed; NULL undoes this. With `merge`, or
 * %m in the name, the file must be open for update and is added to, under a lock. In continuous
 * mode `merge` is required, and counting moves to the file at once. */
int __llvm_profile_set_file_object(FILE *file, int merge);

/* The mode of the directories that the runtime creates: 0755 at first. */
void __llvm_profile_set_dir_mode(unsigned mode);
unsigned __llvm_profile_get_dir_mode(void);
/* Creates every directory that is followed by a slash in `path`. */
void __llvm_profile_recursive_mkdir(char *path);

#endif

#ifdef __cplusplus
}
#endif

#endif
