/// The kernel of matmul_portable.cl in plain CUDA.
__global__ void matmul(const float *A, const float *B, float *C,
                       unsigned Side) {
  __shared__ float TileA[TILE][TILE];
  __shared__ float TileB[TILE][TILE];
  const unsigned X = threadIdx.x, Y = threadIdx.y;
  const unsigned Column = blockIdx.x * blockDim.x + X;
  const unsigned Row = blockIdx.y * blockDim.y + Y;
  float Sum = 0;
  for (unsigned Start = 0; Start < Side; Start += TILE) {
    TileA[Y][X] = A[Row * Side + Start + X];
    TileB[Y][X] = B[(Start + Y) * Side + Column];
    __syncthreads();
#pragma unroll
    for (unsigned K = 0; K < TILE; ++K)
      Sum += TileA[Y][K] * TileB[K][X];
    __syncthreads();
  }
  C[Row * Side + Column] = Sum;
}
