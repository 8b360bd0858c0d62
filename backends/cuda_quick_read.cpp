#include "backends/cuda_quick_read.h"

#include <chrono>
#include <cstring>
#include <thread>

namespace acxxel::cuda {

using drivers::check;
using drivers::CU;

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t MaxWords = 256;
constexpr std::size_t WordBytes = sizeof(std::uint32_t);

// Each thread stores one word with the read's ticket beside it, in one 8-byte
// store. The host needs no other flag, and the kernel no fence.
constexpr const char *KernelText = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry acxxel_read(.param .u64 to, .param .u64 from, .param .u32 ticket)
{
  .reg .b32 %id, %word, %mark;
  .reg .b64 %out, %in, %both;
  ld.param.u64 %out, [to];
  ld.param.u64 %in, [from];
  ld.param.u32 %mark, [ticket];
  mov.u32 %id, %tid.x;
  mad.wide.u32 %in, %id, 4, %in;
  mad.wide.u32 %out, %id, 8, %out;
  ld.global.u32 %word, [%in];
  mov.b64 %both, {%word, %mark};
  st.volatile.global.u64 [%out], %both;
  ret;
}
)";

/// Spins through a short wait. Through a long one it sleeps, for a small part
/// of the time so far, and asks the driver whether the stream has failed.
template <typename Predicate> Status await(CUstream Stream, Predicate Arrived) {
  const Clock::time_point Start = Clock::now();
  while (!Arrived()) {
    const Clock::duration Waited = Clock::now() - Start;
    if (Waited < 2ms)
      continue;
    if (const CUresult Result = CU.StreamQuery(Stream);
        Result != CUDA_ERROR_NOT_READY)
      return check(Result, "cuStreamQuery");
    std::this_thread::sleep_for(std::min<Clock::duration>(Waited / 128, 1ms));
  }
  return {};
}

} // namespace

struct QuickReader::Mailbox {
  std::atomic<std::uint64_t> Slots[MaxWords];
  std::uint32_t Ticket;
  Mailbox *Next;
};

QuickReader::Mailbox *QuickReader::acquire() {
  const std::lock_guard Lock(Mutex);
  if (Idle)
    return std::exchange(Idle, Idle->Next);
  if (!Kernel && !Broken) {
    CUmodule Module = nullptr;
    Broken =
        CU.ModuleLoadDataEx(&Module, KernelText, 0, nullptr, nullptr) !=
            CUDA_SUCCESS ||
        CU.ModuleGetFunction(&Kernel, Module, "acxxel_read") != CUDA_SUCCESS;
  }
  void *Memory = nullptr;
  if (Broken || CU.MemHostAlloc(&Memory, sizeof(Mailbox),
                                CU_MEMHOSTALLOC_DEVICEMAP) != CUDA_SUCCESS)
    return nullptr;
  return new (Memory) Mailbox();
}

void QuickReader::release(Mailbox *Used) noexcept {
  const std::lock_guard Lock(Mutex);
  Used->Next = std::exchange(Idle, Used);
}

Expected<bool> QuickReader::tryRead(CUstream Stream, void *To, CUdeviceptr From,
                                    std::size_t Bytes) {
  if (Bytes > MaxWords * WordBytes || (From | Bytes) % WordBytes != 0)
    return false;
  Mailbox *Box = acquire();
  if (!Box)
    return false;

  const auto Words = static_cast<unsigned>(Bytes / WordBytes);
  std::uint32_t Ticket = ++Box->Ticket;
  if (Ticket == 0) {
    Box = new (Box) Mailbox();
    Ticket = ++Box->Ticket;
  }
  void *Slots = Box->Slots;
  void *Arguments[] = {static_cast<void *>(&Slots), &From, &Ticket};
  // After an error the kernel may yet run, so the mailbox is not reused.
  ACXXEL_TRY(check(CU.LaunchKernel(Kernel, 1, 1, 1, Words, 1, 1, 0, Stream,
                                   Arguments, nullptr),
                   "cuLaunchKernel"));
  unsigned Seen = 0;
  ACXXEL_TRY(await(Stream, [&] {
    while (Seen < Words && Box->Slots[Seen] >> 32 == Ticket)
      ++Seen;
    return Seen == Words;
  }));
  for (unsigned I = 0; I < Words; ++I) {
    const auto Word = static_cast<std::uint32_t>(Box->Slots[I]);
    std::memcpy(static_cast<char *>(To) + I * WordBytes, &Word, WordBytes);
  }
  release(Box);
  return true;
}

} // namespace acxxel::cuda
