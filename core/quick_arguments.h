// The short way through a launch's arguments, for when there is nothing to do.

#ifndef ACXXEL_CORE_QUICK_ARGUMENTS_H
#define ACXXEL_CORE_QUICK_ARGUMENTS_H

#include "core/memory.h"
#include "core/types.h"

namespace acxxel::core {

/// Takes only launches that plainly match the kernel, and whose memory needs
/// neither a view nor any ordering. All others, and so all errors, are left to
/// core/arguments.h, which costs three times as much.
class QuickArguments {
public:
  QuickArguments(StreamState &Target, const backend::Signature &Kernel) noexcept
      : Stream(Target), Declared(Kernel.Parameters.data()),
        Count(static_cast<std::ptrdiff_t>(Kernel.Parameters.size())),
        Alignment(Target.Where.Driver.Can.ViewAlignment),
        Usable(Kernel.HasParameters && !Target.recording()) {}

  /// Whether it has filled in the arguments of \p Shape.
  bool bind(Span<const detail::Argument> Given, backend::Launch &Shape) {
    if (!Usable || Given.size() != Count || Count > Most)
      return false;
    for (std::ptrdiff_t I = 0; I < Count; ++I)
      if (!bindOne(Given.data()[I], I))
        return false;
    Shape.Values = {Values, Count};
    Shape.Sizes = {Sizes, Count};
    return true;
  }

  /// The same for a raw launch, whose own arrays then go to the driver.
  bool bind(Span<void *const> Addresses, Span<const std::size_t> GivenSizes,
            backend::Launch &Shape) const {
    if (!Usable || Addresses.size() != Count || GivenSizes.size() != Count)
      return false;
    for (std::ptrdiff_t I = 0; I < Count; ++I) {
      const backend::Parameter &Wanted = Declared[I];
      void *Address = Addresses.data()[I];
      if (!Address || Wanted.Size == 0 || GivenSizes.data()[I] != Wanted.Size ||
          Wanted.Kind == backend::Parameter::Shared)
        return false;
      if (Wanted.Kind == backend::Parameter::Value ||
          Wanted.Size != sizeof(void *))
        continue;
      const Slice Part = findAddress(pointerAt(Address));
      if (Part.Owner &&
          (Part.Owner->Holders == 0 || !isAtHand(*Part.Owner, Part.Offset)))
        return false;
      Shape.ForeignBuffers |= !Part.Owner;
    }
    Shape.Values = Addresses;
    Shape.Sizes = GivenSizes;
    return true;
  }

private:
  static constexpr std::ptrdiff_t Most = 32;

  bool isAtHand(const Block &Used, std::size_t Offset) const noexcept {
    return Used.Where == &Stream.Where && needsNoOrdering(Used, Stream) &&
           (Alignment == 0 || Offset == 0);
  }

  bool bindOne(const detail::Argument &Given, std::ptrdiff_t I) {
    const backend::Parameter &Wanted = Declared[I];
    const bool SameType = Wanted.Type == Given.Type;
    Values[I] = &Words[I];
    if (Given.Kind == detail::Argument::Memory) {
      const auto &Range = *static_cast<const detail::MemoryRange *>(Given.Data);
      const auto Offset = static_cast<std::size_t>(Range.Offset);
      if (Wanted.Kind != backend::Parameter::Pointer || !SameType ||
          (Given.Const && !Wanted.Const) || !Range.Owner || !isAlive(Range) ||
          !isAtHand(*Range.Owner, Offset))
        return false;
      Words[I] = reinterpret_cast<std::uintptr_t>(Range.Owner->Handle) + Offset;
      Sizes[I] = sizeof(void *);
      return true;
    }
    if (Given.Kind != detail::Argument::Value ||
        Wanted.Kind != backend::Parameter::Value)
      return false;
    Sizes[I] = Wanted.Type.Size;
    if (ACXXEL_RARELY(!SameType))
      return isConvertible(Wanted.Type, Given.Type) &&
             !convertInteger(Wanted.Type, Given.Type, Given.Data, Words[I])
                  .isError();
    Values[I] = const_cast<void *>(Given.Data);
    return true;
  }

  StreamState &Stream;
  const backend::Parameter *Declared;
  std::ptrdiff_t Count;
  std::size_t Alignment;
  bool Usable;

  void *Values[Most];
  std::size_t Sizes[Most];
  std::uint64_t Words[Most];
};

} // namespace acxxel::core

#endif
