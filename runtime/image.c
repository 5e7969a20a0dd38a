#include "runtime/image.h"

#include "transport/base/arithmetic.h"
#include "transport/base/system.h"

#include <link.h>

static char *page_below(uintptr_t address)
{
    return (char *)ph_round_down(address, ph_page_size());
}

static char *page_above(uintptr_t address)
{
    return (char *)ph_round_up(address, ph_page_size());
}

static void add_part(struct image *image, uintptr_t start, const ElfW(Phdr) * header)
{
    struct image_part part = {page_below(start), page_above(start + header->p_memsz),
                              page_above(start + header->p_filesz), header->p_flags & PF_W};
    if (!header->p_memsz || !(header->p_flags & PF_R) || image->part_count == IMAGE_MAX_PARTS)
        return;
    image->parts[image->part_count++] = part;
    if (!part.writable && !image->data_start) {
        if (part.start > image->constants_end)
            image->constants_start = part.start;
        image->constants_end = part.end;
    }
    if (part.writable && !image->data_start)
        image->data_start = part.start;
    if (part.writable)
        image->data_end = part.end;
}

static int read_first_object(struct dl_phdr_info *object, size_t, void *argument)
{
    struct image *image = argument;
    for (const ElfW(Phdr) *header = object->dlpi_phdr;
         header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        uintptr_t start = object->dlpi_addr + header->p_vaddr;
        image->identity = ph_mix(ph_mix(image->identity, header->p_vaddr), header->p_memsz);
        if (header->p_type == PT_LOAD)
            add_part(image, start, header);
        else if (header->p_type == PT_GNU_RELRO)
            image->variables = page_below(start + header->p_memsz);
        else if (header->p_type == PT_NOTE) /* The build id is among these. */
            image->identity = ph_mix_bytes(image->identity, (void *)start, header->p_filesz);
    }
    if (image->variables < image->data_start)
        image->variables = image->data_start;
    return 1;
}

void image_read(struct image *image)
{
    *image = (struct image){};
    dl_iterate_phdr(read_first_object, image);
}
