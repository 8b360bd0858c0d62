// The linker sends the program's calls of `operator new` here, with those of
// its own static C++ library. Drivers use the shared one, and never fail.

#include "hardening/faulty_backend.h"

#include <new>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void *__real__Znwm(std::size_t Bytes);

extern "C" void *__wrap__Znwm(std::size_t Bytes) {
  if (acxxel::test::HostAllocations.failsNow())
    throw std::bad_alloc();
  return __real__Znwm(Bytes);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
