#include <acxxel/kernel.h>

/// C = A B for square row-major matrices. Each block of TILE by TILE items
/// makes one tile of C, and reads each tile of A and B into shared memory once.
ACXXEL_KERNEL void multiply(ACXXEL_GLOBAL const float *A,
                            ACXXEL_GLOBAL const float *B,
                            ACXXEL_GLOBAL float *C, uint32_t Size) {
  ACXXEL_SHARED float TileA[TILE][TILE];
  ACXXEL_SHARED float TileB[TILE][TILE];
  const uint32_t X = acxxelLocalId(0);
  const uint32_t Y = acxxelLocalId(1);
  const uint32_t Column = acxxelGlobalId(0);
  const uint32_t Row = acxxelGlobalId(1);

  float Sum = 0;
  for (uint32_t Start = 0; Start < Size; Start += TILE) {
    TileA[Y][X] =
        Row < Size && Start + X < Size ? A[Row * Size + Start + X] : 0;
    TileB[Y][X] =
        Start + Y < Size && Column < Size ? B[(Start + Y) * Size + Column] : 0;
    acxxelBarrier();
    ACXXEL_UNROLL
    for (int K = 0; K < TILE; ++K)
      Sum += TileA[Y][K] * TileB[K][X];
    acxxelBarrier();
  }
  if (Row < Size && Column < Size)
    C[Row * Size + Column] = Sum;
}
