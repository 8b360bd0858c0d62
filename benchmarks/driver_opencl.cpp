#include "check.h"
#include "driver.h"
#include "opencl_peer.h"

namespace bench {

namespace {

cl_mem buffer(void *Memory) { return static_cast<cl_mem>(Memory); }

std::size_t size(std::ptrdiff_t Bytes) {
  return static_cast<std::size_t>(Bytes);
}

class OpenCLDriver final : public Driver {
public:
  explicit OpenCLDriver(const std::string &Name)
      : Device(findOpenCLDevice(Name)), Context(Device), Queue(Context, Device),
        TimedQueue(Context, Device, CL_QUEUE_PROFILING_ENABLE) {}

  void share(void *Native) override {
    Context =
        cl::Context(static_cast<cl_context>(Native), /*retainObject=*/true);
    Queue = cl::CommandQueue(Context, Device);
    TimedQueue = cl::CommandQueue(Context, Device, CL_QUEUE_PROFILING_ENABLE);
  }

  void *nativeStream(bool Timed) override {
    return Timed ? TimedQueue() : Queue();
  }

  std::string deviceName() override { return Device.getInfo<CL_DEVICE_NAME>(); }

  Resource allocate(std::ptrdiff_t Bytes) override {
    cl_int Result = CL_SUCCESS;
    cl_mem Made = clCreateBuffer(Context(), CL_MEM_READ_WRITE, size(Bytes),
                                 nullptr, &Result);
    checkCode(Result, "clCreateBuffer");
    return {Made, clReleaseMemObject};
  }
  Resource allocatePinned(std::ptrdiff_t Bytes) override {
    return map({Context, CL_MEM_ALLOC_HOST_PTR, size(Bytes)}, Bytes);
  }
  Resource registerHost(void *Data, std::ptrdiff_t Bytes) override {
    return map({Context, CL_MEM_USE_HOST_PTR, size(Bytes), Data}, Bytes);
  }
  Resource allocateManaged(std::ptrdiff_t Bytes) override {
    void *Made =
        clSVMAlloc(Context(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
                   size(Bytes), 0);
    require(Made != nullptr, "clSVMAlloc failed");
    return {Made, [Owner = Context](void *Data) { clSVMFree(Owner(), Data); }};
  }
  void recordNewEvent() override {
    cl::Event Made;
    Queue.enqueueMarkerWithWaitList(nullptr, &Made);
  }
  Resource createStream() override {
    return std::make_shared<cl::CommandQueue>(Context, Device);
  }

  void write(void *To, const void *From, std::ptrdiff_t Bytes,
             bool Wait) override {
    CHECK(clEnqueueWriteBuffer(Queue(), buffer(To), CL_FALSE, 0, size(Bytes),
                               From, 0, nullptr, nullptr));
    // A blocking write may return before the device has the bytes.
    if (Wait)
      sync();
  }
  void read(void *To, void *From, std::ptrdiff_t Bytes, bool Wait) override {
    CHECK(clEnqueueReadBuffer(Queue(), buffer(From), Wait, 0, size(Bytes), To,
                              0, nullptr, nullptr));
  }
  void copy(void *To, void *From, std::ptrdiff_t Bytes) override {
    CHECK(clEnqueueCopyBuffer(Queue(), buffer(From), buffer(To), 0, 0,
                              size(Bytes), 0, nullptr, nullptr));
  }
  void copyHalfRows(void *To, void *From, bool FromHost,
                    std::ptrdiff_t RowBytes, std::ptrdiff_t Rows) override {
    const std::size_t Origin[3] = {};
    const std::size_t Box[] = {size(RowBytes / 2), size(Rows), 1};
    const std::size_t Pitch = size(RowBytes);
    if (FromHost)
      CHECK(clEnqueueWriteBufferRect(Queue(), buffer(To), CL_FALSE, Origin,
                                     Origin, Box, Pitch, 0, Pitch, 0, From, 0,
                                     nullptr, nullptr));
    else
      CHECK(clEnqueueCopyBufferRect(Queue(), buffer(From), buffer(To), Origin,
                                    Origin, Box, Pitch, 0, Pitch, 0, 0, nullptr,
                                    nullptr));
  }
  void fillBytes(void *To, std::ptrdiff_t Bytes) override {
    fill(To, cl_char{1}, Bytes);
  }
  void fillWords(void *To, std::ptrdiff_t Bytes) override {
    fill(To, cl_int{1}, Bytes);
  }

  Resource compile(const std::string &Source) override {
    return std::make_shared<cl::Program>(Context, Source, /*build=*/true);
  }
  Resource loadProgram(const std::string &Binary) override {
    return std::make_shared<cl::Program>(loadOpenCLProgram(Context, Binary));
  }
  void findKernel(const Resource &Program) override {
    Kernel = cl::Kernel(*static_cast<cl::Program *>(Program.get()), "advance");
  }
  void setArguments(void *Counter, int Amount) override {
    CHECK(clSetKernelArg(Kernel(), 0, sizeof(Counter), &Counter));
    CHECK(clSetKernelArg(Kernel(), 1, sizeof(Amount), &Amount));
  }
  void launch() override {
    const std::size_t One = 1;
    CHECK(clEnqueueNDRangeKernel(Queue(), Kernel(), 1, nullptr, &One, &One, 0,
                                 nullptr, nullptr));
  }

  void record() override {
    Queue.enqueueMarkerWithWaitList(nullptr, &First);
    Queue.flush();
  }
  void recordTimed() override {
    TimedQueue.enqueueMarkerWithWaitList(nullptr, &First);
  }
  bool isDone() override {
    return First.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE;
  }
  void syncEvent() override { First.wait(); }
  void waitOnEvent() override {
    CHECK(clEnqueueBarrierWithWaitList(Queue(), 1, &First(), nullptr));
  }
  float timeInterval() override {
    cl::Event Start;
    cl::Event End;
    TimedQueue.enqueueMarkerWithWaitList(nullptr, &Start);
    TimedQueue.enqueueMarkerWithWaitList(nullptr, &End);
    End.wait();
    return 1e-9F * static_cast<float>(
                       End.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                       Start.getProfilingInfo<CL_PROFILING_COMMAND_END>());
  }

  /// Unlike Acxxel's, it does not hold later work: OpenCL has no such call.
  void callback() override {
    cl::Event Reached;
    Queue.enqueueMarkerWithWaitList(nullptr, &Reached);
    Reached.setCallback(CL_COMPLETE, [](cl_event, cl_int, void *) {});
    Queue.flush();
  }
  void sync() override { CHECK(clFinish(Queue())); }

private:
  Resource map(const cl::Buffer &Buffer, std::ptrdiff_t Bytes) {
    return {Queue.enqueueMapBuffer(Buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                   0, size(Bytes)),
            [Buffer, Owner = Queue](void *Data) {
              clEnqueueUnmapMemObject(Owner(), Buffer(), Data, 0, nullptr,
                                      nullptr);
              clFinish(Owner());
            }};
  }

  template <typename T> void fill(void *To, T Pattern, std::ptrdiff_t Bytes) {
    CHECK(clEnqueueFillBuffer(Queue(), buffer(To), &Pattern, sizeof(T), 0,
                              size(Bytes), 0, nullptr, nullptr));
  }

  cl::Device Device;
  cl::Context Context;
  cl::CommandQueue Queue;
  cl::CommandQueue TimedQueue;
  cl::Kernel Kernel;
  cl::Event First;
};

} // namespace

std::unique_ptr<Driver> openOpenCLDriver(const std::string &DeviceName) {
  return std::make_unique<OpenCLDriver>(DeviceName);
}

} // namespace bench
