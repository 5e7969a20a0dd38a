#include "transport/diagnose/variables.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The name of a C++ object; present in any program that uses the C++ library. */
[[gnu::weak]] char *__cxa_demangle(const char *, char *, size_t *, int *);

static struct ph_variable *variables; /* ascending */
static size_t count;

static int by_start_then_size(const void *left, const void *right)
{
    const struct ph_variable *a = left;
    const struct ph_variable *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

static int take_first_base(struct dl_phdr_info *object, size_t, void *base)
{
    *(uintptr_t *)base = object->dlpi_addr;
    return 1;
}

static void add_symbols(const char *file, const ElfW(Shdr) * table, const ElfW(Shdr) * names)
{
    uintptr_t base = 0;
    dl_iterate_phdr(take_first_base, &base);
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)(file + table->sh_offset);
    size_t total = table->sh_size / sizeof *symbols;
    variables = ph_realloc(variables, (count + total) * sizeof *variables);
    for (const ElfW(Sym) *symbol = symbols; symbol < symbols + total; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size &&
            symbol->st_shndx != SHN_UNDEF && symbol->st_name < names->sh_size)
            variables[count++] = (struct ph_variable){base + symbol->st_value, symbol->st_size,
                                                      file + names->sh_offset + symbol->st_name};
    }
}

/* The file stays mapped, for the names. */
static void read_table(void)
{
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t size = lseek(descriptor, 0, SEEK_END);
    const char *file = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)file;
    if (file == MAP_FAILED ||
        !ph_within(header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)), size))
        return;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(file + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type == SHT_SYMTAB && table->sh_link < header->e_shnum &&
            ph_within(table->sh_offset, table->sh_size, size))
            add_symbols(file, table, &sections[table->sh_link]);
    }
    if (count)
        qsort(variables, count, sizeof *variables, by_start_then_size);
}

const struct ph_variable *ph_variable_at(const void *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_table);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (variables[middle].start <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct ph_variable *below = low ? &variables[low - 1] : nullptr;
    return below && (uintptr_t)address - below->start < below->size ? below : nullptr;
}

void ph_variable_name(const void *address, unsigned width, char *text, size_t room)
{
    const struct ph_variable *variable = ph_variable_at(address);
    if (!variable)
        return;
    bool mangled = __cxa_demangle && strncmp(variable->name, "_Z", 2) == 0;
    char *demangled = mangled ? __cxa_demangle(variable->name, nullptr, nullptr, nullptr) : nullptr;
    const char *name = demangled ? demangled : variable->name;
    /* gcc calls a function's static variable flag.0 */
    const char *dot = strchr(name, '.');
    int length = (int)(dot && dot[1] >= '0' && dot[1] <= '9' ? (size_t)(dot - name) : strlen(name));
    if (width && variable->size > width)
        snprintf(text, room, "%.*s[%zu]", length, name,
                 ((uintptr_t)address - variable->start) / width);
    else
        snprintf(text, room, "%.*s", length, name);
    free(demangled);
}
