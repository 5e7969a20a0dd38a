/* Distributed locks, first come, first served. */
#ifndef RUNTIME_LOCK_H
#define RUNTIME_LOCK_H

void lock_acquire(const char *call, long *word);
bool lock_try(const char *call, long *word);
void lock_release(const char *call, long *word);

#endif
