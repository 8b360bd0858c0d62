#include "core/arguments.h"

#include "core/memory.h"
#include "core/types.h"

#include <algorithm>
#include <limits>

namespace acxxel::core {

namespace {

using backend::Parameter;
using backend::Signature;
using detail::Argument;

/// In bytes, on any GPU. Shared arrays start at multiples of it.
constexpr std::size_t WidestLoad = 16;

/// CUDA's limit, the largest of any driver. Where a kernel's parameters are not
/// known, nothing else bounds what a recording would copy.
constexpr std::size_t MaxArgumentBytes = 32764;

/// Stands in where a kernel's parameters are not known at all.
const Parameter &anything() { return immortal<Parameter>(); }

class Binder {
public:
  Binder(const Signature &Declared, Device &Target, BoundArguments &Result,
         std::ptrdiff_t Count)
      : Kernel(Declared), Where(Target), Bound(Result) {
    Bound.Words.reserve(Count);
  }

  Status bind(const Argument &Given) {
    const Parameter &Declared = next();
    switch (Given.Kind) {
    case Argument::Value:
      return bindValue(Declared, Given);
    case Argument::Shared:
      if (Declared.Kind != Parameter::Shared ||
          !elementsMatch(Declared.Type, Given.Type))
        return mismatch(Given);
      return bindShared(Given, true);
    case Argument::Memory:
    case Argument::Pointer:
      break;
    }
    if (!takesPointer(Declared) || !elementsMatch(Declared.Type, Given.Type) ||
        (Given.Const && !Declared.Const && Declared.Kind == Parameter::Pointer))
      return mismatch(Given);
    if (Given.Kind == Argument::Pointer)
      return bindPointer(Given.Data, !Given.Const);

    const auto &Range = *static_cast<const detail::MemoryRange *>(Given.Data);
    if (Status Bad = checkMemory(Range, Where, "it"); Bad.isError())
      return refuse(Bad);
    return addMemory({Range.Owner, static_cast<std::size_t>(Range.Offset),
                      static_cast<std::size_t>(Range.Bytes)},
                     !Given.Const);
  }

  /// \p IsParameter is false for CUDA's `extern __shared__` array.
  Status bindShared(const Argument &Given, bool IsParameter) {
    const auto Count = *static_cast<const std::ptrdiff_t *>(Given.Data);
    std::size_t Bytes = 0;
    if (Count < 0 ||
        __builtin_mul_overflow(Count, std::max(Given.Type.Size, 1U), &Bytes))
      return refuse(invalid("the shared memory count ", Count,
                            " is negative or overflows"));
    return addShared(Bytes, IsParameter);
  }

  Status addShared(std::size_t Bytes, bool IsParameter) {
    const std::size_t Offset =
        (Bound.SharedBytes + WidestLoad - 1) & ~(WidestLoad - 1);
    // The launch compares the sum with the limit; this keeps it from wrapping.
    if (Bytes > std::numeric_limits<int>::max())
      return invalid(Bytes, " bytes of shared memory are past the limit of ",
                     Where.Driver.Info.MaxSharedMemory);
    Bound.SharedBytes = Offset + Bytes;
    // OpenCL has no empty array.
    if (IsParameter)
      addWord(Offset, std::max(Bytes, std::size_t{1}));
    return {};
  }

  Status bindRaw(void *Value, std::size_t Size) {
    const Parameter &Declared = next();
    if (Declared.Kind == Parameter::Shared)
      return Value ? refuse(invalid("shared memory takes a null address and "
                                    "its size in bytes"))
                   : addShared(Size, true);
    const std::size_t Expected =
        Declared.Kind == Parameter::Pointer ? sizeof(void *) : Declared.Size;
    if (Expected != 0 ? Size != Expected : Size == 0)
      return refuse(invalid("its size is given as ", Size, " bytes, but ",
                            describe(Declared), " has ", Expected));
    if (!Value)
      return refuse(invalid("its address is null"));
    if (Size > MaxArgumentBytes - RawBytes)
      return refuse(invalid("its ", Size, " bytes are past the limit of ",
                            MaxArgumentBytes, " for all the arguments"));
    RawBytes += Size;
    if (Size == sizeof(void *) && takesPointer(Declared))
      return bindRawPointer(Value);
    add(Value, Size);
    return {};
  }

  const Parameter &next() const {
    return Kernel.HasParameters
               ? Kernel.Parameters[static_cast<std::size_t>(position())]
               : anything();
  }

private:
  std::ptrdiff_t position() const noexcept { return Bound.Values.size(); }

