/* transport/base/lock.h and lock.c: a favourite and two other threads, which lock or try to. No two
 * may hold the lock. The favourite's store to `inside` waits in a store buffer, which only its
 * locked instructions and a membarrier are sure to drain. */
#define ROUNDS 3

bool held, favoured, inside;
bool favourites_inside; /* `inside` as the favourite sees it */
byte holders;

#define drain_store_buffer() inside = favourites_inside

inline critical_section()
{
    holders++;
    assert(holders == 1);
    holders--
}

active proctype favourite()
{
    byte round;
    bool entered;
    for (round : 1 .. ROUNDS) {
        entered = false;
        if
        :: favoured ->
            favourites_inside = true;
#ifdef BREAK_NO_SECOND_LOOK
            entered = true;
#else
            entered = favoured;
#endif
            if
            :: entered -> critical_section()
            :: else
            fi;
            favourites_inside = false
        :: else
        fi;
        if
        :: !entered ->
            atomic { !held -> held = true; drain_store_buffer() }
            if
            :: favoured = true /* count_streak */
            :: skip
            fi;
            critical_section();
            held = false
        :: else
        fi
    }
}

active proctype store_buffer()
{
end:
    do
    :: atomic { inside != favourites_inside -> drain_store_buffer() }
    od
}

active [2] proctype other()
{
    byte round;
    for (round : 1 .. ROUNDS) {
        atomic { !held -> held = true }
        if
        :: favoured -> /* end_favour */
            favoured = false;
#ifndef BREAK_NO_BARRIER
            drain_store_buffer()
#endif
        :: else
        fi;
        if
#ifdef BREAK_NO_WAIT
        :: critical_section()
#else
        :: !inside -> critical_section()
#endif
        :: inside /* ph_try_lock gives up */
        fi;
        held = false
    }
}
