// Acxxel beside code that calls OpenCL itself.

#include "support/kernel_test.h"
#include "support/threads.h"

#include <acxxel/algorithms.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>

#define EXPECT_CL(Call) EXPECT_EQ(Call, CL_SUCCESS)

namespace acxxel::test {
namespace {

constexpr int Count = 1024;
constexpr std::size_t Bytes = Count * sizeof(int);

template <typename Handle>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

class OpenCLInterop : public KernelTest {
protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (!P)
      return;
    Device = take(P->getNativeDevice<cl_device_id>());
    Context = take(P->getNativeContext<cl_context>());
  }

  /// Moves the test to a context of the application's.
  void useOwnContext() {
    Context = clCreateContext(nullptr, 1, &Device, nullptr, nullptr, nullptr);
    P = take(wrapOpenCLContext(Context));
    EXPECT_CL(clReleaseContext(Context));
    S = newStream();
  }

  Owned<cl_command_queue> newQueue(cl_command_queue_properties Flags = 0) {
    return {clCreateCommandQueue(Context, Device, Flags, nullptr),
            clReleaseCommandQueue};
  }

  Owned<cl_mem> newBuffer() {
    Ints Values = sequence(Count);
    return {clCreateBuffer(Context, CL_MEM_COPY_HOST_PTR, Bytes, Values.data(),
                           nullptr),
            clReleaseMemObject};
  }

  Owned<cl_event> newUserEvent() {
    return {clCreateUserEvent(Context, nullptr), clReleaseEvent};
  }

  static void fill(cl_command_queue Queue, void *Buffer, int Value) {
    EXPECT_CL(clEnqueueFillBuffer(Queue, static_cast<cl_mem>(Buffer), &Value,
                                  sizeof(int), 0, Bytes, 0, nullptr, nullptr));
  }

  /// Holds \p Queue, lets `Use()` enqueue a write and free its memory, and
  /// checks that the late write lands in nothing allocated afterwards.
  template <typename Function>
  void checkPoolsPromise(cl_command_queue Queue, Function Use) {
    EXPECT_OK(P->trimMemory());
    const auto Go = newUserEvent();
    cl_event Wait = Go.get();
    EXPECT_CL(clEnqueueBarrierWithWaitList(Queue, 1, &Wait, nullptr));
    Use();
    std::vector<DeviceMemory<int>> Fresh(16);
    for (DeviceMemory<int> &Memory : Fresh) {
      Memory = allocate(Count);
      EXPECT_OK(S.asyncFillD(Memory, 5));
    }
    EXPECT_CL(clSetUserEventStatus(Wait, CL_COMPLETE));
    EXPECT_CL(clFinish(Queue));
    for (const DeviceMemory<int> &Memory : Fresh)
      EXPECT_TRUE(download(Memory) == Ints(Count, 5));
  }

