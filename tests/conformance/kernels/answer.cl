#include <acxxel/kernel.h>
#include <tens.h>

#ifdef NEVER
#include "absent.h"
#endif

ACXXEL_KERNEL void answer(ACXXEL_GLOBAL int *Out) { *Out = TENS + ONES + MORE; }
