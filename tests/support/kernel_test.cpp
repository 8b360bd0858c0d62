#include "support/kernel_test.h"

#include <map>

namespace acxxel::test {

// Not written with <acxxel/kernel.h>, so that plain kernels are what is tested.
const char *KernelTest::source() {
  return R"(
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define GLOBAL __global
#define SHARED __local
#define TILE_PARAMETER , __local int *Tile
#define TILE_DECLARATION
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define ID(Axis, Name) ((int)get_global_id(Axis))
#define BLOCK(Axis, Name) ((int)get_local_size(Axis))
#define GRID(Axis, Name) ((int)get_num_groups(Axis))
#else
#define KERNEL extern "C" __global__
#define GLOBAL
#define SHARED __shared__
#define TILE_PARAMETER
#define TILE_DECLARATION extern __shared__ int Tile[];
#define BARRIER __syncthreads()
#define ID(Axis, Name) ((int)(blockIdx.Name * blockDim.Name + threadIdx.Name))
#define BLOCK(Axis, Name) ((int)blockDim.Name)
#define GRID(Axis, Name) ((int)gridDim.Name)
#endif
#define I ID(0, x)

KERNEL void nothing() {}

KERNEL void add(GLOBAL int *X, int Value, int N) {
  if (I < N) X[I] += Value;
}

KERNEL void affine(GLOBAL unsigned *X, unsigned Scale, unsigned Shift, int N) {
  if (I < N) X[I] = X[I] * Scale + Shift;
}

KERNEL void saxpy(float A, GLOBAL const float *X, GLOBAL float *Y, int N) {
  if (I < N) Y[I] += A * X[I];
}

KERNEL void sum(GLOBAL const int *A, GLOBAL const int *B, GLOBAL int *Out,
                int N) {
  if (I < N) Out[I] = A[I] + B[I];
}

KERNEL void shape(GLOBAL int *Out) {
  if (I + ID(1, y) + ID(2, z) > 0) return;
  Out[0] = BLOCK(0, x); Out[1] = BLOCK(1, y); Out[2] = BLOCK(2, z);
  Out[3] = GRID(0, x); Out[4] = GRID(1, y); Out[5] = GRID(2, z);
}

KERNEL void visit(GLOBAL int *Cells, int X, int Y, int Z) {
  if (I < X && ID(1, y) < Y && ID(2, z) < Z)
    Cells[(ID(2, z) * Y + ID(1, y)) * X + I] += 1;
}

// One block reverses N elements through dynamic shared memory.
KERNEL void reverse(GLOBAL int *X, int N TILE_PARAMETER) {
  TILE_DECLARATION
  for (int At = I; At < N; At += BLOCK(0, x)) Tile[At] = X[At];
  BARRIER;
  for (int At = I; At < N; At += BLOCK(0, x)) X[At] = Tile[N - 1 - At];
}

// One block reverses an element a thread, with 4096 bytes of static shared memory too.
KERNEL void reverseStatic(GLOBAL int *X TILE_PARAMETER) {
  TILE_DECLARATION
  SHARED int Fixed[1024];
  Fixed[X[I] % 1024] = X[I];
  Tile[I] = X[I];
  BARRIER;
  X[I] = Fixed[Tile[BLOCK(0, x) - 1 - I] % 1024];
}

KERNEL void integers(GLOBAL long *Out, signed char A, unsigned char B, short C,
                     unsigned short D, int E, unsigned F, long G,
                     unsigned long H) {
  Out[0] = A; Out[1] = B; Out[2] = C; Out[3] = D;
  Out[4] = E; Out[5] = F; Out[6] = G; Out[7] = H;
}

KERNEL void storeDouble(GLOBAL double *Out, double Value) { *Out = Value; }

struct Mixed { char Tag; long Wide; float Narrow; };
KERNEL void unpack(GLOBAL struct Mixed *Out, struct Mixed Value) {
  Out->Tag = Value.Tag; Out->Wide = Value.Wide; Out->Narrow = Value.Narrow;
}

typedef float Real;
typedef int Index;
KERNEL void aliased(GLOBAL Real *X, Real Value, Index At) { X[At] = Value; }

KERNEL void firstByte(GLOBAL const void *Any, GLOBAL char *Out) {
  *Out = Any ? *(GLOBAL const char *)Any : 'n';
}

KERNEL void lastLane(GLOBAL const float4 *X, GLOBAL float *Out) {
  *Out = X[0].w;
}

#define TEN(P) int P##0, int P##1, int P##2, int P##3, int P##4, \
               int P##5, int P##6, int P##7, int P##8, int P##9
#define PUT(P, At) Out[At] = P##0; Out[At + 1] = P##1; Out[At + 2] = P##2; \
  Out[At + 3] = P##3; Out[At + 4] = P##4; Out[At + 5] = P##5; \
  Out[At + 6] = P##6; Out[At + 7] = P##7; Out[At + 8] = P##8; Out[At + 9] = P##9;
KERNEL void forty(GLOBAL int *Out, TEN(A), TEN(B), TEN(C), TEN(D)) {
  PUT(A, 0) PUT(B, 10) PUT(C, 20) PUT(D, 30)
}
)";
}

Kernel KernelTest::kernel(const std::string &Name, int Device) {
  static std::map<std::pair<Platform *, int>, Program> Built;
  const auto Key = std::make_pair(P, Device);
  if (Built.count(Key) == 0)
    Built[Key] = take(P->createProgramFromSource(source(), Device));
  return take(Built[Key].createKernel(Name));
}

} // namespace acxxel::test
