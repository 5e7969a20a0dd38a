/* transport/pwc/stream.h, stream.c and helper.c: the owner of a private context appends records
 * with no lock and then leaves the library for good. Every record must still be sent, once and in
 * order. The owner's cursor waits in a store buffer, which only its locked instructions and the
 * helper's membarrier are sure to drain. */
#define RECORDS 5
#define CAPACITY 2

byte buffer[CAPACITY], used, sent, delivered;
byte owners_used; /* `used` as the owner sees it */
bool is_open, locked, parked, wake_event;

#define drain_store_buffer() used = owners_used

inline send_batch(cursor)
{
    do
    :: sent < cursor -> atomic { delivered++; assert(buffer[sent] == delivered); sent++ }
    :: else -> break
    od
}

inline send_and_close()
{
    atomic { !locked -> locked = true; drain_store_buffer() }
    send_batch(owners_used);
    atomic { owners_used = 0; drain_store_buffer() }
    sent = 0
}

active proctype owner()
{
    byte record;
    bool was_parked;
    for (record : 1 .. RECORDS) {
        if
        :: !is_open || owners_used == CAPACITY -> /* ph_stream_make_room */
            send_and_close();
            is_open = true;
            locked = false
        :: else
        fi;
        buffer[owners_used] = record;
        owners_used++; /* ph_stream_commit */
        if
        :: parked ->
            atomic { was_parked = parked; parked = false; drain_store_buffer() }
            wake_event = wake_event || was_parked
        :: else
        fi;
        if
        :: skip -> /* ph_flush */
            send_and_close();
            is_open = false;
            locked = false
        :: skip
        fi
    }
}

inline flush_all()
{
    if
    :: !is_open -> busy = false
    :: else ->
        atomic { busy = locked; locked = true }
        if
        :: busy
        :: else ->
            seen = used;
            busy = seen != sent;
            send_batch(seen);
#ifdef BREAK_HELPER_CLOSES
            atomic { owners_used = 0; used = 0; sent = 0 }
#endif
            locked = false
        fi
    fi
}

active proctype helper()
{
    bool busy;
    byte seen;
    do
    :: flush_all();
        if
        :: skip /* recently active, so it ticks */
        :: !busy ->
            if
            :: parked
            :: else ->
                parked = true;
#ifndef BREAK_NO_MEMBARRIER
                drain_store_buffer();
#endif
#ifndef BREAK_NO_SECOND_LOOK
                flush_all();
#endif
                parked = parked && !busy
            fi;
            if
            :: busy
            :: else ->
end:            wake_event -> wake_event = false
            fi
        fi
    od
}

active proctype processor()
{
end:
    do
    :: atomic { used != owners_used -> drain_store_buffer() }
    od
}

active proctype judge()
{
    timeout -> assert(delivered == RECORDS)
}
