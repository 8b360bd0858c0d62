#include <acxxel/kernel.h>

// One step of diffusion on a torus, for Rows rows from row First. In integers,
// so that every device gives the same result.
ACXXEL_KERNEL void diffuse(ACXXEL_GLOBAL const int *Old, ACXXEL_GLOBAL int *New,
                           int Width, int First, int Rows) {
  ACXXEL_FOR_EACH(I, Rows * Width) {
    const int X = (int)I % Width;
    const int Row = (First + (int)I / Width) * Width;
    New[Row + X] =
        (4 * Old[Row + X] + Old[Row - Width + X] + Old[Row + Width + X] +
         Old[Row + (X + 1) % Width] + Old[Row + (X + Width - 1) % Width]) /
        8;
  }
}
