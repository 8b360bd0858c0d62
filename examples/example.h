// What the examples share: finding a device, and stopping on an error.

#ifndef ACXXEL_EXAMPLES_EXAMPLE_H
#define ACXXEL_EXAMPLES_EXAMPLE_H

#include <acxxel.h>

#include <cstdio>
#include <cstdlib>

/// Prints an error and exits; does nothing for a success.
inline void check(const acxxel::Status &Result, int ExitCode = EXIT_FAILURE) {
  if (Result.isError()) {
    std::fprintf(stderr, "%s\n", Result.getMessage().c_str());
    std::exit(ExitCode); // NOLINT(concurrency-mt-unsafe): only main calls it.
  }
}

/// The value, or else prints the error and exits.
template <typename T> T take(acxxel::Expected<T> Result) {
  check(Result.getError());
  return Result.takeValue();
}

/// Names the platform's first device. If there is none, says why and exits with
/// the status that test runners read as "skipped".
inline acxxel::Platform &
use(const acxxel::Expected<acxxel::Platform *> &Found) {
  constexpr int Skipped = 77;
  if (Found.getError().getCode() == acxxel::StatusCode::Unavailable)
    check(Found.getError(), Skipped);
  acxxel::Platform &Platform = *take(Found);
  std::printf("%s device 0: %s\n", Platform.getName().c_str(),
              take(Platform.getDeviceInfo()).Name.c_str());
  return Platform;
}

/// Prints whether the result is right, and gives the exit status.
inline int verdict(bool Right) {
  std::puts(Right ? "The result is right." : "The result is WRONG.");
  return Right ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
