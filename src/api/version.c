#include "pgokit/pgokit.h"

const char *pgo_version(void)
{
    return PGOKIT_VERSION;
}
