#include <acxxel/kernel.h>

ACXXEL_KERNEL void square(ACXXEL_GLOBAL uint32_t *Values, int Count) {
  ACXXEL_FOR_EACH(I, Count) { Values[I] *= Values[I]; }
}
