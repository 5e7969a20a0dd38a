/* Feeds each input to the description parser and, through a socket, to the XSP reader. */
#include "transport/api/forwarder/description.h"
#include "transport/api/forwarder/handshake.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

int LLVMFuzzerInitialize(int *, char ***)
{
    /* SipHash's published value for the key 00..0f and the message 00..07. */
    struct secret secret = {{0x0706050403020100, 0x0f0e0d0c0b0a0908}};
    assert(secret_sign(&secret, secret.key, 1) == 0x93f5f5799a932462);
    return 0;
}

static void parse(const void *data, size_t bytes)
{
    struct description description;
    const struct block *block = &description.block;
    if (!description_parse(data, bytes, &description, &(struct ph_error){""}))
        return;
    assert(description.frames > 0 && strlen(description.name) < MAX_NAME);
    assert(block->bytes && block->bytes <= block->array_bytes && block->array_bytes <= INT64_MAX);
    for (int i = 0; i < block->dimensions; i++)
        assert(block->subsizes[i] && block->starts[i] + block->subsizes[i] <= block->sizes[i]);
}

/* Pairs of bytes are edits to a good description, which reaches the deepest checks at once. */
static void parse_edited(const uint8_t *edits, size_t count)
{
    struct view view = {{3, 9, 8, 7, 3, 2, 1, 1, 2, 3, 0}, 8, true};
    size_t bytes;
    char *data = description_encode("name", 0, 2, &view, &bytes);
    for (size_t i = 0; i + 1 < count && i < 24; i += 2)
        data[edits[i] % bytes] = (char)edits[i + 1];
    parse(data, bytes);
    free(data);
}

static void read_stream(const uint8_t *data, size_t bytes)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || write(ends[1], data, bytes) < 0)
        abort();
    shutdown(ends[1], SHUT_WR);
    struct xsp_session *session = xsp_create();
    session->socket = ends[0];
    if (bytes % 2)
        assert(!handshake_hear(session, &(struct secret){{1, 2}}, &(struct handshake){{}, 0}));
    for (struct xsp_message message; xsp_read(session, &message, XSP_NO_DEADLINE);) {
        assert(message.bytes < bytes && !message.body[message.bytes]);
        xsp_take_reason(session, &message);
        free(message.body);
    }
    xsp_destroy(session);
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    parse(data, bytes);
    parse_edited(data, bytes);
    read_stream(data, bytes);
    return 0;
}
