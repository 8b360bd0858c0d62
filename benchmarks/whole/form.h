/// \file
/// What the forms of a whole program share.
///
/// A form sets up what a long-lived process would keep (kernels, streams,
/// pinned buffers), then gives its Timer the program, which is run many times.

#ifndef ACXXEL_BENCHMARKS_WHOLE_FORM_H
#define ACXXEL_BENCHMARKS_WHOLE_FORM_H

#include "check.h"

#include <functional>

namespace bench {

struct Machine {
  acxxel::Platform &Platform;
  const acxxel::EmbeddedProgram &Source;
  std::string DeviceName;
  std::string Binary; ///< Of the source, so that opencl.hpp runs the same code.
};

using Job = std::function<void()>;
using Timer = std::function<void(const Job &)>;

template <typename Problem>
using Form = void(const Machine &On, Problem &Work, const Timer &Time);

} // namespace bench

#endif
