#include "transport/collective/reduction.h"

#include <criterion/criterion.h>
#include <stdint.h>

enum { COUNT = 131 }; /* whole vectors, and a remainder */

Test(reduction, order_follows_the_types_sign)
{
    int8_t a[COUNT];
    int8_t b[COUNT];
    int8_t as_signed[COUNT];
    for (int i = 0; i < COUNT; i++) {
        a[i] = (int8_t)(-1 - i % 100);
        b[i] = (int8_t)(i % 100);
    }
    const struct ph_reduction *max = ph_reduction(PH_SIGNED, 1, PH_MAX);
    max->combine(max, as_signed, a, b, COUNT);
    cr_assert_arr_eq(as_signed, b, COUNT);
    max = ph_reduction(PH_UNSIGNED, 1, PH_MAX);
    max->combine(max, b, a, b, COUNT);
    cr_assert_arr_eq(b, a, COUNT);
}

Test(reduction, a_complex_product_works_in_place)
{
    double a[COUNT][2];
    double b[COUNT][2];
    for (int i = 0; i < COUNT; i++) {
        a[i][0] = b[i][1] = i;
        a[i][1] = 2;
        b[i][0] = 3;
    }
    const struct ph_reduction *product = ph_reduction(PH_COMPLEX, sizeof *a, PH_PROD);
    product->combine(product, a, a, b, COUNT);
    for (int i = 0; i < COUNT; i++)
        cr_assert(a[i][0] == i && a[i][1] == i * i + 6);
}

Test(reduction, senseless_operators_are_absent)
{
    cr_assert_null(ph_reduction(PH_COMPLEX, 16, PH_MIN));
    cr_assert_null(ph_reduction(PH_REAL, 8, PH_XOR));
}
