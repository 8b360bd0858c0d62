// What the fuzzers share. Each defines fuzz(); scripts/fuzz runs them.

#ifndef ACXXEL_TESTS_FUZZ_FUZZ_H
#define ACXXEL_TESTS_FUZZ_FUZZ_H

#include <acxxel.h>

#include <algorithm>
#include <string_view>

namespace acxxel::test {

void fuzz(std::string_view Input);

inline void require(bool Holds, const char *Property) {
  if (!Holds)
    detail::fatal("this does not hold: ", Property);
}

/// Takes the text before the next `~`, which no parser gives a meaning.
inline std::string_view takePart(std::string_view &Input) {
  const std::string_view Part = Input.substr(0, Input.find('~'));
  Input.remove_prefix(std::min(Part.size() + 1, Input.size()));
  return Part;
}

} // namespace acxxel::test

// NOLINTNEXTLINE(*-identifier-naming,misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, std::size_t Size) {
  acxxel::test::fuzz({Data, Size});
  return 0;
}

#endif
