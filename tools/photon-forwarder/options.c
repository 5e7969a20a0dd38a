#include "tools/photon-forwarder/options.h"

#include "config.h"
#include "transport/api/forwarder/handshake.h"
#include "transport/pwc/guest.h"

#include <argp.h>
#include <limits.h>
#include <stdlib.h>

enum { DIRECTORY = 256, LISTEN, ASSEMBLE, CLIENTS, MAX_FRAME, MAX_FILE, IDLE };

static const struct argp_option table[] = {
    {"dir", DIRECTORY, "DIR", 0, "Write files here, and nowhere else", 0},
    {"listen", LISTEN, "ADDRESS:PORT", 0, "Port 0 picks a free one (127.0.0.1:5006)", 0},
    {"assemble", ASSEMBLE, nullptr, 0, "One file for the whole array, not one for each rank", 0},
    {"clients", CLIENTS, "N", 0, "Ranks served at once, up to 1024 (256)", 0},
    {"max-frame", MAX_FRAME, "SIZE", 0, "The largest block of one rank (1G)", 0},
    {"max-file", MAX_FILE, "SIZE", 0, "The largest file (1T)", 0},
    {"idle", IDLE, "SECONDS", 0, "Drop a client that is silent for so long (86400)", 0},
    {},
};

static const char *const defaults[] = {[LISTEN - DIRECTORY] = "127.0.0.1:5006",
                                       [CLIENTS - DIRECTORY] = "256",
                                       [MAX_FRAME - DIRECTORY] = "1G",
                                       [MAX_FILE - DIRECTORY] = "1T",
                                       [IDLE - DIRECTORY] = "86400"};

static int count(const char *text, long limit, struct argp_state *state)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 1 || number > limit)
        argp_error(state, "'%s' is not a whole number from 1 to %ld", text, limit);
    return (int)number;
}

static size_t size(const char *text, struct argp_state *state)
{
    size_t bytes = 0;
    if (!ph_size_from_text(text, &bytes) || !bytes)
        argp_error(state, "'%s' is not a size, such as 4096, 64M or 2T", text);
    return bytes;
}

static error_t take(int key, char *text, struct argp_state *state)
{
    struct options *options = state->input;
    struct ph_error error;
    switch (key) {
    case ARGP_KEY_INIT:
        for (int option = DIRECTORY; option <= IDLE; option++) {
            if (defaults[option - DIRECTORY])
                take(option, (char *)defaults[option - DIRECTORY], state);
        }
        break;
    case DIRECTORY:
        options->service.directory = text;
        break;
    case LISTEN:
        if (!ph_xsp_split_name(text, options->host, options->port, &error))
            argp_error(state, "%s", error.text);
        break;
    case ASSEMBLE:
        options->service.assemble = 1;
        break;
    case CLIENTS:
        options->clients = count(text, PH_MAX_GUESTS, state);
        break;
    case MAX_FRAME:
        options->service.max_frame_bytes = size(text, state);
        break;
    case MAX_FILE:
        options->service.max_file_bytes = size(text, state);
        break;
    case IDLE:
        options->service.idle_seconds = count(text, INT_MAX, state);
        break;
    case ARGP_KEY_END:
        if (!options->service.directory)
            argp_error(state, "say where files go, with --dir DIR");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

void options_parse(int argc, char **argv, struct options *options)
{
    static const struct argp parser = {
        table, take, "--dir DIR", .doc = "Writes files for Photon programs while they compute."};
    argp_program_version = "photon-forwarder (" PACKAGE_NAME ") " PACKAGE_VERSION;
    argp_err_exit_status = 2;
    *options = (struct options){};
    argp_parse(&parser, argc, argv, 0, nullptr, options);
}
