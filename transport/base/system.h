/* What the operating system grants this process. */
#ifndef PH_BASE_SYSTEM_H
#define PH_BASE_SYSTEM_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* RAM and swap, or the tightest cgroup limit above this process if that is lower. */
size_t ph_memory_limit(void);

/* The tightest cgroup CPU quota, in whole CPUs rounded up; SIZE_MAX if there is none. */
size_t ph_cpu_quota(void);

/* Raises the soft limit on open files, if need be, to leave room for that many more. */
void ph_allow_descriptors(size_t count);

/* The whole number that a file such as those in /sys starts with; 0 if it has none above that. */
long ph_number_in_file(const char *path);

size_t ph_page_size(void);

/* Unpredictable, for keys and secrets. */
uint64_t ph_random(void);

/* A full memory barrier on every thread of this process, which lets the others go without. It takes
 * microseconds, and fails where the kernel does not offer it. */
bool ph_barrier_on_all_threads(void);
bool ph_has_barrier_on_all_threads(void);

/* Starts a thread that takes none of the program's signals. */
pthread_t ph_thread_start(const char *name, void *(*run)(void *));

#endif
