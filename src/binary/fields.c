#include "binary/fields.h"

pgo_str pgo_slice(pgo_str whole, uint64_t offset, uint64_t size, const char *what, pgo_failure *err)
{
    pgo_cursor c = pgo_cursor_over(whole.data, whole.size, err);
    if (size == 0 || !pgo_seek(&c, offset, what) || !pgo_take(&c, size, 1, what))
        return (pgo_str){"", 0};
    return (pgo_str){whole.data + offset, size};
}

pgo_str pgo_string_at(pgo_str table, uint64_t offset, const char *what, pgo_failure *err)
{
    pgo_cursor c = pgo_cursor_over(table.data, table.size, err);
    pgo_seek(&c, offset, what);
    return pgo_read_string(&c, what);
}
