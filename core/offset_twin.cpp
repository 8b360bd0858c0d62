#include "core/offset_twin.h"

#include "core/device.h"
#include "core/program.h"

#include <algorithm>

namespace acxxel::core {

namespace {

using backend::Parameter;
using Twin = std::shared_ptr<BoundFunction>;

bool isPointer(const Parameter &Declared) noexcept {
  return Declared.Kind == Parameter::Pointer;
}

/// Null if the source does not allow one. An error may pass.
Expected<Twin> buildTwin(backend::Compiler &Compiler,
                         const BoundFunction &Kernel) {
  PreparedSource Edited = *Kernel.Source;
  Edited.Request.Source = Compiler.addOffsets(
      Edited.Request.Source, Kernel.Signature, *Kernel.Function);
  if (Edited.Request.Source == Kernel.Source->Request.Source)
    return Twin();
  backend::Created<backend::Module> Built = buildModule(Compiler, Edited);
  if (Built.getError().getCode() == StatusCode::BuildFailed)
    return Twin();
  ACXXEL_TRY(Built.getError());

  const std::shared_ptr<backend::Module> Module = Built.takeValue();
  const std::vector<Parameter> &Own = Kernel.Signature.Parameters;
  const std::size_t Count =
      Own.size() + static_cast<std::size_t>(
                       std::count_if(Own.begin(), Own.end(), isPointer));
  for (const backend::Signature &Found : Module->Kernels)
    if (Found.Symbol == Kernel.Signature.Symbol &&
        Found.Parameters.size() == Count)
      return bindFunction(Module, Found);
  return Twin();
}

} // namespace

Expected<Twin> chooseTwin(Device &Where, BoundFunction &Kernel,
                          const BoundArguments &Bound) {
  const std::size_t Alignment = Where.Driver.Can.ViewAlignment;
  // Headers that the compiler reads by itself may have changed by now.
  if (Alignment == 0 || !Kernel.Source || Kernel.Source->LeavesHeaders)
    return Twin();
  bool Needed = false;
  for (const BoundArguments::Memory &Argument : Bound.Memories) {
    if (!isPointer(Kernel.Signature.Parameters[static_cast<std::size_t>(
            Argument.Position)]))
      return Twin();
    // No view is empty, and an empty slice may mark the end of another.
    const Slice &Part = Argument.Part;
    Needed |=
        Part.Offset % Alignment != 0 || (Part.Offset > 0 && Part.Bytes == 0);
  }
  if (!Needed)
    return Twin();

  const std::lock_guard Lock(Kernel.Twin.Mutex);
  if (!Kernel.Twin.Tried) {
    ACXXEL_TRY_VALUE(Built, buildTwin(*Where.Driver.getCompiler(), Kernel));
    Kernel.Twin.Function = std::move(Built);
    Kernel.Twin.Tried = true;
  }
  return Kernel.Twin.Function;
}

void bindForTwin(const backend::Signature &Kernel, const BoundArguments &Bound,
                 BoundArguments &Extended) {
  const std::ptrdiff_t Count = Bound.Values.size();
  Extended.Values = Bound.Values;
  Extended.Sizes = Bound.Sizes;
  Extended.Words = Bound.Words;
  Extended.Words.reserve(2 * Count);
  Extended.SharedBytes = Bound.SharedBytes;
  Extended.ForeignBuffers = Bound.ForeignBuffers;
  const BoundArguments::Memory *Next = Bound.Memories.begin();
  for (std::ptrdiff_t I = 0; I < Count; ++I) {
    if (!isPointer(Kernel.Parameters[static_cast<std::size_t>(I)]))
      continue;
    std::size_t Offset = 0;
    if (Next != Bound.Memories.end() && Next->Position == I) {
      Offset = Next->Part.Offset;
      Extended.Memories.push_back(
          {I,
           {Next->Part.Owner, 0, Offset + Next->Part.Bytes},
           Next->Writable,
           false});
      ++Next;
    }
    Extended.Words.push_back(Offset);
    Extended.Values.push_back(&Extended.Words.back());
    Extended.Sizes.push_back(sizeof(std::uint64_t));
  }
}

} // namespace acxxel::core