  static bool takesPointer(const Parameter &Declared) noexcept {
    return Declared.Kind == Parameter::Pointer ||
           (Declared.Kind == Parameter::Opaque &&
            (Declared.Size == 0 || Declared.Size == sizeof(void *)));
  }

  Status bindValue(const Parameter &Declared, const Argument &Given) {
    if (Declared.Kind == Parameter::Value &&
        isConvertible(Declared.Type, Given.Type)) {
      std::uint64_t Word = 0;
      if (const Status Fits =
              convertInteger(Declared.Type, Given.Type, Given.Data, Word);
          Fits.isError())
        return mismatch(Given, ": " + Fits.getMessage());
      addWord(Word, Declared.Type.Size);
      return {};
    }
    if ((Declared.Kind != Parameter::Value &&
         Declared.Kind != Parameter::Opaque) ||
        !valueMatches(Declared, Given.Type))
      return mismatch(Given);
    add(const_cast<void *>(Given.Data), Given.Type.Size);
    return {};
  }

  Status bindPointer(const void *Pointer, bool Writable) {
    const Slice Part = Pointer ? findAddress(Pointer) : Slice();
    if (Pointer && (!Part.Owner || Part.Owner->Holders == 0))
      return refuse(invalid("the pointer is not to live memory of this "
                            "library; pass DeviceMemory or a view of it"));
    if (Pointer)
      ACXXEL_TRY(checkOwner(*Part.Owner));
    return addMemory(Part, Writable);
  }

  /// The pointer may be the application's own or, if the parameter's type is
  /// not known, no pointer at all.
  Status bindRawPointer(void *Value) {
    void *Pointer = pointerAt(Value);
    const Slice Part = findAddress(Pointer);
    const bool Flat = Where.Driver.Can.ViewAlignment == 0;
    const bool Live = Part.Owner && Part.Owner->Holders > 0;
    // An address may also be one past the end of the block before.
    if (Part.Owner && !Live && !Flat)
      return refuse(invalid("its memory has been freed"));
    if (!Live) {
      Bound.ForeignBuffers |= Pointer != nullptr;
      add(Value, sizeof(void *));
      return {};
    }
    ACXXEL_TRY(checkOwner(*Part.Owner));
    const bool IsToken =
        !Flat && Part.Offset % Where.Driver.Can.ViewAlignment != 0;
    if (IsToken)
      ACXXEL_TRY(checkAlignment(Part));
    Bound.Memories.push_back({position(), Part, !next().Const, !IsToken});
    add(Value, sizeof(void *));
    return {};
  }

  Status checkOwner(const Block &Owner) const {
    if (Owner.Where == &Where)
      return {};
    if (Owner.Where)
      return refuse(Where.requireSame(*Owner.Where, "it"));
    // A device that has addresses can also read pinned host memory.
    if (Owner.Platform == &Where.Platform &&
        Where.Driver.Can.ViewAlignment == 0)
      return {};
    return refuse(invalid("it points to host memory"));
  }

  void add(void *Value, std::size_t Size) {
    Bound.Words.push_back(0);
    Bound.Values.push_back(Value);
    Bound.Sizes.push_back(Size);
  }

  void addWord(std::uint64_t Word, std::size_t Size) {
    Bound.Words.push_back(Word);
    Bound.Values.push_back(&Bound.Words.back());
    Bound.Sizes.push_back(Size);
  }

  Status addMemory(const Slice &Part, bool Writable) {
    if (Part.Owner) {
      ACXXEL_TRY(checkAlignment(Part));
      Bound.Memories.push_back(
          {position(), Part, Writable && !next().Const, false});
    }
    addWord(0, sizeof(void *));
    return {};
  }

  /// A slice of lanes can start inside a vector, where a load would fault.
  Status checkAlignment(const Slice &Part) const {
    const TypeCode Element = next().Type;
    // CUDA's vectors of three are aligned like one lane, and none past 16.
    if (Element.Lanes == 1 || Element.Lanes == 3 || Element.Size == 0 ||
        Part.Bytes == 0)
      return {};
    std::size_t Needed = std::size_t{Element.Size} * Element.Lanes;
    std::size_t Start = Part.Offset;
    if (Where.Driver.Can.ViewAlignment == 0) {
      Needed = std::min(Needed, WidestLoad);
      Start += reinterpret_cast<std::uintptr_t>(Part.Owner->Handle);
    }
    if (Start % Needed == 0)
      return {};
    return refuse(invalid(describe(next()), " needs an alignment of ", Needed,
                          " bytes, but the slice starts ", Start % Needed,
                          " past that"));
  }

