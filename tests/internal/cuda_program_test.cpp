// The CUDA compiler under the core, with the driver's module calls stood in
// for. Where there is a driver, the conformance tests cover this for real.

#include <acxxel/config.h>

#ifdef ACXXEL_ENABLE_CUDA

#include "backends/cuda_compiler.h"
#include "drivers/nvrtc_driver.h"
#include "support/checks.h"
#include "support/files.h"

namespace acxxel::test {
namespace {

using backend::Created;
using drivers::CU;

/// The stand-in lists the kernel `f(float *, int)` in every binary.
void standInForTheDriver() {
  const auto Succeed = [](auto...) { return CUDA_SUCCESS; };
  const auto Give = [](auto **Handle, auto...) {
    *Handle = reinterpret_cast<std::decay_t<decltype(*Handle)>>(&CU);
    return CUDA_SUCCESS;
  };
  CU.CtxGetCurrent = Succeed;
  CU.ModuleUnload = Succeed;
  CU.FuncGetAttribute = Succeed;
  CU.ModuleLoadDataEx = Give;
  CU.ModuleGetFunction = Give;
  CU.ModuleEnumerateFunctions = Give;
  CU.DriverGetVersion = [](int *Version) {
    *Version = CUDA_VERSION;
    return CUDA_SUCCESS;
  };
  CU.DeviceGetAttribute = [](int *Value, CUdevice_attribute Key, CUdevice) {
    *Value = Key == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
    return CUDA_SUCCESS;
  };
  CU.ModuleGetFunctionCount = [](unsigned *Count, CUmodule) {
    *Count = 1;
    return CUDA_SUCCESS;
  };
  CU.FuncGetName = [](const char **Name, CUfunction) {
    *Name = "_Z1fPfi";
    return CUDA_SUCCESS;
  };
  CU.FuncGetParamInfo = [](CUfunction, std::size_t Index, std::size_t *,
                           std::size_t *Size) {
    *Size = Index == 0 ? sizeof(float *) : sizeof(int);
    return Index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  };
}

struct CompilingDevice final : backend::Device {
  Expected<void *> allocate(std::size_t) override { return Refusal; }
  void release(void *) noexcept override {}
  Created<backend::Queue>
  createQueue(const StreamOptions & /*Options*/) override {
    return Refusal;
  }
  Created<backend::Marker> createMarker(bool) override { return Refusal; }
  backend::Compiler *getCompiler() override { return Compiler.get(); }

  Status Refusal = backend::unsupported("work");
  std::unique_ptr<backend::Compiler> Compiler = cuda::makeCompiler(nullptr, 0);
};

struct CompilingBackend final : backend::Backend {
  std::string getName() const override { return "NVRTC alone"; }
  int getDeviceCount() const override { return 1; }
  Created<backend::Device> openDevice(int) override {
    return std::unique_ptr<backend::Device>(new CompilingDevice);
  }
  Created<backend::Pin> allocatePinned(backend::Device &,
                                       std::size_t) override {
    return backend::unsupported("pinning");
  }
  Created<backend::Pin> registerHost(backend::Device &Opened, void *,
                                     std::size_t Bytes) override {
    return allocatePinned(Opened, Bytes);
  }
};

class CUDAProgram : public testing::Test {
protected:
  void SetUp() override {
    if (!getCUDAPlatform().isError() || CU.Init)
      GTEST_SKIP() << "there is a real driver";
    if (const Status Opened = drivers::NVRTC(CUDA_VERSION / 1000).open();
        Opened.isError())
      GTEST_SKIP() << Opened.getMessage();
    static Platform *const Added = [] {
      standInForTheDriver();
      return take(backend::addPlatform(std::make_unique<CompilingBackend>()));
    }();
    P = Added;
  }

  Platform *P = nullptr;
  Folder Entries;
  ScopedVariable Chosen{"ACXXEL_CACHE_DIR", Entries.Path.c_str()};
};

TEST_F(CUDAProgram, CachesAndSavesEachInstance) {
  const Program Built = take(P->createProgramFromSource(
      "template <class T, int N> __global__ void put(T *) {}\n"
      "__global__ void twin(int) {}\n__global__ void twin(float) {}\n"
      "template <class T> __device__ T Variable;"));
  EXPECT_EQ(take(take(Built.createKernel("put<int, 3>")).getInfo()).Name,
            "put<int, 3>");
  EXPECT_OK(Built.createKernel("put<int,3>"));
  EXPECT_EQ(Entries.list().size(), 2U);
  EXPECT_ERROR(Built.createKernel("put"), NotFound, "twin", "name<float>");
  EXPECT_ERROR(Built.createKernel("pot<int>"), BuildFailed, "pot", "twin");
  EXPECT_ERROR(Built.createKernel("&Variable<int>"), NotFound, "not a kernel");
  EXPECT_INVALID(Built.createKernel("twin"), "_Z4twini", "_Z4twinf");

  const Program Copy =
      take(P->createProgramFromBinary(take(Built.getBinary())));
  EXPECT_OK(Copy.createKernel("put<int, 3>"));
  EXPECT_ERROR(Copy.createKernel("put<int, 4>"), NotFound, "source");
}

TEST_F(CUDAProgram, ListsTheKernelsOfACubinIfTheDriverCan) {
  const std::string Cubin =
      take(take(P->createProgramFromSource("")).getNativeBinary());
  EXPECT_OK(take(P->createProgramFromBinary(Cubin)).createKernel("f"));
  EXPECT_INVALID(P->createProgramFromBinary({Cubin.data(), Cubin.size() - 1}),
                 "truncated");
  EXPECT_INVALID(P->createProgramFromBinary(std::string("text")), "cubin");

  const auto Newer = std::exchange(CU.FuncGetParamInfo, nullptr);
  const Program Unlisted = take(P->createProgramFromBinary(Cubin));
  CU.FuncGetParamInfo = Newer;
  EXPECT_OK(Unlisted.createKernel("anySymbol"));
}

TEST_F(CUDAProgram, ChecksAFatbinsLength) {
  std::string Fatbin("\x50\xED\x55\xBA\1\0\x10\0\2\0\0\0\0\0\0\0xy", 18);
  EXPECT_OK(P->createProgramFromBinary(Fatbin));
  Fatbin.pop_back();
  EXPECT_INVALID(P->createProgramFromBinary(Fatbin), "truncated");
}

} // namespace
} // namespace acxxel::test

#endif
