/* runtime/lock.c: three PEs, one of them with two threads. News and the holder's put each arrive
 * at any later time. No two threads may hold the lock, the next holder must see the put, and an
 * idle lock must be all zeros. A lost hand-over shows as a deadlock. */
#define PES 3
#define THREADS 4
#define QUEUED 1
#define GRANTED 2
#define SUCCESSOR_SHIFT 2

byte tail, place[PES + 1], holders, finished;
byte put_in_flight; /* names the thread */
byte news_in_flight[PES + 1];

inline complete_before_telling()
{
#ifdef BREAK_TELL_EARLY
    skip
#else
    put_in_flight != _pid + 1
#endif
}

inline tell(pe, news)
{
    news_in_flight[pe] = news_in_flight[pe] + (news)
}

inline hold_and_release()
{
    atomic { holders++; assert(holders == 1 && !put_in_flight); put_in_flight = _pid + 1 }
    holders--;
    other = place[me] >> SUCCESSOR_SHIFT;
    if
    :: !other ->
        complete_before_telling();
        if
        :: atomic { tail == me -> tail = 0 }
        :: tail != me ->
#ifndef BREAK_FORGET_SUCCESSOR
            place[me] >> SUCCESSOR_SHIFT;
#endif
            other = place[me] >> SUCCESSOR_SHIFT
        fi
    :: else
    fi;
    place[me] = 0;
    if
    :: other -> complete_before_telling(); tell(other, GRANTED)
    :: else
    fi
}

active [THREADS] proctype thread()
{
    byte me = _pid % PES + 1, other, round;
    for (round : 1 .. 2) {
#ifdef BREAK_SHARE_PLACE
        place[me] = place[me] | QUEUED;
#else
        atomic { place[me] == 0 -> place[me] = QUEUED }
#endif
        if
        :: atomic { other = tail; tail = me } /* lock_acquire */
            if
            :: other -> tell(other, me << SUCCESSOR_SHIFT); place[me] & GRANTED
            :: else
            fi;
            hold_and_release()
        :: atomic { tail == 0 -> tail = me } /* lock_try */
            hold_and_release()
        :: tail != 0 -> place[me] = 0
        fi;
        other = 0
    }
    atomic {
        finished++;
        assert(finished < THREADS || tail + place[1] + place[2] + place[3] == 0)
    }
}

/* A grant and a successor's number come from different PEs, so either may be first. */
inline deliver(pe, mask)
{
    atomic {
        news_in_flight[pe] & (mask) ->
        place[pe] = place[pe] + (news_in_flight[pe] & (mask));
        news_in_flight[pe] = news_in_flight[pe] & ~(mask)
    }
}

active proctype network()
{
end:
    do
    :: atomic { put_in_flight -> put_in_flight = 0 }
    :: deliver(1, GRANTED) :: deliver(1, ~GRANTED)
    :: deliver(2, GRANTED) :: deliver(2, ~GRANTED)
    :: deliver(3, GRANTED) :: deliver(3, ~GRANTED)
    od
}