  [[gnu::cold]] Status refuse(const Status &Why) const {
    return prefixed(concat("argument ", position() + 1), Why);
  }

  [[gnu::cold]] Status mismatch(const Argument &Given,
                                const std::string &Detail = {}) const {
    return refuse(invalid("expected ", describe(next()), ", given ",
                          describe(Given), Detail));
  }

  const Signature &Kernel;
  Device &Where;
  BoundArguments &Bound;
  std::size_t RawBytes = 0;
};

Status wrongCount(const Signature &Kernel, std::ptrdiff_t Given) {
  std::string List;
  for (const Parameter &Declared : Kernel.Parameters)
    List += (List.empty() ? "" : ", ") + describe(Declared);
  const std::size_t Count = Kernel.Parameters.size();
  return invalid(
      static_cast<std::size_t>(Given) < Count ? "too few" : "too many",
      " arguments: expected ", Count, " (", List, "), given ", Given);
}

std::ptrdiff_t countOf(const Signature &Kernel) noexcept {
  return static_cast<std::ptrdiff_t>(Kernel.Parameters.size());
}

} // namespace

Status bindChecked(const Signature &Kernel, Device &Where,
                   Span<const Argument> Given, BoundArguments &Bound) {
  const bool HasExternShared =
      !Given.empty() && Given[Given.size() - 1].Kind == Argument::Shared &&
      Where.Driver.Can.CUDARuntime &&
      (!Kernel.HasParameters || Given.size() == countOf(Kernel) + 1);
  const std::ptrdiff_t Count = Given.size() - (HasExternShared ? 1 : 0);
  if (Kernel.HasParameters && Count != countOf(Kernel))
    return wrongCount(Kernel, Given.size());

  Binder Arguments(Kernel, Where, Bound, Count);
  // That array starts where the dynamic shared memory does.
  if (HasExternShared)
    ACXXEL_TRY(Arguments.bindShared(Given[Count], false));
  for (const Argument &Each : Given.first(Count))
    ACXXEL_TRY(Arguments.bind(Each));
  return {};
}

Status bindRaw(const Signature &Kernel, Device &Where, Span<void *const> Values,
               Span<const std::size_t> Sizes, std::size_t SharedBytes,
               BoundArguments &Bound) {
  if (Values.size() != Sizes.size())
    return invalid("there are ", Values.size(), " arguments but ", Sizes.size(),
                   " sizes");
  const auto IsShared = [](const Parameter &Declared) {
    return Declared.Kind == Parameter::Shared;
  };
  const bool SharedLeftOut =
      SharedBytes > 0 && Values.size() + 1 == countOf(Kernel) &&
      std::count_if(Kernel.Parameters.begin(), Kernel.Parameters.end(),
                    IsShared) == 1;
  const std::ptrdiff_t Count = Values.size() + (SharedLeftOut ? 1 : 0);
  if (Kernel.HasParameters && Count != countOf(Kernel))
    return wrongCount(Kernel, Values.size());

  Binder Arguments(Kernel, Where, Bound, Count);
  if (SharedBytes > 0 && !SharedLeftOut)
    ACXXEL_TRY(Arguments.addShared(SharedBytes, false));
  for (std::ptrdiff_t Done = 0, Next = 0; Done < Count; ++Done) {
    if (SharedLeftOut && IsShared(Arguments.next())) {
      ACXXEL_TRY(Arguments.addShared(SharedBytes, true));
      continue;
    }
    ACXXEL_TRY(Arguments.bindRaw(Values[Next], Sizes[Next]));
    ++Next;
  }
  return {};
}

Signature declaredSignature(const std::string &Name,
                            Span<const Argument> Declared) {
  Signature Kernel = {Name, Name, true, {}};
  for (const Argument &Each : Declared) {
    const bool ByValue = Each.Kind == Argument::Value;
    Kernel.Parameters.push_back(
        {ByValue                         ? Parameter::Value
         : Each.Kind == Argument::Shared ? Parameter::Shared
                                         : Parameter::Pointer,
         Each.Const, Each.Type, ByValue ? Each.Type.Size : 0, describe(Each)});
  }
  return Kernel;
}

} // namespace acxxel::core
