#include "sample/format.h"

void pgo_sample_file_free(pgo_sample_file *file)
{
    free(file->summary.entries.items);
    free(file->sections.items);
    *file = (pgo_sample_file){0};
}
