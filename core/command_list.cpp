#include "core/command_list.h"

#include "core/recording.h"

#include <cstring>

namespace acxxel::core {

namespace {

/// A checked launch, with copies of its arguments.
struct StoredLaunch {
  std::vector<std::string> Bytes;
  std::vector<void *> Values;
  std::vector<std::size_t> Sizes;
  backend::Launch Shape = {};
};

} // namespace

Status CommandList::write(backend::Location To, const void *From,
                          std::size_t Bytes) {
  return add(
      [=](Queue &Real, Stream &) { return Real.write(To, From, Bytes); });
}

Status CommandList::read(void *To, backend::Location From, std::size_t Bytes) {
  return add([=](Queue &Real, Stream &) { return Real.read(To, From, Bytes); });
}

Status CommandList::copy(backend::Location To, backend::Location From,
                         std::size_t Bytes) {
  return add([=](Queue &Real, Stream &) { return Real.copy(To, From, Bytes); });
}

Status CommandList::copyRegion(const backend::RegionCopy &Copy) {
  return add([=](Queue &Real, Stream &) { return Real.copyRegion(Copy); });
}

Status CommandList::fill(backend::Location To, std::size_t Bytes,
                         const void *Pattern, std::size_t PatternBytes) {
  return add([To, Bytes,
              Kept = std::string(static_cast<const char *>(Pattern),
                                 PatternBytes)](Queue &Real, Stream &) {
    return Real.fill(To, Bytes, Kept.data(), Kept.size());
  });
}

Status CommandList::call(backend::HostCall & /*Call*/) {
  return cannotRecord();
}

Status CommandList::sync() { return cannotRecord(); }

Status CommandList::addLaunch(const BoundFunction &Kernel,
                              const backend::Launch &Shape) {
  const auto Stored = std::make_shared<StoredLaunch>();
  Stored->Sizes.assign(Shape.Sizes.begin(), Shape.Sizes.end());
  const std::vector<backend::Parameter> &Declared = Kernel.Signature.Parameters;
  for (std::size_t I = 0; I < Stored->Sizes.size(); ++I) {
    const bool Shared =
        I < Declared.size() && Declared[I].Kind == backend::Parameter::Shared;
    Stored->Bytes.emplace_back(
        static_cast<const char *>(Shape.Values.data()[I]),
        Shared ? sizeof(unsigned) : Stored->Sizes[I]);
  }
  for (std::string &Value : Stored->Bytes)
    Stored->Values.push_back(Value.data());
  Stored->Shape = Shape;
  Stored->Shape.Values = Stored->Values;
  Stored->Shape.Sizes = Stored->Sizes;
  return add([Stored, &Function = *Kernel.Function](Queue &Real, Stream &) {
    return Real.launch(Function, Stored->Shape);
  });
}

Status CommandList::addCallback(RecordedCallback &Call) {
  return add([&Call](Queue &Real, Stream &Target) -> Status {
    ACXXEL_TRY(Call.expect(Target));
    Status Result = attempt([&] { return Real.call(Call); });
    if (Result.isError())
      Call.cancel();
    return Result;
  });
}

Status CommandList::replayOn(Stream &Target) const {
  Queue &Real = streamOf(Target)->queue();
  for (const Command &Each : Commands)
    ACXXEL_TRY(Each(Real, Target));
  return {};
}

} // namespace acxxel::core
