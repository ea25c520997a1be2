#include "analysis/order/order.h"

#include "base/map.h"

uint64_t pgo_order_fault_area(const pgo_function_order *order, const pgo_temporal_trace *traces,
                              size_t count, pgo_failure *err)
{
    pgo_map pages = {0};
    for (size_t i = 0; i < order->count; i++) {
        uint64_t *page = pgo_map_insert(&pages, order->items[i], err);
        if (page)
            *page = i / PGO_FUNCTIONS_IN_PAGE;
    }
    /* For each page, one more than the last trace to touch it. */
    size_t *toucher = PGO_NEW(size_t, order->count / PGO_FUNCTIONS_IN_PAGE + 1, err);
    uint64_t area = 0;
    for (size_t t = 0; toucher && t < count; t++) {
        uint64_t touched = 0;
        for (size_t i = 0; i < traces[t].count; i++) {
            const uint64_t *page = pgo_map_find(&pages, traces[t].md5s[i]);
            if (!page)
                continue;
            touched += toucher[*page] != t + 1;
            toucher[*page] = t + 1;
            area += touched;
        }
    }
    free(toucher);
    pgo_map_free(&pages);
    return area;
}
