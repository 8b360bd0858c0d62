// Points the conformance suite at the backend of examples/host_backend.cpp.

#include "support/platform_test.h"

// NOLINTNEXTLINE(*-throwing-static-initialization,cert-err58-cpp)
[[maybe_unused]] static const auto &Names =
    acxxel::test::platformNames() = {std::string("Host")};