  cl_device_id Device = nullptr;
  cl_context Context = nullptr;
};
INSTANTIATE_TEST_SUITE_P(, OpenCLInterop, testing::Values("OpenCL"));

TEST_P(OpenCLInterop, RawCallsOnOurHandlesKeepTheStreamsOrder) {
  auto Memory = allocate(Count);
  S.asyncFillD(Memory, 1);
  auto *Queue = take(S.getNativeHandle<cl_command_queue>());
  fill(Queue, Memory.handle(), 2);
  const Event Done = newEvent();
  S.launch(kernel("add"), threads(Count), Memory, 3, Count).enqueueEvent(Done);
  auto *Marker = take(Done.getNativeHandle<cl_event>());
  EXPECT_CL(clWaitForEvents(1, &Marker));
  EXPECT_EQ(download(Memory), Ints(Count, 5));
}

TEST_P(OpenCLInterop, EachContextGetsItsOwnAlgorithms) {
  EXPECT_EQ(take(reduce(S, upload(Ints{1, 2}), 0)), 3);
  useOwnContext();
  EXPECT_EQ(take(reduce(S, upload(Ints{3, 4}), 0)), 7);
}

TEST_P(OpenCLInterop, ArgumentsSetByTheApplicationDoNotLeakIntoALaunch) {
  const Program Built = take(P->createProgramFromSource(source()));
  const Kernel Add = take(Built.createKernel("add"));
  auto Memory = upload(Ints{0});
  S.launch(Add, threads(1), Memory, 1, 1);
  auto *Raw = take(Add.getNativeHandle<cl_kernel>());
  const int Other = 100;
  EXPECT_CL(clSetKernelArg(Raw, 1, sizeof(int), &Other));
  EXPECT_EQ(take(S.launch(Add, threads(1), Memory, 1, 1).read(Memory)), 2);

  cl_program Parent = nullptr;
  EXPECT_CL(clGetKernelInfo(Raw, CL_KERNEL_PROGRAM, sizeof(cl_program),
                            static_cast<void *>(&Parent), nullptr));
  EXPECT_EQ(take(Built.getNativeHandle<cl_program>()), Parent);
}

TEST_P(OpenCLInterop, RunsInTheApplicationsContextOnItsQueueAndBuffer) {
  useOwnContext();
  EXPECT_EQ(take(wrapOpenCLContext(Context)), P);
  EXPECT_EQ(take(P->getNativeContext<cl_context>()), Context);
  EXPECT_EQ(deviceCount(), 1);
  EXPECT_NE(take(getPlatform("OpenCL")), P);

  const auto Queue = newQueue();
  const auto Buffer = newBuffer();
  fill(Queue.get(), Buffer.get(), 2);
  {
    auto Memory = take(P->wrapDeviceMemory<int>(Buffer.get(), Count));
    take(P->wrapStream(Queue.get()))
        .launch(kernel("add"), threads(1), Memory.asSpan().subspan(1), 5, 1);
  }
  EXPECT_OK(P->trimMemory());
  Ints Host(3);
  EXPECT_CL(clEnqueueReadBuffer(Queue.get(), Buffer.get(), CL_TRUE, 0,
                                3 * sizeof(int), Host.data(), 0, nullptr,
                                nullptr));
  EXPECT_EQ(Host, (Ints{2, 7, 2}));
}

TEST_P(OpenCLInterop, AWrappedSubBufferCanBeSliced) {
  const auto Buffer = newBuffer();
  const cl_buffer_region Half = {Bytes / 2, Bytes / 2};
  cl_mem Part = clCreateSubBuffer(Buffer.get(), 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &Half, nullptr);
  auto Memory = take(P->wrapDeviceMemory<int>(Part, Count / 2));
  EXPECT_INVALID(P->wrapDeviceMemory<int>(Part, Count), Bytes, Bytes / 2);
  EXPECT_CL(clReleaseMemObject(Part));
  const auto Cell = Memory.asSpan().subspan(Count / 4, 1);
  EXPECT_EQ(take(S.launch(kernel("add"), threads(1), Cell, 1, 1).read(Cell)),
            Count / 2 + Count / 4 + 1);
}

TEST_P(OpenCLInterop, AStreamWaitsForTheApplicationsEvent) {
  const auto Go = newUserEvent();
  const Event Wrapped = take(P->wrapEvent(Go.get()));
  EXPECT_OK(S.waitOnEvent(Wrapped));
  linger();
  EXPECT_FALSE(Wrapped.isDone());
  EXPECT_FALSE(S.isDone());
  EXPECT_CL(clSetUserEventStatus(Go.get(), CL_COMPLETE));
  EXPECT_OK(S);
  EXPECT_TRUE(Wrapped.isDone());
}

TEST_P(OpenCLInterop, ThePoolsPromiseHoldsOnAForeignQueue) {
  const auto Queue = newQueue();
  checkPoolsPromise(Queue.get(),
                    [&] { fill(Queue.get(), allocate(Count).handle(), -1); });
  checkPoolsPromise(Queue.get(), [&] {
    fill(Queue.get(), take(S.mallocD<int>(Count)).handle(), -1);
  });
}

TEST_P(OpenCLInterop, ThePoolsPromiseHoldsOnAWrappedQueue) {
  const auto Queue = newQueue();
  Stream Wrapped = take(P->wrapStream(Queue.get()));
  checkPoolsPromise(Queue.get(),
                    [&] { Wrapped.asyncFillD(allocate(Count), -1); });
  checkPoolsPromise(Queue.get(), [&] {
    Wrapped.asyncFillD(take(Wrapped.mallocD<int>(Count)), -1);
    Wrapped = {};
  });
}

TEST_P(OpenCLInterop, HandlesOfAnotherContextOrNoneAreRefused) {
  const auto Queue = newQueue();
  const auto Buffer = newBuffer();
  const auto Go = newUserEvent();
  EXPECT_CL(clSetUserEventStatus(Go.get(), CL_COMPLETE));
  if (deviceCount() > 1) {
    EXPECT_INVALID(P->wrapStream(Queue.get(), 1), "device");
  }
  useOwnContext();
  EXPECT_INVALID(P->wrapStream(Queue.get()), "wrapOpenCLContext");
  EXPECT_INVALID(P->wrapDeviceMemory<int>(Buffer.get(), 1), "context");
  EXPECT_INVALID(P->wrapEvent(Go.get()), "context");
  EXPECT_INVALID(P->wrapStream(nullptr), "queue");
  EXPECT_INVALID(wrapOpenCLContext(nullptr), "cl_context");
  EXPECT_INVALID(
      P->wrapStream(newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).get()),
      "out of order");
}

TEST_P(OpenCLInterop, AQueueWithoutProfilingSaysWhyItKeepsNoTime) {
  const auto Queue = newQueue();
  const Event Start = newEvent();
  const Event End = newEvent();
  EXPECT_OK(
      take(P->wrapStream(Queue.get())).enqueueEvent(Start).enqueueEvent(End));
  EXPECT_ERROR(End.getSecondsSince(Start), Unsupported,
               "CL_QUEUE_PROFILING_ENABLE");
}

TEST_P(OpenCLInterop, ARecordingRefusesToHandOutItsQueue) {
  static_cast<void>(S.record([](Stream &Into) {
    EXPECT_ERROR(Into.getNativeHandle(), Unsupported, "record");
  }));
}

} // namespace
} // namespace acxxel::test
