#include "opencl_peer.h"
#include "requests.h"

void bench::requestsOpenCL(const Machine &On, Requests &Work,
                           const Timer &Time) {
  const cl::Context Context(findOpenCLDevice(On.DeviceName));
  const cl::Program Service = loadOpenCLProgram(Context, On.Binary);
  // A kernel's arguments are shared state, so each thread needs its own.
  std::vector<cl::KernelFunctor<cl::Buffer, cl::Buffer, int>> Differences;
  std::vector<cl::CommandQueue> Queues;
  for (std::size_t Thread = 0; Thread < Requests::Threads; ++Thread) {
    Differences.emplace_back(Service, "differences");
    Queues.emplace_back(Context);
  }
  const auto Answer = [&](std::size_t Thread, Request &R) {
    cl::CommandQueue &Queue = Queues[Thread];
    const cl::Buffer In(Context, CL_MEM_READ_ONLY, R.Bytes);
    const cl::Buffer Out(Context, CL_MEM_WRITE_ONLY, R.Bytes);
    Queue.enqueueWriteBuffer(In, CL_FALSE, 0, R.Bytes, R.In.data());
    Differences[Thread]({Queue, R.Blocks * 256UL, 256}, In, Out, R.Size);
    Queue.enqueueReadBuffer(Out, CL_TRUE, 0, R.Bytes, R.Out.data());
  };
  Time([&] { Work.serve(Answer); });
}
