/* What travels: a message is a run of records, each padded to 8 bytes, in the hosts' byte order. */
#ifndef PH_PWC_RECORD_H
#define PH_PWC_RECORD_H

#include "transport/backend/backend.h"
#include "transport/base/arithmetic.h"

enum ph_record_kind {
    PH_RECORD_PUT = 1,      /* access, then `size` bytes */
    PH_RECORD_GET,          /* access; answered with `size` bytes */
    PH_RECORD_ATOMIC,       /* access, operand; `detail` is the operation and `size` the width */
    PH_RECORD_FETCH_ATOMIC, /* access, operand, comparand; answered with the old value */
    PH_RECORD_SYNC,    /* answered with nothing, which shows that earlier records are applied */
    PH_RECORD_KEY,     /* access; answered with a ph_grant */
    PH_RECORD_MESSAGE, /* `size` bytes for the service `detail` */
    PH_RECORD_ANSWERS, /* `size` bytes: answers to the channel's oldest requests */
    PH_RECORD_RECALL,  /* the receiver drops the grants that it holds */
    /* Short forms, for an aligned word of a window. `detail` is a ph_word_form, and `size` the
     * word's index. */
    PH_RECORD_WORD_GET,    /* answered with the word */
    PH_RECORD_WORD_SMALL,  /* a put or an atomic with no answer; `channel` is its signed operand */
    PH_RECORD_WORD_UPDATE, /* the same, then the operand */
    PH_RECORD_KINDS
};

struct ph_record {
    uint8_t kind;
    uint8_t detail;
    uint16_t channel;
    uint32_t size;
};

/* A record's head as one word. Loading what has just been stored in smaller pieces stalls. */
PH_INLINE uint64_t ph_record_word(enum ph_record_kind kind, uint8_t detail, uint16_t channel,
                                  uint32_t size)
{
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the fields are placed by shifts");
    return kind | (uint64_t)detail << 8 | (uint64_t)channel << 16 | (uint64_t)size << 32;
}

struct ph_access_record {
    struct ph_record head;
    uint64_t key, address;
};

struct ph_atomic_record {
    struct ph_access_record access;
    uint64_t operand;
    uint64_t compare; /* only in PH_RECORD_FETCH_ATOMIC */
};

/* From its low bit up: whether the window is the globals', the log of the width in two bits, and
 * the operation. A put is PH_ATOMIC_SET. */
typedef uint8_t ph_word_form;
enum { PH_FORM_WIDTH_SHIFT = 1, PH_FORM_OP_SHIFT = 3 };

/* A stretch of a region that the origin may reach with the back end's own transfers. */
struct ph_grant {
    uint64_t start, size; /* in the region's addresses */
    struct ph_remote_key remote;
    uint64_t usable; /* 0 if it could not be registered */
};

static inline size_t ph_padded(size_t bytes)
{
    return ph_round_up(bytes, 8);
}

/* SIZE_MAX for a kind that does not exist. */
static inline size_t ph_record_length(const struct ph_record *record)
{
    switch (record->kind) {
    case PH_RECORD_PUT:
        return sizeof(struct ph_access_record) + ph_padded(record->size);
    case PH_RECORD_GET:
    case PH_RECORD_KEY:
        return sizeof(struct ph_access_record);
    case PH_RECORD_ATOMIC:
        return offsetof(struct ph_atomic_record, compare);
    case PH_RECORD_FETCH_ATOMIC:
        return sizeof(struct ph_atomic_record);
    case PH_RECORD_SYNC:
    case PH_RECORD_RECALL:
    case PH_RECORD_WORD_GET:
    case PH_RECORD_WORD_SMALL:
        return sizeof *record;
    case PH_RECORD_WORD_UPDATE:
        return sizeof *record + sizeof(uint64_t);
    case PH_RECORD_MESSAGE:
    case PH_RECORD_ANSWERS:
        return sizeof *record + ph_padded(record->size);
    default:
        return SIZE_MAX;
    }
}

/* Even an empty answer takes room, so that answers can be counted. */
static inline size_t ph_answer_room(size_t bytes)
{
    return bytes ? ph_padded(bytes) : 8;
}

#endif
