/* libphoton-mpi: the two calls that need MPI's types. */
#include "transport/api/forwarder/client.h"

#include <photon.h>
#include <photon_xsp_forwarder.h>
#include <stdio.h>

static int combiner_of(MPI_Datatype type, int *integer_count)
{
    int addresses, datatypes, combiner;
    MPI_Type_get_envelope(type, integer_count, &addresses, &datatypes, &combiner);
    return combiner;
}

/* The size of a predefined type that has no holes, else 0. Takes what MPI_Type_get_contents gave.
 */
static size_t measure_element(MPI_Datatype type)
{
    int size, count;
    MPI_Aint lower, extent;
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &lower, &extent);
    int combiner = combiner_of(type, &count);
    bool predefined = combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
                      combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
    if (!predefined)
        MPI_Type_free(&type);
    return predefined && extent == size ? size : 0;
}

static bool read_view(MPI_Datatype type, struct view *view, struct ph_error *error)
{
    int started, finished, count;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished)
        return ph_fail(error, "MPI is not running; call MPI_Init first");
    if (!type || type == MPI_DATATYPE_NULL || combiner_of(type, &count) != MPI_COMBINER_SUBARRAY)
        return ph_fail(error, "the view is not a subarray; make it with MPI_Type_create_subarray");
    if (count < 5 || count > 3 * MAX_DIMENSIONS + 2)
        return ph_fail(error, "a subarray must have 1 to %d dimensions", MAX_DIMENSIONS);
    MPI_Aint no_address;
    MPI_Datatype element;
    MPI_Type_get_contents(type, count, 0, 1, view->integers, &no_address, &element);
    int *order = &view->integers[count - 1];
    *order = *order == MPI_ORDER_C ? PHOTON_IO_ORDER_C : PHOTON_IO_ORDER_FORTRAN;
    view->of_doubles = element == MPI_DOUBLE;
    view->element_bytes = measure_element(element);
    return view->element_bytes ||
           ph_fail(error, "the subarray's elements are not of a basic type; use one such as "
                          "MPI_DOUBLE, with another dimension for their parts");
}

int photon_io_init(char *file, int amode, void *view, int niter)
{
    struct view subarray;
    struct ph_error error;
    if (amode & (MPI_MODE_APPEND | MPI_MODE_EXCL))
        ph_fail(&error, "a forwarder replaces the file; leave out MPI_MODE_APPEND and _EXCL");
    else if (read_view((MPI_Datatype)(uintptr_t)view, &subarray, &error))
        return ph_forwarder_open_file(__func__, file, amode, niter, &subarray);
    ph_warn(__func__, "%s", error.text);
    return PHOTON_ERROR;
}

static void print_integers(const char *label, const int *values, int count)
{
    fprintf(stderr, "  %s:", label);
    for (int i = 0; i < count; i++)
        fprintf(stderr, " %d", values[i]);
    fputc('\n', stderr);
}

void photon_io_print_info(void *io)
{
    const PhotonIOInfo *info = io;
    if (!info) {
        ph_warn(__func__, "the argument is NULL; pass the address of a PhotonIOInfo");
        return;
    }
    flockfile(stderr);
    fprintf(stderr, "file %s, amode %d, niter %d, combiner %d\n",
            info->fileURI ? info->fileURI : "(none)", info->amode, info->niter,
            info->view.combiner);
    print_integers("integers", info->view.integers, info->view.nints);
    fputs("  addresses:", stderr);
    for (int i = 0; i < info->view.naddrs; i++)
        fprintf(stderr, " %lld", (long long)info->view.addresses[i]);
    fputc('\n', stderr);
    print_integers("datatypes", info->view.datatypes, info->view.ndatatypes);
    funlockfile(stderr);
}
