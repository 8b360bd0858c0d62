// Reads OpenCL kernels' signatures.
//
// Argument info names a typedef or a struct without saying what it is, and
// some drivers then accept an argument of any size. A probe asks the compiler:
// one empty kernel per name, which never runs, and whose required work-group
// size is the answer.

#ifndef ACXXEL_BACKENDS_OPENCL_SIGNATURE_H
#define ACXXEL_BACKENDS_OPENCL_SIGNATURE_H

#include "drivers/opencl_driver.h"

#include <acxxel/backend.h>

namespace acxxel::opencl {

/// The kernels of a built program. Named types are left unknown.
Expected<std::vector<backend::Signature>> readKernels(cl_program Program);

/// The unknown types of the values and, if \p Pointees, of the pointers.
std::vector<std::string>
findUnknownTypes(const std::vector<backend::Signature> &Kernels, bool Pointees);

/// Source to append to the program that declares \p Types.
std::string writeProbe(const std::vector<std::string> &Types);

/// Fills in \p Types from the built probe.
void readProbe(cl_program Probe, cl_device_id Device,
               const std::vector<std::string> &Types,
               std::vector<backend::Signature> &Kernels);

} // namespace acxxel::opencl

#endif
