/* Counts the primes below its argument. */
#include "divide/divide.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    long limit = argc > 1 ? strtol(argv[1], NULL, 10) : 0, count = 0;
    for (long number = 0; number < limit; number++)
        count += is_prime(number);
    printf("%ld\n", count);
    return 0;
}
