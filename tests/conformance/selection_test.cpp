// Finding platforms and devices.

#include "support/platform_test.h"
#include "support/process.h"
#include "support/threads.h"

#include <algorithm>
#include <cctype>
#include <iostream>

namespace acxxel::test {
namespace {

std::string lowerCase(std::string Text) {
  for (char &Letter : Text)
    Letter = static_cast<char>(std::tolower(Letter));
  return Text;
}

[[noreturn]] void printAndExit(const Expected<Platform *> &Found) {
  std::cerr << (Found.isError() ? "error: " + Found.getError().getMessage()
                                : "found " + Found.getValue()->getName());
  exitWithTheResult();
}

TEST(PlatformNames, AnUnknownNameListsTheKnownOnes) {
  EXPECT_ERROR(getPlatform("abacus"), NotFound, "abacus", "CUDA", "OpenCL");
}

TEST(PlatformNames, TheGettersAgreeWithTheNames) {
  const auto OrNull = [](const Expected<Platform *> &Found) {
    return Found.isError() ? nullptr : Found.getValue();
  };
  EXPECT_EQ(OrNull(getCUDAPlatform()), OrNull(getPlatform("CUDA")));
  EXPECT_EQ(OrNull(getOpenCLPlatform()), OrNull(getPlatform("OpenCL")));
}

TEST(DefaultPlatformDeathTest, PrefersCUDAThenOpenCL) {
  const ScopedVariable Unset("ACXXEL_PLATFORM", nullptr);
  const char *Wanted = "error: .*CUDA.*OpenCL";
  if (!getCUDAPlatform().isError())
    Wanted = "found CUDA";
  else if (!getOpenCLPlatform().isError())
    Wanted = "found OpenCL";
  EXPECT_EXIT(printAndExit(getDefaultPlatform()), testing::ExitedWithCode(0),
              Wanted);
}

TEST(DefaultPlatformDeathTest, AnUnknownNameIsAnErrorAndNoFallback) {
  const ScopedVariable Name("ACXXEL_PLATFORM", "abacus");
  EXPECT_EXIT(printAndExit(getDefaultPlatform()), testing::ExitedWithCode(0),
              "error: .*abacus");
}

#ifdef ACXXEL_ENABLE_OPENCL
TEST(DefaultPlatformDeathTest, NoOpenCLDriverSaysWhatToInstall) {
  const ScopedVariable Vendors("OCL_ICD_VENDORS",
                               newScratchDirectory().c_str());
  const ScopedVariable Files("OCL_ICD_FILENAMES", nullptr);
  EXPECT_EXIT(printAndExit(getOpenCLPlatform()), testing::ExitedWithCode(0),
              "error: .*[Ii]nstall");
}
#endif

ACXXEL_PLATFORM_SUITE(SelectionDeathTest);

TEST_P(SelectionDeathTest, TheEnvironmentNamesTheDefault) {
  const ScopedVariable Name("ACXXEL_PLATFORM", lowerCase(GetParam()).c_str());
  EXPECT_EXIT(printAndExit(getDefaultPlatform()), testing::ExitedWithCode(0),
              "found " + GetParam());
}

/// No fixture, so that in the child nothing comes before the racing calls.
using FirstCallDeathTest = testing::TestWithParam<std::string>;
ACXXEL_ON_EACH_PLATFORM(FirstCallDeathTest);

TEST_P(FirstCallDeathTest, EightThreadsRaceToMakeIt) {
  const auto Race = [] {
    onThreads(8, [](int Index) {
      Expected<Platform *> Found = getPlatform(GetParam());
      if (Found.isError())
        return;
      Stream Own = take(Found.getValue()->createStream());
      auto Cell = take(Found.getValue()->mallocD<int>(1));
      EXPECT_EQ(take(Own.asyncFillD(Cell, Index).read(Cell)), Index);
    });
    exitWithTheResult();
  };
  EXPECT_EXIT(Race(), testing::ExitedWithCode(0), "");
  if (const auto Found = getPlatform(GetParam()); Found.isError())
    GTEST_SKIP() << Found.getError().getMessage();
}

ACXXEL_PLATFORM_SUITE(Devices);

TEST_P(Devices, ThePlatformIsFoundInAnyLetterCase) {
  EXPECT_EQ(P->getName(), GetParam());
  EXPECT_EQ(take(getPlatform(lowerCase(GetParam()))), P);
}

TEST_P(Devices, DescribeThemselves) {
  ASSERT_GE(deviceCount(), 1);
  for (int Device = 0; Device < deviceCount(); ++Device) {
    const DeviceInfo Info = info(Device);
    SCOPED_TRACE(Info.Name);
    for (const std::string &Text : {Info.Name, Info.Vendor, Info.Driver}) {
      EXPECT_FALSE(Text.empty());
      EXPECT_EQ(Text.find('\0'), std::string::npos);
    }
    EXPECT_GT(Info.FreeMemory, 0U);
    EXPECT_LE(Info.FreeMemory, Info.TotalMemory);
    EXPECT_GT(Info.MaxAllocation, 0U);
    EXPECT_LE(Info.MaxAllocation, Info.TotalMemory);
    EXPECT_GE(Info.Alignment, 16U);
    EXPECT_GE(Info.ComputeUnits, 1);
    EXPECT_EQ(newStream(Device).getDeviceIndex(), Device);
  }
}

TEST_P(Devices, GPUsComeFirst) {
  std::vector<DeviceKind> Kinds;
  for (const int Device : sequence(deviceCount()))
    Kinds.push_back(info(Device).Kind);
  EXPECT_TRUE(std::is_partitioned(Kinds.begin(), Kinds.end(), [](auto Kind) {
    return Kind == DeviceKind::GPU;
  }));
}

TEST_P(Devices, AnIndexOutOfRangeIsRefused) {
  for (const int Device : {-1, deviceCount(), 67}) {
    EXPECT_INVALID(P->createStream(Device), "createStream", Device);
    EXPECT_INVALID(P->createEvent(Device), "createEvent", Device);
    EXPECT_INVALID(P->mallocD<int>(1, Device), "mallocD", Device);
    EXPECT_INVALID(P->mallocD<int>(0, Device), "mallocD", Device);
    EXPECT_INVALID(P->getDeviceInfo(Device), "getDeviceInfo", Device);
    EXPECT_INVALID(P->getMemoryStats(Device), "getMemoryStats", Device);
    EXPECT_INVALID(P->trimMemory(Device), "trimMemory", Device);
  }
}

TEST_P(Devices, EachKeepsItsOwnMemory) {
  for (int Device = 0; Device < deviceCount(); ++Device) {
    Stream There = newStream(Device);
    auto Memory = allocate(100, Device);
    auto In = pinned(sequence(100, Device));
    auto Out = pinned(Ints(100));
    EXPECT_OK(There.asyncCopyHToD(In, Memory).asyncCopyDToH(Memory, Out));
    EXPECT_EQ(toVector(Out), sequence(100, Device));
  }
}

TEST_P(Devices, AnotherDevicesMemoryAndEventsAreRefused) {
  if (deviceCount() < 2)
    GTEST_SKIP() << "the platform has one device";
  auto Here = allocate(4);
  auto There = allocate(4, 1);
  Ints Host(4);
  EXPECT_INVALID(S.syncCopyHToD(Host, There), "syncCopyHToD", "device");
  EXPECT_INVALID(S.syncCopyDToH(There, Host), "syncCopyDToH", "device");
  EXPECT_INVALID(S.asyncCopyDToD(There, Here), "asyncCopyDToD", "device");
  EXPECT_INVALID(S.asyncCopyDToD(Here, There), "asyncCopyDToD", "device");
  EXPECT_INVALID(S.asyncMemsetD(There, 0), "asyncMemsetD", "device");
  EXPECT_INVALID(S.read(There.asSpan().first(1)), "read", "device");

  const Event Near = newEvent();
  const Event Far = newEvent(1);
  EXPECT_INVALID(S.enqueueEvent(Far), "enqueueEvent", "device");
  EXPECT_OK(S.enqueueEvent(Near));
  EXPECT_OK(newStream(1).enqueueEvent(Far));
  EXPECT_INVALID(Far.getSecondsSince(Near), "getSecondsSince", "device");
}

TEST_P(Devices, AnotherPlatformsMemoryAndEventsAreRefused) {
  Expected<Platform *> Other = getPlatform(isOpenCL() ? "CUDA" : "OpenCL");
  if (Other.isError())
    GTEST_SKIP() << "no second platform: " << Other.getError().getMessage();
  auto Foreign = take(Other.getValue()->mallocD<int>(4));
  auto ForeignPinned = take(Other.getValue()->newAsyncHostMem<int>(4));
  const Event ForeignEvent = take(Other.getValue()->createEvent());
  auto Here = allocate(4);
  EXPECT_INVALID(S.asyncMemsetD(Foreign, 0), "asyncMemsetD");
  EXPECT_INVALID(S.asyncCopyDToD(Foreign, Here), "asyncCopyDToD");
  EXPECT_INVALID(S.asyncCopyHToD(ForeignPinned, Here), "asyncCopyHToD");
  EXPECT_INVALID(S.enqueueEvent(ForeignEvent), "enqueueEvent");
  EXPECT_INVALID(S.waitOnEvent(ForeignEvent), "waitOnEvent");

  // A sync copy takes any host range.
  std::fill(ForeignPinned.begin(), ForeignPinned.end(), 3);
  S.syncCopyHToD(ForeignPinned, Here);
  EXPECT_EQ(download(Here), Ints(4, 3));
}

} // namespace
} // namespace acxxel::test
