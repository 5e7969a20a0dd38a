/* Starting processes, and reaching everything that they start in turn. */
#ifndef TOOLS_OSHRUN_PROCESS_H
#define TOOLS_OSHRUN_PROCESS_H

#include <sched.h>
#include <sys/types.h>

struct launch {
    const char *path;
    char *const *arguments;
    char *const *environment;
    const char *directory; /* NULL: ours */
    int streams[3];        /* become its standard input, output and error */
    const cpu_set_t *cpus; /* NULL: unbound */
    size_t cpus_size;
    int signal_if_orphaned;
};

/* Notes the process group, signal mask and file limit that children are to start with. */
void process_note_inheritance(void);

/* Returns -1, with errno set, if the program could not be executed. */
pid_t process_start(const struct launch *launch);

/* An executable of that name in the colon-separated directories, or NULL. The caller frees it. */
char *process_search(const char *name, const char *directories);

/* The path to execute for a user's program that starts in `directory` (NULL: here). As under
 * mpirun, a bare name that is not in PATH may be a file there. The caller frees it. */
char *process_locate(const char *name, const char *directory);

/* Returns false if /proc cannot tell who the descendants are. */
bool process_signal_descendants(int signal);

/* Signals one descendant's thread of that name. Returns false if none is running. */
bool process_signal_thread(const char *name, int signal);

/* Kills and reaps all descendants. The caller is a subreaper, so none can slip away. */
void process_kill_descendants(void);

/* A wait status as a shell reports it. */
int process_exit_status(int wait_status);

#endif
