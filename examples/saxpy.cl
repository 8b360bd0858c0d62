#include <acxxel/kernel.h>

ACXXEL_KERNEL void saxpy(float A, ACXXEL_GLOBAL const float *X,
                         ACXXEL_GLOBAL float *Y, int Count) {
  ACXXEL_FOR_EACH(I, Count) { Y[I] += A * X[I]; }
}
