#ifndef DIVIDE_H
#define DIVIDE_H

int is_prime(long number);

#endif
