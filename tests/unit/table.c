#include "transport/base/table.h"

#include <criterion/criterion.h>

Test(table, equal_keys_are_found_oldest_first_across_growth)
{
    enum { KEYS = 500, COPIES = 4 };
    static struct ph_entry entries[COPIES][KEYS];
    struct ph_table table = {};
    for (int copy = 0; copy < COPIES; copy++) {
        for (uint64_t key = 0; key < KEYS; key++)
            ph_table_add(&table, &entries[copy][key], key << 20);
    }
    for (uint64_t key = 0; key < KEYS; key++) {
        cr_assert_eq(ph_table_next(ph_table_find(&table, key << 20)), &entries[1][key]);
        for (int copy = 0; copy < COPIES; copy++) {
            cr_assert_eq(ph_table_find(&table, key << 20), &entries[copy][key]);
            ph_table_remove(&table, &entries[copy][key]);
        }
        cr_assert_null(ph_table_find(&table, key << 20));
    }
    ph_table_clear(&table, nullptr);
}
