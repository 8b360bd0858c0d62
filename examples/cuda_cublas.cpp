// cuBLAS on a Stream and DeviceMemory. A plain C++ compiler builds this.

#include "example.h"

#include <cublas_v2.h>

#include <array>

static void check(cublasStatus_t Result) {
  if (Result != CUBLAS_STATUS_SUCCESS)
    check(acxxel::Status(cublasGetStatusString(Result)));
}

int main() {
  using Matrix = std::array<float, 4>; // By columns.
  acxxel::Platform &CUDA = use(acxxel::getCUDAPlatform());
  acxxel::Stream Stream = take(CUDA.createStream());
  const auto A = take(Stream.upload(Matrix{1, 2, 3, 4}));
  const auto B = take(Stream.upload(Matrix{5, 6, 7, 8}));
  auto C = take(CUDA.mallocD<float>(4));
  const float One = 1;
  const float Zero = 0;
  Matrix Product{};

  /// [cublas]
  // The conversion also makes the stream's device current, for cublasCreate.
  cudaStream_t Native = Stream;
  cublasHandle_t BLAS = nullptr;
  check(cublasCreate(&BLAS));
  check(cublasSetStream(BLAS, Native));
  check(cublasSgemm(BLAS, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &One, A, 2, B, 2,
                    &Zero, C, 2));
  check(Stream.syncCopyDToH(C, Product).takeStatus());
  /// [cublas]

  check(cublasDestroy(BLAS));
  return verdict(Product == Matrix{23, 34, 31, 46});
}
