/* On the wire, with no padding: the name's length and bytes, the mode, the frame count, the
 * combiner, then integers, addresses and datatypes, each as a count and an array. */
#include "transport/api/forwarder/description.h"

#include <photon_xsp.h>
#include <stdckdint.h>
#include <string.h>

/* Open MPI's number; other MPIs' are translated to it. */
enum { SUBARRAY = 12 };

char *description_encode(const char *name, int mode, int frames, const struct view *view,
                         size_t *bytes)
{
    int name_bytes = (int)strlen(name) + 1;
    int count = 3 * view->integers[0] + 2;
    int head[] = {mode, frames, SUBARRAY, count};
    int type = view->of_doubles ? PHOTON_MPI_DOUBLE : PHOTON_MPI_BYTES + (int)view->element_bytes;
    int tail[] = {0, 1, type};
    *bytes = sizeof(int) + name_bytes + sizeof head + count * sizeof(int) + sizeof tail;
    char *data = ph_alloc(*bytes);
    char *next = mempcpy(data, &name_bytes, sizeof name_bytes);
    next = mempcpy(next, name, name_bytes);
    next = mempcpy(next, head, sizeof head);
    next = mempcpy(next, view->integers, count * sizeof(int));
    memcpy(next, tail, sizeof tail);
    return data;
}

struct reader {
    const char *next;
    size_t left;
    struct ph_error *error;
};

static bool take(struct reader *reader, void *to, size_t bytes)
{
    if (bytes > reader->left) {
        ph_fail(reader->error, "the description is cut short");
        return false;
    }
    memcpy(to, reader->next, bytes);
    reader->next += bytes;
    reader->left -= bytes;
    return true;
}

static bool take_name(struct reader *reader, char *name)
{
    int bytes;
    if (!take(reader, &bytes, sizeof bytes))
        return false;
    if (bytes < 2 || bytes > MAX_NAME)
        return ph_fail(reader->error, "a file's name must have 1 to %d bytes", MAX_NAME - 1);
    if (!take(reader, name, bytes))
        return false;
    for (int i = 0; i < bytes - 1; i++) {
        if ((unsigned char)name[i] < ' ' || name[i] == 0x7f)
            return ph_fail(reader->error, "the file's name holds control character %#x", name[i]);
    }
    return !name[bytes - 1] || ph_fail(reader->error, "the file's name does not end in NUL");
}

static bool grow(uint64_t *bytes, uint64_t factor)
{
    return !ckd_mul(bytes, *bytes, factor) && *bytes <= INT64_MAX;
}

static bool measure(const int *integers, struct block *block, struct ph_error *error)
{
    int count = block->dimensions = integers[0];
    int order = integers[3 * count + 1];
    if (order != PHOTON_IO_ORDER_C && order != PHOTON_IO_ORDER_FORTRAN)
        return ph_fail(error, "the order is %d, which is neither C's nor Fortran's", order);
    block->bytes = block->array_bytes = block->element_bytes;
    for (int i = 0; i < count; i++) {
        int size = integers[1 + i];
        int subsize = integers[1 + count + i];
        int start = integers[1 + 2 * count + i];
        if (subsize < 1 || start < 0 || size < subsize || start > size - subsize)
            return ph_fail(error, "in dimension %d, %d elements from %d are no part of %d", i,
                           subsize, start, size);
        int place = order == PHOTON_IO_ORDER_C ? i : count - 1 - i;
        block->sizes[place] = size;
        block->subsizes[place] = subsize;
        block->starts[place] = start;
        if (!grow(&block->array_bytes, size) || !grow(&block->bytes, subsize))
            return ph_fail(error, "the array has more bytes than a file can hold");
    }
    return true;
}

static bool take_subarray(struct reader *reader, int count, struct block *block)
{
    int integers[3 * MAX_DIMENSIONS + 2];
    if (count < 5 || count > 3 * MAX_DIMENSIONS + 2)
        return ph_fail(reader->error, "a subarray must have 1 to %d dimensions", MAX_DIMENSIONS);
    struct {
        int addresses, datatypes, type;
    } tail;
    if (!take(reader, integers, count * sizeof(int)) || !take(reader, &tail, sizeof tail))
        return false;
    if (3 * (int64_t)integers[0] + 2 != count || tail.addresses || tail.datatypes != 1 ||
        reader->left)
        return ph_fail(reader->error, "the description's counts do not fit a subarray");
    int64_t bytes = tail.type == PHOTON_MPI_DOUBLE ? 8 : (int64_t)tail.type - PHOTON_MPI_BYTES;
    if (bytes < 1 || bytes > MAX_ELEMENT_BYTES)
        return ph_fail(reader->error, "the subarray's elements are not of a basic type");
    block->element_bytes = bytes;
    return measure(integers, block, reader->error);
}

bool description_parse(const void *data, size_t bytes, struct description *description,
                       struct ph_error *error)
{
    struct reader reader = {data, bytes, error};
    struct {
        int mode, frames, combiner, count;
    } head;
    *description = (struct description){};
    if (!take_name(&reader, description->name) || !take(&reader, &head, sizeof head))
        return false;
    if (head.frames < 1)
        return ph_fail(error, "niter is %d; announce at least one frame", head.frames);
    if (head.combiner != SUBARRAY)
        return ph_fail(error, "the view is not a subarray; make it with MPI_Type_create_subarray");
    description->frames = head.frames;
    return take_subarray(&reader, head.count, &description->block);
}
