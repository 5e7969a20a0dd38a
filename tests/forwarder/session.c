/* session FORWARDER OPTION BYTES: sends one option of zeros by libxsp, and prints the answer. */
#include <libxsp_client.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static char zeros[2 << 20];
    libxspSess *session = argc == 4 && libxsp_init() == 0 ? xsp_session() : nullptr;
    void *reply = nullptr;
    uint64_t bytes;
    int option;
    int answered = session && !xsp_sess_appendchild(session, argv[1], XSP_HOP_NATIVE) &&
                   !xsp_connect(session) &&
                   xsp_send_msg(session, zeros, strtol(argv[3], nullptr, 10),
                                (int)strtol(argv[2], nullptr, 10)) &&
                   xsp_recv_msg(session, &reply, &bytes, &option);
    puts(answered ? "answered" : xsp_session_error(session));
    free(reply);
    xsp_close2(session);
    return !answered;
}
