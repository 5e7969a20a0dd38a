/* The hosts named by --host or --hostfile. Bad input ends the program with a message. */
#ifndef TOOLS_OSHRUN_HOSTS_H
#define TOOLS_OSHRUN_HOSTS_H

enum { STATUS_USAGE = 2, MAX_PES = 1 << 24 };

struct host {
    char *name;
    int slots;
};

/* In the order of first mention; a name that repeats adds to its slots. */
struct hosts {
    struct host *items;
    int count;
    int slots;
};

/* A whole number from 1 to MAX_PES. `where` starts the complaint about anything else. */
int parse_count(const char *text, const char *where);

void hosts_add_list(struct hosts *hosts, const char *list);
void hosts_add_file(struct hosts *hosts, const char *path);

void hosts_set_slots(struct hosts *hosts, int slots_each);
/* Shares out evenly the PEs for which there is no slot. */
void hosts_make_room(struct hosts *hosts, int pes);

bool hosts_all_local(const struct hosts *hosts);

#endif
