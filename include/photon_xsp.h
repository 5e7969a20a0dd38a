/* What an I/O forwarder is made of. A process is one after photon_init with use_forwarder set and
 * address >= nproc; nproc is then its number of client slots. Each session is used by one thread
 * at a time. Calls return PHOTON_OK, or PHOTON_ERROR with the cause in xsp_session_error. */
#ifndef PHOTON_XSP_H
#define PHOTON_XSP_H

#include "libxsp_client.h"
#include "photon_io.h"

/* A client's options, in the order in which it sends them. */
#define XSP_PHOTON_CI 0x00
#define XSP_PHOTON_RI 0x01
#define XSP_PHOTON_SI 0x02
#define XSP_PHOTON_FI 0x03
#define XSP_PHOTON_IO 0x04

#define PHOTON_XSP_CI_BYTES 40 /* of `remote_ci` and `*ret_ci` */

enum PhotonMPITypes {
    PHOTON_MPI_DOUBLE = 52,
    PHOTON_MPI_BYTES = 1000 /* plus its size: any other basic type */
};

struct photon_xsp_options {
    const char *directory;
    int assemble; /* one file for a job's blocks, in place of one for each rank */
    uint64_t max_frame_bytes, max_file_bytes;
    int idle_seconds;
    void (*log)(const char *line); /* may be NULL */
};

/* Once, before the first session. Makes the secret if there is none. Prints why it fails. */
PHOTON_API int photon_xsp_configure(const struct photon_xsp_options *options);

/* Takes an accepted TCP socket and checks the caller's secret. NULL if there is nothing to serve:
 * the caller was refused, or this was the data connection of another session. */
PHOTON_API libxspSess *photon_xsp_accept(int socket);

/* Runs the five calls below as the client asks, until the session ends, and closes it. */
PHOTON_API void photon_xsp_serve(libxspSess *sess);

/* Makes every session's calls fail from now on. Safe in a signal handler. */
PHOTON_API void photon_xsp_stop(void);

PHOTON_API int photon_xsp_register_session(libxspSess *sess);
PHOTON_API int photon_xsp_unregister_session(libxspSess *sess);

/* The caller sends what these two return back to the client, and frees it. */
PHOTON_API int photon_xsp_forwarder_connect_peer(libxspSess *sess, void *remote_ci, void **ret_ci,
                                                 int *ret_len);
PHOTON_API int photon_xsp_set_info(libxspSess *sess, void *info, int size, void **ret_info,
                                   int *ret_size, photon_info_t type);

/* Tells the client why the last of the calls above failed. */
PHOTON_API void photon_xsp_refuse(libxspSess *sess);

/* Receives and writes the file that PHOTON_IO described, and gives the client the outcome. */
PHOTON_API int photon_xsp_do_io(libxspSess *sess);

#endif
