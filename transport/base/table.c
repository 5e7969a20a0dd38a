#include "transport/base/table.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"

#include <stdlib.h>

enum { FIRST_BITS = 6 };

static struct ph_entry **bucket(const struct ph_table *table, uint64_t key)
{
    return &table->buckets[ph_scatter(key) >> (64 - table->bits)];
}

static size_t bucket_count(const struct ph_table *table)
{
    return table->buckets ? (size_t)1 << table->bits : 0;
}

static void append(struct ph_table *table, struct ph_entry *entry)
{
    struct ph_entry **link = bucket(table, entry->key);
    while (*link)
        link = &(*link)->next;
    entry->next = nullptr;
    *link = entry;
}

static void grow(struct ph_table *table)
{
    struct ph_table old = *table;
    table->bits = old.buckets ? old.bits + 1 : FIRST_BITS;
    table->buckets = ph_alloc_zeroed((size_t)1 << table->bits, sizeof *table->buckets);
    for (size_t i = 0; i < bucket_count(&old); i++) {
        for (struct ph_entry *entry = old.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            append(table, entry);
        }
    }
    free(old.buckets);
}

void ph_table_add(struct ph_table *table, struct ph_entry *entry, uint64_t key)
{
    if (!table->buckets || table->count >= bucket_count(table))
        grow(table);
    entry->key = key;
    append(table, entry);
    table->count++;
}

void ph_table_remove(struct ph_table *table, struct ph_entry *entry)
{
    struct ph_entry **link = bucket(table, entry->key);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table->count--;
}

static struct ph_entry *first_match(struct ph_entry *entry, uint64_t key)
{
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

struct ph_entry *ph_table_find(const struct ph_table *table, uint64_t key)
{
    return table->count ? first_match(*bucket(table, key), key) : nullptr;
}

struct ph_entry *ph_table_next(const struct ph_entry *entry)
{
    return first_match(entry->next, entry->key);
}

void ph_table_clear(struct ph_table *table, void (*dispose)(struct ph_entry *))
{
    for (size_t i = 0; dispose && i < bucket_count(table); i++) {
        for (struct ph_entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            dispose(entry);
        }
    }
    free(table->buckets);
    *table = (struct ph_table){};
}
