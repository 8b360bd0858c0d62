// Memory, copies and fills.

#include "stand_in/driver.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>

namespace acxxel::stand_in {
namespace {

enum class Kind { Device, Managed, Pinned, Registered };

struct Allocation {
  CUdeviceptr Start;
  std::size_t Bytes;
  Kind Form;
  Context *Owner;
};

/// By the address after each.
std::map<CUdeviceptr, Allocation> &All = *new std::map<CUdeviceptr, Allocation>;

CUdeviceptr addressOf(const void *Data) {
  return reinterpret_cast<CUdeviceptr>(Data);
}
char *bytesAt(CUdeviceptr Address) { return reinterpret_cast<char *>(Address); }

/// The first allocation that overlaps a range.
const Allocation *find(CUdeviceptr Start, std::size_t Bytes = 1) {
  const auto Found = All.upper_bound(Start);
  return Found != All.end() && Found->second.Start < Start + Bytes
             ? &Found->second
             : nullptr;
}

bool holds(const Allocation *Whole, CUdeviceptr Start, std::size_t Bytes) {
  return Whole && Whole->Start <= Start &&
         Start + Bytes <= Whole->Start + Whole->Bytes;
}

template <typename Address>
CUresult allocate(Address *Out, std::size_t Bytes, Kind Form) {
  const Call Lock;
  require(Bytes > 0, "an allocation is not empty");
  if (Bytes > DeviceBytes - current()->Allocated)
    return CUDA_ERROR_OUT_OF_MEMORY;
  // Pages of its own, so that a use after the free crashes.
  void *Data = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Data == MAP_FAILED)
    return CUDA_ERROR_OUT_OF_MEMORY;
  current()->Allocated += Form == Kind::Device ? Bytes : 0;
  All[addressOf(Data) + Bytes] = {addressOf(Data), Bytes, Form, current()};
  return answer(Out, reinterpret_cast<Address>(Data));
}

CUresult release(CUdeviceptr Start, Kind Form, Kind Other) {
  Call Lock;
  waitForDevice(Lock);
  const Allocation *Found = find(Start);
  require(Found && Found->Start == Start && Found->Owner == current() &&
              (Found->Form == Form || Found->Form == Other),
          "memory is freed once, as it was made and in its own context");
  current()->Allocated -= Found->Form == Kind::Device ? Found->Bytes : 0;
  if (Form != Kind::Registered)
    munmap(bytesAt(Start), Found->Bytes);
  All.erase(Start + Found->Bytes);
  return CUDA_SUCCESS;
}

/// The memory that a step touches.
struct Range {
  CUdeviceptr Start;
  std::size_t Bytes;
  const Context *Owner; ///< Null for the host.
};

/// A step that touches pageable memory is waited for.
CUresult enqueue(CUstream Handle, std::initializer_list<Range> Used,
                 std::function<void()> Work) {
  Call Lock;
  Stream &Queue = *Streams::own(Handle);
  bool Pageable = false;
  for (const auto &[Start, Bytes, Owner] : Used) {
    const Allocation *Found = find(Start, Bytes);
    require(Owner ? isDeviceMemory(Start, Bytes, Owner)
                  : !Found || holds(Found, Start, Bytes),
            "a range is within one allocation, of the right device");
    Pageable |= !Found;
  }
  require(!Pageable || !Queue.Capture, "a captured copy is of pinned memory");
  const CUresult Result = Queue.add({std::move(Work)});
  return Pageable ? waitFor(Lock, {Queue.end()}) : Result;
}

CUresult copy(CUdeviceptr To, const Context *Target, CUdeviceptr From,
              const Context *Source, std::size_t Bytes, CUstream Handle) {
  return enqueue(Handle, {{To, Bytes, Target}, {From, Bytes, Source}},
                 [=] { std::memcpy(bytesAt(To), bytesAt(From), Bytes); });
}

CUresult copyBox(const CUDA_MEMCPY3D *Given, CUstream Handle) {
  const CUDA_MEMCPY3D Box = *Given;
  require(std::min(Box.srcPitch, Box.dstPitch) >= Box.WidthInBytes &&
              std::min(Box.srcHeight, Box.dstHeight) >= Box.Height,
          "a box fits its pitches");
  const auto Read = [Box](std::size_t Row) {
    return (Row / Box.Height * Box.srcHeight + Row % Box.Height) * Box.srcPitch;
  };
  const auto Written = [Box](std::size_t Row) {
    return (Row / Box.Height * Box.dstHeight + Row % Box.Height) * Box.dstPitch;
  };
  const std::size_t Rows = Box.Height * Box.Depth;
  const auto Side = [&](CUmemorytype Type, const void *Host, CUdeviceptr Memory,
                        std::size_t LastRow) {
    const std::size_t Bytes = LastRow + Box.WidthInBytes;
    return Type == CU_MEMORYTYPE_HOST ? Range{addressOf(Host), Bytes, nullptr}
                                      : Range{Memory, Bytes, current()};
  };
  const Range From =
      Side(Box.srcMemoryType, Box.srcHost, Box.srcDevice, Read(Rows - 1));
  const Range To =
      Side(Box.dstMemoryType, Box.dstHost, Box.dstDevice, Written(Rows - 1));
  return enqueue(Handle, {From, To}, [=] {
    for (std::size_t Row = 0; Row < Rows; ++Row)
      std::memcpy(bytesAt(To.Start + Written(Row)),
                  bytesAt(From.Start + Read(Row)), Box.WidthInBytes);
  });
}

template <typename T>
CUresult fill(CUdeviceptr To, T Value, std::size_t Count, CUstream Handle) {
  require(To % sizeof(T) == 0, "a fill is aligned to its pattern");
  return enqueue(Handle, {{To, Count * sizeof(T), current()}},
                 [=] { std::fill_n(reinterpret_cast<T *>(To), Count, Value); });
}

// NOLINTNEXTLINE(readability-non-const-parameter): the driver's type.
CUresult describe(unsigned Count, CUpointer_attribute *Keys, void **Answers,
                  CUdeviceptr Address) {
  const Call Lock;
  const Allocation *Found = find(Address);
  for (unsigned I = 0; Found && I < Count; ++I) {
    auto *Word = static_cast<unsigned *>(Answers[I]);
    auto *Wide = static_cast<std::size_t *>(Answers[I]);
    if (Keys[I] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      *Word = Found->Form <= Kind::Managed ? CU_MEMORYTYPE_DEVICE
                                           : CU_MEMORYTYPE_HOST;
    else if (Keys[I] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
      answer(Word, Found->Form == Kind::Managed);
    else if (Keys[I] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
      answer(Word, ordinalOf(Found->Owner));
    else
      *Wide = Keys[I] == CU_POINTER_ATTRIBUTE_RANGE_SIZE ? Found->Bytes
                                                         : Found->Start;
  }
  return CUDA_SUCCESS;
}

void offerAllocations() {
  ACXXEL_OFFER(cuMemAlloc, 3020, [](CUdeviceptr *Out, std::size_t Bytes) {
    return allocate(Out, Bytes, Kind::Device);
  });
  ACXXEL_OFFER(cuMemAllocManaged, 6000,
               [](CUdeviceptr *Out, std::size_t Bytes, unsigned) {
                 return allocate(Out, Bytes, Kind::Managed);
               });
  ACXXEL_OFFER(
      cuMemHostAlloc, 2020, [](void **Out, std::size_t Bytes, unsigned Flags) {
        require(Flags == CU_MEMHOSTALLOC_PORTABLE, "pins are portable");
        return allocate(Out, Bytes, Kind::Pinned);
      });
  ACXXEL_OFFER(
      cuMemHostRegister, 6050, [](void *Data, std::size_t Bytes, unsigned) {
        const Call Lock;
        const CUdeviceptr Start = addressOf(Data);
        if (find(Start, Bytes))
          return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
        All[Start + Bytes] = {Start, Bytes, Kind::Registered, current()};
        return CUDA_SUCCESS;
      });
  ACXXEL_OFFER(cuMemFree, 3020, [](CUdeviceptr Start) {
    return release(Start, Kind::Device, Kind::Managed);
  });
  ACXXEL_OFFER(cuMemFreeHost, 2000, [](void *Data) {
    return release(addressOf(Data), Kind::Pinned, Kind::Pinned);
  });
  ACXXEL_OFFER(cuMemHostUnregister, 4000, [](void *Data) {
    return release(addressOf(Data), Kind::Registered, Kind::Registered);
  });
  ACXXEL_OFFER(cuMemGetInfo, 3020, [](std::size_t *Free, std::size_t *Total) {
    const Call Lock;
    *Total = DeviceBytes;
    return answer(Free, DeviceBytes - current()->Allocated);
  });
  ACXXEL_OFFER(cuPointerGetAttributes, 7000, describe);
}

} // namespace

bool isDeviceMemory(CUdeviceptr Start, std::size_t Bytes,
                    const Context *Owner) {
  const Allocation *Found = find(Start);
  return holds(Found, Start, Bytes) &&
         (Found->Form == Kind::Managed ||
          (Found->Form == Kind::Device && Found->Owner == Owner));
}

void offerMemory() {
  offerAllocations();
  ACXXEL_OFFER(
      cuMemcpyHtoDAsync, 3020,
      [](CUdeviceptr To, const void *From, std::size_t Bytes, CUstream Handle) {
        return copy(To, current(), addressOf(From), nullptr, Bytes, Handle);
      });
  ACXXEL_OFFER(
      cuMemcpyDtoHAsync, 3020,
      [](void *To, CUdeviceptr From, std::size_t Bytes, CUstream Handle) {
        return copy(addressOf(To), nullptr, From, current(), Bytes, Handle);
      });
  ACXXEL_OFFER(
      cuMemcpyDtoDAsync, 3020,
      [](CUdeviceptr To, CUdeviceptr From, std::size_t Bytes, CUstream Handle) {
        return copy(To, current(), From, current(), Bytes, Handle);
      });
  ACXXEL_OFFER(cuMemcpyPeerAsync, 4000,
               [](CUdeviceptr To, CUcontext Target, CUdeviceptr From,
                  CUcontext Source, std::size_t Bytes, CUstream Handle) {
                 return copy(To, contextOf(Target), From, contextOf(Source),
                             Bytes, Handle);
               });
  ACXXEL_OFFER(cuMemcpy3DAsync, 3020, copyBox);
  ACXXEL_OFFER(cuMemsetD8Async, 3020, fill<unsigned char>);
  ACXXEL_OFFER(cuMemsetD16Async, 3020, fill<unsigned short>);
  ACXXEL_OFFER(cuMemsetD32Async, 3020, fill<unsigned>);
}

} // namespace acxxel::stand_in
