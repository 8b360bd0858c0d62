#include <acxxel/kernel.h>

/// C = A B, for square matrices whose side is a multiple of TILE.
ACXXEL_KERNEL void matmul(ACXXEL_GLOBAL const float *A,
                          ACXXEL_GLOBAL const float *B, ACXXEL_GLOBAL float *C,
                          unsigned Side) {
  ACXXEL_SHARED float TileA[TILE][TILE];
  ACXXEL_SHARED float TileB[TILE][TILE];
  const unsigned X = acxxelLocalId(0), Y = acxxelLocalId(1);
  const unsigned Column = acxxelGlobalId(0), Row = acxxelGlobalId(1);
  float Sum = 0;
  for (unsigned Start = 0; Start < Side; Start += TILE) {
    TileA[Y][X] = A[Row * Side + Start + X];
    TileB[Y][X] = B[(Start + Y) * Side + Column];
    acxxelBarrier();
    ACXXEL_UNROLL
    for (unsigned K = 0; K < TILE; ++K)
      Sum += TileA[Y][K] * TileB[K][X];
    acxxelBarrier();
  }
  C[Row * Side + Column] = Sum;
}
