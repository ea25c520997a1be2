#include "binary/dwarf/source.h"

void pgo_put_source_path(pgo_buffer *out, pgo_str directory, pgo_str name)
{
    if (directory.size && !pgo_str_starts(name, "/")) {
        pgo_put_str(out, directory);
        if (directory.data[directory.size - 1] != '/')
            pgo_put_char(out, '/');
    }
    pgo_put_str(out, name);
}
