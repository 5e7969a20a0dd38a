/* This reads symbol tables because dlsym cannot tell a definition from the stub that a non-PIE
 * program gets when it takes a routine's address. */
#include "runtime/profiling.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static const void *table_of(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these entries, except where the section is read-only. */
        if (entry->d_tag == tag)
            return (void *)(entry->d_un.d_ptr +
                            (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0));
    }
    return nullptr;
}

static size_t symbol_count(const struct link_map *object)
{
    const uint32_t *hash = table_of(object, DT_HASH);
    if (hash)
        return hash[1];
    hash = table_of(object, DT_GNU_HASH);
    if (!hash)
        return 0;
    /* The symbols end where the chain of the highest bucket does. */
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(hash + 4) + hash[2]);
    const uint32_t *chains = buckets + hash[0];
    uint32_t last = 0;
    for (uint32_t i = 0; i < hash[0]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (last && !(chains[last - hash[1]] & 1))
        last++;
    return last + 1;
}

static bool is_routine(const char *name, void *library)
{
    char twin[128];
    return strncmp(name, "shmem_", 6) == 0 && snprintf(twin, sizeof twin, "p%s", name) > 0 &&
           dlsym(library, twin);
}

static bool defines_routine(const struct link_map *object, void *library)
{
    const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
    const char *names = table_of(object, DT_STRTAB);
    for (size_t i = symbols && names ? symbol_count(object) : 0; i-- > 0;) {
        if (symbols[i].st_shndx != SHN_UNDEF && is_routine(names + symbols[i].st_name, library))
            return true;
    }
    return false;
}

bool profiling_tool_present(void)
{
    static const char anchor;
    Dl_info info;
    struct link_map *self;
    dladdr1(&anchor, &info, (void **)&self, RTLD_DL_LINKMAP);
    void *library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    const struct link_map *object = self->l_prev;
    while (object && !defines_routine(object, library))
        object = object->l_prev;
    if (library)
        dlclose(library);
    return object != nullptr;
}
