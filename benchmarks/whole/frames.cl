#include <acxxel/kernel.h>

ACXXEL_FUNCTION uint32_t average(uint32_t A, uint32_t B) {
  return (A & B) + (((A ^ B) & 0xFEFEFEFEU) >> 1);
}

/// Blurs along the direction (DX, DY).
ACXXEL_KERNEL void blur(ACXXEL_GLOBAL const uint32_t *In,
                        ACXXEL_GLOBAL uint32_t *Out, int Width, int Height,
                        int DX, int DY) {
  const int X = (int)acxxelGlobalId(0);
  const int Y = (int)acxxelGlobalId(1);
  if (X >= Width || Y >= Height)
    return;
  const uint32_t Before = In[max(Y - DY, 0) * Width + max(X - DX, 0)];
  const uint32_t After =
      In[min(Y + DY, Height - 1) * Width + min(X + DX, Width - 1)];
  Out[Y * Width + X] = average(average(Before, After), In[Y * Width + X]);
}

/// Lays one frame over another, half transparent.
ACXXEL_KERNEL void blend(ACXXEL_GLOBAL const uint32_t *A,
                         ACXXEL_GLOBAL const uint32_t *B,
                         ACXXEL_GLOBAL uint32_t *Out, int Width, int Height) {
  const int X = (int)acxxelGlobalId(0);
  const int Y = (int)acxxelGlobalId(1);
  if (X < Width && Y < Height)
    Out[Y * Width + X] = average(A[Y * Width + X], B[Y * Width + X]);
}
