#include "frames.h"
#include "opencl_peer.h"

void bench::framesOpenCL(const Machine &On, Frames &Work, const Timer &Time) {
  const cl::Context Context(findOpenCLDevice(On.DeviceName));
  cl::CommandQueue Queue(Context);
  const cl::Program Filters = loadOpenCLProgram(Context, On.Binary);
  using cl::Buffer;
  cl::KernelFunctor<Buffer, Buffer, int, int, int, int> Blur(Filters, "blur");
  cl::KernelFunctor<Buffer, Buffer, Buffer, int, int> Blend(Filters, "blend");
  const int W = Work.Width, H = Work.Height;
  const cl::EnqueueArgs Shape(Queue, {Work.GridX * 32UL, Work.GridY * 8UL},
                              {32, 8});
  Time([&] {
    for (std::size_t F = 0; F < Work.In.size(); ++F) {
      const Buffer In(Context, CL_MEM_READ_ONLY, Work.Bytes);
      const Buffer A(Context, CL_MEM_READ_WRITE, Work.Bytes);
      const Buffer B(Context, CL_MEM_READ_WRITE, Work.Bytes);
      Queue.enqueueWriteBuffer(In, CL_FALSE, 0, Work.Bytes, Work.In[F].data());
      Blur(Shape, In, A, W, H, 1, 0);
      Blur(Shape, A, B, W, H, 0, 1);
      Blend(Shape, In, B, A, W, H);
      Queue.enqueueReadBuffer(A, CL_TRUE, 0, Work.Bytes, Work.Out[F].data());
    }
  });
}
