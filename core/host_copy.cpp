#include "core/host_copy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace acxxel::core {

#ifdef __x86_64__

namespace {

constexpr std::size_t Line = 64;
constexpr std::size_t Page = 4096;
/// Prefetchers stop at a page's end, so several pages are read side by side.
constexpr std::size_t Stripe = 4 * Page;

template <CacheUse Use>
__attribute__((target("avx2,cldemote"))) void
copyStripes(char *Out, const char *In, std::size_t Bytes) noexcept {
  for (std::size_t Start = 0; Start < Bytes; Start += Stripe)
    for (std::size_t First = Start; First < Start + Page; First += Line)
      for (std::size_t At = First; At < Start + Stripe; At += Page) {
        const auto *From = reinterpret_cast<const __m256i *>(In + At);
        auto *To = reinterpret_cast<__m256i *>(Out + At);
        const __m256i Low = _mm256_loadu_si256(From);
        const __m256i High = _mm256_loadu_si256(From + 1);
        if constexpr (Use == CacheUse::DemoteDestination) {
          _mm256_store_si256(To, Low);
          _mm256_store_si256(To + 1, High);
          _cldemote(To);
        } else {
          _mm256_stream_si256(To, Low);
          _mm256_stream_si256(To + 1, High);
        }
        if constexpr (Use == CacheUse::StreamAndDemoteSource)
          _cldemote(const_cast<__m256i *>(From));
      }
  _mm_sfence();
}

} // namespace

bool canDemoteLines() noexcept {
  static const bool Present = [] {
    unsigned Unused = 0;
    unsigned Features = 0;
    __get_cpuid_count(7, 0, &Unused, &Unused, &Features, &Unused);
    return (Features & bit_CLDEMOTE) != 0;
  }();
  return Present;
}

void copyHost(void *To, const void *From, std::size_t Bytes,
              CacheUse Use) noexcept {
  auto *Out = static_cast<char *>(To);
  const auto *In = static_cast<const char *>(From);
  const std::size_t Head =
      std::min(Bytes, -reinterpret_cast<std::uintptr_t>(To) % Line);
  const std::size_t Body =
      __builtin_cpu_supports("avx2") ? (Bytes - Head) / Stripe * Stripe : 0;
  std::memcpy(Out, In, Head);
  if (Body > 0)
    (Use == CacheUse::Stream ? copyStripes<CacheUse::Stream>
     : Use == CacheUse::DemoteDestination
         ? copyStripes<CacheUse::DemoteDestination>
         : copyStripes<CacheUse::StreamAndDemoteSource>)(Out + Head, In + Head,
                                                         Body);
  std::memcpy(Out + Head + Body, In + Head + Body, Bytes - Head - Body);
}

#else

bool canDemoteLines() noexcept { return false; }

void copyHost(void *To, const void *From, std::size_t Bytes,
              CacheUse /*Use*/) noexcept {
  std::memcpy(To, From, Bytes);
}

#endif

} // namespace acxxel::core
