// OpenCL's copies and fills, with what drivers get wrong about them.

#ifndef ACXXEL_BACKENDS_OPENCL_COPY_H
#define ACXXEL_BACKENDS_OPENCL_COPY_H

#include "drivers/opencl_driver.h"

#include <acxxel/backend.h>

namespace acxxel::opencl {

/// Drivers take more, but NVIDIA's is then ten times slower.
constexpr std::size_t WidestPattern = 16;

Expected<drivers::Owned<cl_mem>> createSubBuffer(backend::Location Start,
                                                 std::size_t Bytes);

Status enqueueWrite(cl_command_queue Queue, backend::Location To,
                    const void *From, std::size_t Bytes);
Status enqueueRead(cl_command_queue Queue, void *To, backend::Location From,
                   std::size_t Bytes, bool Wait);
Status enqueueCopy(cl_command_queue Queue, backend::Location To,
                   backend::Location From, std::size_t Bytes);
Status enqueueRegion(cl_command_queue Queue, const backend::RegionCopy &Copy);
Status enqueueFill(cl_command_queue Queue, backend::Location To,
                   std::size_t Bytes, const void *Pattern,
                   std::size_t PatternBytes);

} // namespace acxxel::opencl

#endif
