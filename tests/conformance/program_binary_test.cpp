// Saving programs, and loading them from bytes.

#include "conformance/program_test.h"
#include "support/spirv.h"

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

class SPIRV : public PlatformTest {
protected:
  void SetUp() override {
    PlatformTest::SetUp();
    if (IsSkipped())
      return;
    if (!isOpenCL())
      GTEST_SKIP() << "SPIR-V is OpenCL's";
    const Status Loaded = P->createProgramFromBinary(Module).getError();
    if (Loaded.getCode() == StatusCode::Unsupported)
      GTEST_SKIP() << Loaded.getMessage();
  }

  template <typename T> T put(const Program &Loaded, T Value) {
    auto Out = upload(std::vector<T>(1));
    S.launch(take(Loaded.createKernel("put")), 1, Out, SharedMemory<T>(1),
             Value);
    return download(Out).at(0);
  }

  const std::string Module = putAsSPIRV();
};
ACXXEL_ON_EACH_PLATFORM(SPIRV);

TEST_P(SPIRV, RunsWithSharedMemoryAndIntegersOfEitherSign) {
  const Program Loaded = take(P->createProgramFromBinary(Module));
  EXPECT_EQ(put(Loaded, -42), -42);
  EXPECT_EQ(put(Loaded, 4000000000U), 4000000000U);
  EXPECT_INVALID(S.launch(take(Loaded.createKernel("put")), 1), "put", 3);
}

TEST_P(SPIRV, CanBeSavedAndLoadedAgain) {
  const std::string Saved =
      take(take(P->createProgramFromBinary(Module)).getBinary());
  EXPECT_EQ(put(take(P->createProgramFromBinary(Saved)), 42), 42);
}

TEST_P(SPIRV, IsRefusedIfCutShortAnywhere) {
  for (std::size_t Size = 4; Size < Module.size(); ++Size)
    EXPECT_INVALID(P->createProgramFromBinary({Module.data(), Size}),
                   "truncated")
        << Size;
}

} // namespace
} // namespace acxxel::test
