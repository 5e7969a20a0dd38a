#include "tests/shmem/suite/routines.h"
#include "tests/shmem/suite/suite.h"

void for_each_routine(enum family family, void (*check)(const struct routine *, int memory))
{
    const struct routine *tables[] = {typed_routines, generic_routines, overloaded_routines};
    for (size_t table = 0; table < LENGTH(tables); table++) {
        int checked = 0;
        for (const struct routine *routine = tables[table]; routine->name; routine++) {
            if (routine->family != family)
                continue;
            checked++;
            /* The other tables reach the same functions, so their rows take turns. */
            for (int memory = 0; memory < MEMORIES; memory++) {
                if (table > 0 && memory != checked % MEMORIES)
                    continue;
                describe("%s on %s", routine->name, memory_name(memory));
                check(routine, memory);
            }
        }
        CHECK(checked > 0);
    }
}

struct number combine(const struct type *type, enum op op, struct number a, struct number b)
{
    /* Unsigned, so that it wraps as the unsigned types do. */
    uint64_t x = a.re, xi = a.im, y = b.re, yi = b.im;
    switch (op) {
    case AND:
        return (struct number){x & y, 0};
    case OR:
        return (struct number){x | y, 0};
    case XOR:
        return (struct number){x ^ y, 0};
    case MAX:
        return compare(type, a, b) > 0 ? a : b;
    case MIN:
        return compare(type, a, b) < 0 ? a : b;
    case PROD:
        return (struct number){x * y - xi * yi, x * yi + xi * y};
    default:
        return (struct number){x + y, xi + yi};
    }
}
