/// \file
/// Acxxel, a host-side runtime for CUDA and OpenCL devices: the one header that
/// a program needs.

#ifndef ACXXEL_ACXXEL_H
#define ACXXEL_ACXXEL_H

#include <acxxel/config.h>
#include <acxxel/fixed_vector.h>
#include <acxxel/platform.h>
#include <acxxel/span.h>
#include <acxxel/status.h>
#include <acxxel/stream.h>

#include <string>

/// Everything that Acxxel offers.
namespace acxxel {

/// The CUDA platform, or an error that says what is missing.
ACXXEL_API Expected<Platform *> getCUDAPlatform() noexcept;

/// The devices of every OpenCL driver, GPUs before CPUs; or an error that says
/// what is missing.
ACXXEL_API Expected<Platform *> getOpenCLPlatform() noexcept;

/// The platform of this name, in any letter case.
ACXXEL_API Expected<Platform *> getPlatform(const std::string &Name) noexcept;

/// The platform that `ACXXEL_PLATFORM` names; else CUDA if it has a device;
/// else OpenCL.
ACXXEL_API Expected<Platform *> getDefaultPlatform() noexcept;

/// A platform of the devices of the caller's `cl_context`, which it retains.
/// One context always gives the same platform.
ACXXEL_API Expected<Platform *> wrapOpenCLContext(void *Context) noexcept;

/// Names a stretch of this thread's time, from construction to destruction, in
/// the `ACXXEL_TRACE` timeline and in Nsight.
class TraceRange {
public:
  /// Starts the range. The name is copied if anything is listening.
  ACXXEL_API explicit TraceRange(const char *Name) noexcept;
  /// Starts the range.
  explicit TraceRange(const std::string &Name) noexcept
      : TraceRange(Name.c_str()) {}
  TraceRange(const TraceRange &) = delete;
  TraceRange &operator=(const TraceRange &) = delete;
  ACXXEL_API ~TraceRange();

private:
  detail::Handle State;
};

} // namespace acxxel

#endif
