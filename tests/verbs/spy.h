/* What spy.c has seen of this process. */
#ifndef TESTS_VERBS_SPY_H
#define TESTS_VERBS_SPY_H

struct spy_counts {
    _Atomic long requests, signalled, inlined;
    _Atomic long registrations, on_demand, receive_queues;
};

/* Weak, since a program finds it only when the spy is preloaded. */
[[gnu::weak]] extern struct spy_counts spy_counts;

#endif
