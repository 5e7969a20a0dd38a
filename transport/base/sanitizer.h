/* ThreadSanitizer sees one process. What orders a peer's put, get or atomic against this PE's own
 * accesses often passes through that peer, so an access made on its behalf is bracketed and goes
 * unwatched, like the same access by a neighbour or a network card. Nothing else is hidden. */
#ifndef PH_BASE_SANITIZER_H
#define PH_BASE_SANITIZER_H

#if defined(__SANITIZE_THREAD__)
#define PH_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define PH_THREAD_SANITIZER
#endif
#endif

#ifdef PH_THREAD_SANITIZER
void AnnotateIgnoreWritesBegin(const char *file, int line); /* reads too */
void AnnotateIgnoreWritesEnd(const char *file, int line);
#define ph_peer_access_begin() AnnotateIgnoreWritesBegin(__FILE__, __LINE__)
#define ph_peer_access_end() AnnotateIgnoreWritesEnd(__FILE__, __LINE__)
#else
#define ph_peer_access_begin() ((void)0)
#define ph_peer_access_end() ((void)0)
#endif

#endif
