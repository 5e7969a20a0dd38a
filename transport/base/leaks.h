/* PMIx and libfabric lose a little memory, partly on their own threads, for which LeakSanitizer
 * would fail the user's program. */
#ifndef PH_BASE_LEAKS_H
#define PH_BASE_LEAKS_H

int ph_excuse_leaks_begin(void);
void ph_excuse_leaks_end(const int *unused);

/* What any thread allocates until the end of the block is not reported. */
#define PH_LEAKS_EXCUSED() \
    [[gnu::cleanup(ph_excuse_leaks_end), maybe_unused]] const int excused_ = ph_excuse_leaks_begin()

#endif
