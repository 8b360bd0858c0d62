// Misuse that must not compile. With no macro defined, this file is every
// case's control; defining a case's name swaps in its one wrong line.

#include <acxxel.h>

// <string> is the heaviest standard header that acxxel.h may bring in.
#if defined(_GLIBCXX_MEMORY) || defined(_GLIBCXX_VECTOR) ||                    \
    defined(_GLIBCXX_FUNCTIONAL)
#error "acxxel.h includes a heavy standard header"
#endif
#if defined(CUDA_VERSION) || defined(CUDART_VERSION) || defined(CL_SUCCESS)
#error "acxxel.h includes a vendor header"
#endif

using namespace acxxel;

void misuse(Platform &P, Stream &S, const Kernel &K, Span<int> Host,
            Span<const int> ConstHost, Span<float> FloatHost,
            AsyncHostMemorySpan<int> Pinned,
            AsyncHostMemorySpan<const int> ConstPinned,
            AsyncHostMemorySpan<float> FloatPinned, DeviceMemory<int> &Device,
            const DeviceMemory<int> &ConstDevice,
            DeviceMemory<float> &FloatDevice, const std::string &Text) {
#ifdef MIXED_TYPES_TO_DEVICE
  S.syncCopyHToD(FloatHost, Device);
#else
  S.syncCopyHToD(FloatHost, FloatDevice);
#endif

#ifdef MIXED_TYPES_TO_HOST
  S.asyncCopyDToH(Device, FloatPinned);
#else
  S.asyncCopyDToH(FloatDevice, FloatPinned);
#endif

#ifdef MIXED_TYPES_ON_DEVICE
  S.asyncCopyDToD(FloatDevice, Device);
#else
  S.asyncCopyDToD(ConstDevice, Device);
#endif

#ifdef SWAPPED_TO_DEVICE
  S.syncCopyHToD(Device, Host);
#else
  S.syncCopyHToD(Host, Device);
#endif

#ifdef SWAPPED_TO_HOST
  S.asyncCopyDToH(Pinned, Device);
#else
  S.asyncCopyDToH(Device, Pinned);
#endif

#ifdef HOST_AS_DEVICE
  S.syncCopyDToD(Host, Device);
#else
  S.syncCopyDToD(ConstDevice, Device);
#endif

#ifdef ASYNC_FROM_PAGEABLE
  S.asyncCopyHToD(ConstHost, Device);
#else
  S.asyncCopyHToD(ConstPinned, Device);
#endif

#ifdef ASYNC_TO_PAGEABLE
  S.asyncCopyDToH(Device, Host);
#else
  S.syncCopyDToH(Device, Host);
#endif

#ifdef WRITE_CONST_HOST
  S.syncCopyDToH(Device, ConstHost);
#else
  S.syncCopyHToD(ConstHost, Device);
#endif

#ifdef WRITE_CONST_PINNED
  S.asyncCopyDToH(Device, ConstPinned);
#else
  S.asyncCopyDToH(ConstDevice, Pinned);
#endif

#ifdef WRITE_CONST_DEVICE
  S.syncCopyHToD(Host, ConstDevice);
#else
  S.syncCopyDToH(ConstDevice, Host);
#endif

#ifdef MEMSET_CONST
  S.asyncMemsetD(ConstDevice.asSpan(), 0);
#else
  S.asyncMemsetD(Device.asSpan(), 0);
#endif

#ifdef FILL_CONST
  S.asyncFillD(ConstDevice, 1);
#else
  S.asyncFillD(Device, 1);
#endif

#ifdef POINTER_DROPS_CONST
  [[maybe_unused]] int *Pointer = ConstDevice;
#else
  [[maybe_unused]] const int *Pointer = ConstDevice;
#endif

#ifdef VIEW_DROPS_CONST
  [[maybe_unused]] const DeviceMemorySpan<int> View = ConstDevice;
#else
  [[maybe_unused]] const DeviceMemorySpan<const int> View = ConstDevice;
#endif

#ifdef INDEX_DEVICE_MEMORY
  Host[0] = Device[0];
#else
  Host[0] = Pinned[0];
#endif

#ifdef INDEX_DEVICE_VIEW
  Host[0] = Device.asSpan()[0];
#else
  Host[0] = Pinned.asSpan()[0];
#endif

#ifdef DEREFERENCE_DEVICE_MEMORY
  Host[0] = *ConstDevice;
#else
  Host[0] = S.read(ConstDevice).getValue();
#endif

#ifdef DEREFERENCE_DEVICE_VIEW
  Host[0] = *Device.asSpan();
#else
  Host[0] = S.read(Device.asSpan()).getValue();
#endif

#ifdef NOT_TRIVIALLY_COPYABLE
  static_cast<void>(P.mallocD<std::string>(1));
#else
  static_cast<void>(P.newAsyncHostMem<std::string>(1));
#endif

#ifdef COPY_DEVICE_MEMORY
  const DeviceMemory<int> Second = Device;
#else
  const DeviceMemory<int> Second = std::move(Device);
#endif

#ifdef LAUNCH_HOST_SPAN
  S.launch(K, 1, Host);
#else
  S.launch(K, 1, FloatDevice);
#endif

#ifdef STREAM_AS_A_CONDITION
  static_cast<void>(static_cast<bool>(S));
#else
  static_cast<void>(static_cast<bool>(S.sync()));
#endif

#ifdef ARITHMETIC_ON_MEMORY
  S.launch(K, 1, DeviceMemory<int>() + 1);
#else
  S.launch(K, 1, DeviceMemory<int>().asSpan().subspan(0));
#endif

#ifdef LAUNCH_PINNED_SPAN
  S.launch(K, 1, Pinned);
#else
  S.launch(K, 1, Pinned[0]);
#endif

#ifdef LAUNCH_STRING
  S.launch(K, 1, Text);
#else
  S.launch(K, 1, Text.size());
#endif

#ifdef SWAPPED_GRID_AND_BLOCK
  S.launch(K, {Block(1), Grid(1)});
#else
  S.launch(K, {Grid(1), Block(1)});
#endif

#ifdef DISCARD_STATUS
  S.sync();
#else
  static_cast<void>(S.sync());
#endif

#ifdef DISCARD_EXPECTED
  P.createStream();
#else
  static_cast<void>(P.createStream());
#endif
}
