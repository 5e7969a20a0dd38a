/* A hash table whose entries live inside the objects it holds. Empty when zeroed; not locked.
 * Keys may repeat, and equal keys are found oldest first. */
#ifndef PH_BASE_TABLE_H
#define PH_BASE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct ph_entry {
    struct ph_entry *next;
    uint64_t key;
};

struct ph_table {
    struct ph_entry **buckets;
    size_t count;
    unsigned bits;
};

void ph_table_add(struct ph_table *, struct ph_entry *, uint64_t key);
void ph_table_remove(struct ph_table *, struct ph_entry *);
struct ph_entry *ph_table_find(const struct ph_table *, uint64_t key);

/* The next entry with the same key. */
struct ph_entry *ph_table_next(const struct ph_entry *);

/* Empties the table, and hands each entry to `dispose` unless that is NULL. */
void ph_table_clear(struct ph_table *, void (*dispose)(struct ph_entry *));

#endif
