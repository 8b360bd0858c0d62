// Signatures as short text, for comparing.

#ifndef ACXXEL_TESTS_INTERNAL_SIGNATURE_TEXT_H
#define ACXXEL_TESTS_INTERNAL_SIGNATURE_TEXT_H

#include "core/message.h"

#include <acxxel/backend.h>

namespace acxxel::test {

/// Each parameter as its type, a mark for its form, and its own size: a
/// `const float4 *` is "const f4x4*8", and an `int` is "i4=4".
inline std::string describe(const std::vector<backend::Signature> &Kernels,
                            const std::string &Name) {
  static constexpr const char *Kinds[] = {"?", "b", "i", "u", "f", "e", "r"};
  static constexpr const char *Forms[] = {"~", "=", "*", "#"};
  for (const backend::Signature &Kernel : Kernels) {
    if (Kernel.Name != Name)
      continue;
    std::string Text;
    for (const backend::Parameter &Each : Kernel.Parameters)
      Text += core::concat(
          Text.empty() ? "" : ", ", Each.Const ? "const " : "",
          Kinds[static_cast<int>(Each.Type.Kind)],
          Each.Type.Size ? std::to_string(Each.Type.Size) : "",
          Each.Type.Lanes > 1 ? "x" + std::to_string(Each.Type.Lanes) : "",
          Forms[Each.Kind], Each.Size);
    return Text;
  }
  return "no such kernel";
}

} // namespace acxxel::test

#endif
