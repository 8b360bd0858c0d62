// Points the tests that need no compiler at the CUDA backend alone.

#include "support/platform_test.h"

[[maybe_unused]] static const auto &Names =
    acxxel::test::platformNames() = {std::string("CUDA")};
