// A fixture for programs whose kernel `answer` stores one int.

#ifndef ACXXEL_TESTS_CONFORMANCE_PROGRAM_TEST_H
#define ACXXEL_TESTS_CONFORMANCE_PROGRAM_TEST_H

#include "support/files.h"
#include "support/platform_test.h"

namespace acxxel::test {

class ProgramTest : public PlatformTest {
protected:
  /// Two lines that define the kernel.
  static std::string answering(const std::string &Expression) {
    return "#include <acxxel/kernel.h>\n"
           "ACXXEL_KERNEL void answer(ACXXEL_GLOBAL int *Out) { *Out = " +
           Expression + "; }\n";
  }

  Expected<Program> buildFile(const std::string &Text,
                              const ProgramOptions &Options = {}) {
    return P->createProgramFromFile(Home.write("main.cl", Text), Options);
  }

  int run(Expected<Program> Built) {
    auto Out = upload(Ints{-1});
    S.launch(take(take(std::move(Built)).createKernel("answer")), 1, Out);
    return download(Out).at(0);
  }

  Folder Home;
};

} // namespace acxxel::test

#endif
