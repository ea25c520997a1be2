/* What happens at start-up, fork and exit, and the public functions that steer it. */
#ifndef PGO_RT_CONTROL_H
#define PGO_RT_CONTROL_H

#include "job.h"
#include "modules.h"
#include "settings.h"

/* What atexit calls. With a module's handle, it also runs the function when that is closed. */
int __cxa_atexit(void (*function)(void *), void *argument, void *module);
extern char __dso_handle PGO_RT_WEAK;

#pragma GCC visibility push(hidden)

/* A constructor or destructor with a priority that compilers keep for the implementation. */
#define PGO_RT_HOOK(array, function)                                                               \
    __attribute__((used, section(array))) static void (*function##_hook)(void) = function

/* Chooses the file name, if start-up has not. */
void pgo_rt_ensure_name(void);

/* Installs the handlers for fork, if the settings need them. */
void pgo_rt_watch_forks(void);

/* Writes what the module has counted, and goes on from zero. */
int pgo_rt_flush(void);

/* Makes now the write that is due at exit. */
void pgo_rt_write_for_exit(void);

/* Maps the counters with the settings that its argument points at. */
pgo_rt_job pgo_rt_mapping_job;

pgo_rt_receiver pgo_rt_receive;

#pragma GCC visibility pop

#endif
