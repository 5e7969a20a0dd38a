/* transport/backend/shm/ring.c, with the doorbell of shm.c: two writers, and a reader that sleeps
 * whenever it may. Every message must arrive once, whole and in its writer's order, although its
 * data imitates the next lap's announcements. A lost wake-up shows as a deadlock. */
#define LINES 4
#define FREE_STEP 2
#define WRITERS 2
#define MESSAGES 3
#define stamp_of(position) ((position) / LINES + 1)

typedef Line { byte stamp, sender, size, data }
Line lines[LINES + 1]; /* the last is the slack */
byte tail, freed, head;
bool sleeps, doorbell;

active [WRITERS] proctype writer()
{
    byte number, size, start, freed_seen;
    bool sleeps_seen, reserved;
    for (number : 1 .. MESSAGES) {
        if :: size = 1 :: size = 2 fi;
        reserved = false;
        do
        :: reserved -> break
        :: else ->
            d_step { start = tail; sleeps_seen = sleeps }
            if
            :: start + size > freed_seen + LINES -> /* full: the engine tries again later */
                d_step { start + size <= freed + LINES -> freed_seen = freed }
            :: else
            fi;
            d_step {
                if
                :: tail == start && sleeps == sleeps_seen ->
                    tail = start + size; sleeps = false; reserved = true
                :: else
                fi
            }
            skip
        od;
#ifdef BREAK_ANNOUNCE_FIRST
        lines[start % LINES].stamp = stamp_of(start);
#endif
        lines[start % LINES].data = number;
        if
        :: size == 2 ->
            d_step {
                lines[start % LINES + 1].stamp = stamp_of(start + 1 + LINES);
                lines[start % LINES + 1].size = 0;
                lines[start % LINES + 1].data = number
            }
        :: else
        fi;
        atomic {
            lines[start % LINES].stamp = stamp_of(start);
            lines[start % LINES].sender = _pid;
            lines[start % LINES].size = size
        }
        doorbell = doorbell || sleeps_seen
    }
}

#define first lines[head % LINES]
#define second lines[(head + 1) % LINES]

active proctype reader()
{
    byte got[WRITERS], size;
    bool asleep;
    do
    :: got[0] + got[1] == WRITERS * MESSAGES -> break
    :: first.stamp == stamp_of(head) ->
        d_step {
            size = first.size;
            got[first.sender]++;
            assert(size > 0 && first.data == got[first.sender]);
            assert(size == 1 || lines[head % LINES + 1].data == first.data)
        }
#ifndef BREAK_KEEP_IMITATIONS
        if
        :: size == 2 && second.stamp == stamp_of(head + 1 + LINES) -> second.stamp = 0
        :: else
        fi;
#endif
        head = head + size;
        freed = (head / FREE_STEP != (head - size) / FREE_STEP -> head : freed)
    :: else ->
        doorbell = false;
#ifdef BREAK_SLEEP_BLINDLY
        d_step { asleep = true; sleeps = true }
#else
        d_step { asleep = tail == head; sleeps = sleeps || asleep }
#endif
        !asleep || doorbell;
        sleeps = false
    od
}
