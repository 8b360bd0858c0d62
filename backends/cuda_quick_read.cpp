#include "backends/cuda_quick_read.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

namespace acxxel::cuda {

using drivers::check;
using drivers::CU;

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t MaxBytes = 16384;

/// Up to this many bytes are watched one by one.
constexpr std::size_t MaxWatched = 32;

/// A byte that differs from this has arrived. One that happens to equal it only
/// makes the wait fall back on the driver's word.
constexpr unsigned char Blank = 0xA5;

/// Spins through a short wait, and sleeps through a long one for a small part
/// of the time so far. Only the driver knows whether the stream has failed.
Status await(CUstream Stream, const volatile unsigned char *Watched,
             std::size_t Count) {
  const Clock::time_point Start = Clock::now();
  for (Clock::duration NextQuery = 20us;;) {
    const auto Blanks =
        static_cast<std::size_t>(std::count(Watched, Watched + Count, Blank));
    if (Count > 0 && Blanks == 0)
      break;
    const Clock::duration Waited = Clock::now() - Start;
    if (Count > 0 && Blanks == Count && Waited < NextQuery)
      continue;
    if (const CUresult Result = CU.StreamQuery(Stream);
        Result != CUDA_ERROR_NOT_READY)
      return check(Result, "cuStreamQuery");
    NextQuery = Waited + 20us;
    if (Waited > 2ms)
      std::this_thread::sleep_for(std::min<Clock::duration>(Waited / 128, 1ms));
  }
  std::atomic_thread_fence(std::memory_order_acquire);
  return {};
}

} // namespace

struct QuickReader::Mailbox {
  unsigned char Bytes[MaxBytes];
  Mailbox *Next;
};

QuickReader::Mailbox *QuickReader::acquire() {
  {
    const std::lock_guard Lock(Mutex);
    if (Idle)
      return std::exchange(Idle, Idle->Next);
  }
  const drivers::RelaxedCapture Allowed;
  void *Memory = nullptr;
  return CU.MemHostAlloc(&Memory, sizeof(Mailbox), 0) == CUDA_SUCCESS
             ? new (Memory) Mailbox
             : nullptr;
}

void QuickReader::release(Mailbox *Used) noexcept {
  const std::lock_guard Lock(Mutex);
  Used->Next = std::exchange(Idle, Used);
}

Expected<bool> QuickReader::tryRead(CUstream Stream, void *To, CUdeviceptr From,
                                    std::size_t Bytes) {
  Mailbox *Box = Bytes <= MaxBytes ? acquire() : nullptr;
  if (!Box)
    return false;
  const auto Return = [this](Mailbox *Used) { release(Used); };
  const std::unique_ptr<Mailbox, decltype(Return)> Borrowed(Box, Return);

  const std::size_t Watched = Bytes <= MaxWatched ? Bytes : 0;
  std::memset(Box->Bytes, Blank, Watched);
  ACXXEL_TRY(check(CU.MemcpyDtoHAsync(Box->Bytes, From, Bytes, Stream),
                   "cuMemcpyDtoHAsync"));
  ACXXEL_TRY(await(Stream, Box->Bytes, Watched));
  std::memcpy(To, Box->Bytes, Bytes);
  return true;
}

} // namespace acxxel::cuda
