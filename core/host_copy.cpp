#include "core/host_copy.h"
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <immintrin.h>
namespace acxxel::core {
namespace {
template <std::size_t W, int F = 0>
__attribute__((target("avx2,clflushopt,cldemote"))) std::size_t
avx2(char *Out, const char *In, std::size_t Bytes) {
  std::size_t Done = 0;
  for (; Done + W * 4096 <= Bytes; Done += W * 4096)
    for (std::size_t L = 0; L < 4096; L += 64)
      for (std::size_t P = 0; P < W; ++P) {
        std::size_t At = Done + P * 4096 + L;
        __m256i A = _mm256_loadu_si256(
                    reinterpret_cast<const __m256i *>(In + At)),
                B = _mm256_loadu_si256(
                    reinterpret_cast<const __m256i *>(In + At + 32));
        if (F >= 5) {
          _mm256_store_si256(reinterpret_cast<__m256i *>(Out + At), A);
          _mm256_store_si256(reinterpret_cast<__m256i *>(Out + At + 32), B);
          if (F == 5)
            _cldemote(Out + At);
          else if (At >= 1024)
            _cldemote(Out + At - 1024);
          continue;
        }
        _mm256_stream_si256(reinterpret_cast<__m256i *>(Out + At), A);
        _mm256_stream_si256(reinterpret_cast<__m256i *>(Out + At + 32), B);
        if (F == 1)
          _mm_clflushopt(const_cast<char *>(In + At));
        if (F == 2)
          _cldemote(const_cast<char *>(In + At));
        if (F == 3)
          _mm_prefetch(In + At + 512, _MM_HINT_NTA);
      }
  return Done;
}
template <std::size_t W>
__attribute__((target("avx512f"))) std::size_t avx512(char *Out, const char *In,
                                                      std::size_t Bytes) {
  std::size_t Done = 0;
  for (; Done + W * 4096 <= Bytes; Done += W * 4096)
    for (std::size_t L = 0; L < 4096; L += 64)
      for (std::size_t P = 0; P < W; ++P) {
        std::size_t At = Done + P * 4096 + L;
        _mm512_stream_si512(reinterpret_cast<__m512i *>(Out + At),
                            _mm512_loadu_si512(In + At));
      }
  return Done;
}
} // namespace
void copyStreaming(void *To, const void *From, std::size_t Bytes,
                   int Mode) noexcept {
  auto *Out = static_cast<char *>(To);
  const auto *In = static_cast<const char *>(From);
  std::size_t Done =
      std::min(Bytes, -reinterpret_cast<std::uintptr_t>(To) % 64);
  std::memcpy(Out, In, Done);
  if (Mode)
    Done += (Mode == 6   ? avx2<4, 5>
             : Mode == 7 ? avx2<1, 6>
             : Mode == 8 ? avx2<8>
             : Mode == 1 ? avx2<1>
             : Mode == 2 ? avx2<4>
             : Mode == 3 ? avx2<4, 1>
             : Mode == 4 ? avx2<4, 2>
                         : avx2<1, 3>)(Out + Done, In + Done, Bytes - Done);
  if (Mode == 0) {
  }
  _mm_sfence();
  std::memcpy(Out + Done, In + Done, Bytes - Done);
}
} // namespace acxxel::core
