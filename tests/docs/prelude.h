// What the manual's snippets use without declaring it. A snippet may declare
// any of these names again.

#define CL_HPP_TARGET_OPENCL_VERSION 300

#include <acxxel.h>

#include <cstdio>
#include <string>
#include <vector>

using namespace acxxel;

extern Platform *P;
extern Stream S, Other;
extern Kernel Saxpy;
extern DeviceMemory<float> X, Y, In, Out;
extern DeviceMemory<int> Integers;
extern OwnedAsyncHostMemory<float> Pinned;
extern std::vector<float> Host;
extern float *Pointer;
extern int N, Width, Height;
extern std::string Text;
extern const EmbeddedProgram GcdSource;
