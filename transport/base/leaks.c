#include "transport/base/leaks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the sanitizers' own interface */
[[gnu::weak]] void __lsan_ignore_object(const void *);
[[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                                            void (*)(const volatile void *));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static atomic_int excusing;

static void allocated(const volatile void *memory, size_t)
{
    if (excusing)
        __lsan_ignore_object((const void *)memory);
}

static void freed(const volatile void *)
{
}

static void install_hooks(void)
{
    if (__lsan_ignore_object && __sanitizer_install_malloc_and_free_hooks)
        __sanitizer_install_malloc_and_free_hooks(allocated, freed);
}

int ph_excuse_leaks_begin(void)
{
    static pthread_once_t installed = PTHREAD_ONCE_INIT;
    pthread_once(&installed, install_hooks);
    return ++excusing;
}

void ph_excuse_leaks_end(const int *)
{
    excusing--;
}
