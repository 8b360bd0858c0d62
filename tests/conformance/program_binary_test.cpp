// Saving programs, and loading them from bytes.

#include "conformance/program_test.h"

namespace acxxel::test {
namespace {

class ProgramBinary : public ProgramTest {
protected:
  Program build(const ProgramOptions &Options = {}) {
    return take(P->createProgramFromSource(answering("42"), Options));
  }
};
ACXXEL_ON_EACH_PLATFORM(ProgramBinary);

TEST_P(ProgramBinary, KeepsTheCodeAndTheSignatures) {
  const Program Loaded =
      take(P->createProgramFromBinary(take(build().getBinary())));
  EXPECT_EQ(run(Loaded), 42);
  auto Wrong = allocate<float>(1);
  EXPECT_INVALID(S.launch(take(Loaded.createKernel("answer")), 1, Wrong),
                 "answer", "int", "float");
}

TEST_P(ProgramBinary, LoadsTheDriversOwnForm) {
  EXPECT_EQ(run(P->createProgramFromBinary(take(build().getNativeBinary()))),
            42);
}

TEST_P(ProgramBinary, RefusesDamage) {
  const std::string Whole = take(build().getBinary());
  std::string Changed = Whole;
  ++Changed[Whole.size() / 2];
  EXPECT_INVALID(P->createProgramFromBinary(Changed), "damaged");
  EXPECT_INVALID(P->createProgramFromBinary({Whole.data(), Whole.size() - 1}),
                 "truncated");
  EXPECT_INVALID(P->createProgramFromBinary({}), "empty");
  EXPECT_TRUE(P->createProgramFromBinary(std::string(999, 'x')).isError());
}

TEST_P(ProgramBinary, RefusesATruncatedNativeBinary) {
  const std::string Whole = take(build().getNativeBinary());
  if (!isCUDA() && Whole.rfind("poclbin", 0) != 0)
    GTEST_SKIP() << "this driver checks its binaries by itself";
  for (std::size_t Size = Whole.size() - 1; Size > 8; Size = Size * 9 / 10)
    EXPECT_INVALID(P->createProgramFromBinary({Whole.data(), Size}),
                   "truncated");
}

TEST_P(ProgramBinary, TakesPTXAsSource) {
  if (!isCUDA())
    GTEST_SKIP() << "PTX is CUDA's";
  const std::string PTX =
      take(build(ProgramOptions().flag("-arch=compute_75")).getNativeBinary());
  EXPECT_EQ(run(P->createProgramFromSource("// caf\xC3\xA9\n" + PTX)), 42);
  EXPECT_ERROR(P->createProgramFromSource(PTX + "\nnonsense;"), BuildFailed,
               "nonsense");
  EXPECT_INVALID(P->createProgramFromSource(PTX, ProgramOptions().define("A")),
                 "defines");
}

} // namespace
} // namespace acxxel::test
