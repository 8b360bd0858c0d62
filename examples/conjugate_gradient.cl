#include <acxxel/kernel.h>

#define CELLS (SIDE * SIDE)

/// Q = A P, where A is the five-point Laplacian of a square grid.
ACXXEL_KERNEL void laplacian(ACXXEL_GLOBAL const float *P,
                             ACXXEL_GLOBAL float *Q) {
  ACXXEL_FOR_EACH(I, CELLS) {
    Q[I] = 4 * P[I] - (I % SIDE > 0 ? P[I - 1] : 0) -
           (I % SIDE < SIDE - 1 ? P[I + 1] : 0) -
           (I >= SIDE ? P[I - SIDE] : 0) - (I + SIDE < CELLS ? P[I + SIDE] : 0);
  }
}

/// The dot product of X and Y, by one block of THREADS items.
ACXXEL_KERNEL void dotProduct(ACXXEL_GLOBAL const float *X,
                              ACXXEL_GLOBAL const float *Y,
                              ACXXEL_GLOBAL float *Result) {
  ACXXEL_SHARED float Sums[THREADS];
  const uint32_t Item = acxxelLocalId(0);
  float Sum = 0;
  ACXXEL_FOR_EACH(I, CELLS) { Sum += X[I] * Y[I]; }
  Sums[Item] = Sum;
  for (uint32_t Half = THREADS / 2; Half > 0; Half /= 2) {
    acxxelBarrier();
    if (Item < Half)
      Sums[Item] += Sums[Item + Half];
  }
  if (Item == 0)
    *Result = Sums[0];
}

/// Moves the solution X along the direction P, and updates its residual R.
ACXXEL_KERNEL void advance(ACXXEL_GLOBAL float *X, ACXXEL_GLOBAL float *R,
                           ACXXEL_GLOBAL const float *P,
                           ACXXEL_GLOBAL const float *Q,
                           ACXXEL_GLOBAL const float *RDotR,
                           ACXXEL_GLOBAL const float *PDotQ) {
  const float Alpha = *RDotR / *PDotQ;
  ACXXEL_FOR_EACH(I, CELLS) {
    X[I] += Alpha * P[I];
    R[I] -= Alpha * Q[I];
  }
}

/// Makes P the next direction, conjugate to those before it.
ACXXEL_KERNEL void turn(ACXXEL_GLOBAL float *P, ACXXEL_GLOBAL const float *R,
                        ACXXEL_GLOBAL const float *RDotR,
                        ACXXEL_GLOBAL const float *OldRDotR) {
  const float Beta = *RDotR / *OldRDotR;
  ACXXEL_FOR_EACH(I, CELLS) { P[I] = R[I] + Beta * P[I]; }
}
