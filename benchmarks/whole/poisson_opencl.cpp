#include "opencl_peer.h"
#include "poisson.h"

void bench::poissonOpenCL(const Machine &On, Poisson &Work, const Timer &Time) {
  const cl::Context Context(findOpenCLDevice(On.DeviceName));
  cl::CommandQueue Queue(Context);
  const cl::Program Solver = loadOpenCLProgram(Context, On.Binary);
  using B = cl::Buffer;
  cl::KernelFunctor<int, B, B, B, B, B, B, int> Multiply(Solver, "multiply");
  cl::KernelFunctor<int, B, B, B, B, B, int> Descend(Solver, "descend");
  cl::KernelFunctor<int, B, B, B, int> Turn(Solver, "turn");
  const auto Upload = [&](const auto &Host) {
    B Device(Context, CL_MEM_READ_WRITE, bytesOf(Host));
    Queue.enqueueWriteBuffer(Device, CL_FALSE, 0, bytesOf(Host), Host.data());
    return Device;
  };
  const int N = Work.Size;
  const std::size_t Bytes = bytesOf(Work.B), Block = Poisson::Threads;
  const cl::EnqueueArgs Shape(Queue, Work.Blocks * Block, Block);
  Time([&] {
    const B Rows = Upload(Work.Rows), Columns = Upload(Work.Columns);
    const B Values = Upload(Work.Values), Sums = Upload(Work.Sums);
    const B R = Upload(Work.B), P(Context, CL_MEM_READ_WRITE, Bytes);
    const B Q(Context, CL_MEM_READ_WRITE, Bytes);
    const B X(Context, CL_MEM_READ_WRITE, Bytes);
    Queue.enqueueCopyBuffer(R, P, 0, 0, Bytes);
    Queue.enqueueFillBuffer(X, 0.0, 0, Bytes);
    double Residual = 0;
    do {
      for (int I = 0; I < Poisson::Steps; ++I) {
        Multiply(Shape, N, Rows, Columns, Values, P, Q, Sums, I % 2);
        Descend(Shape, N, P, Q, X, R, Sums, I % 2);
        Turn(Shape, N, R, P, Sums, I % 2);
      }
      Queue.enqueueReadBuffer(Sums, CL_TRUE, 0, sizeof(double), &Residual);
    } while (Work.isPending(Residual));
    Queue.enqueueReadBuffer(X, CL_TRUE, 0, Bytes, Work.X.data());
  });
}
