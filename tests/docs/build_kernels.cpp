// Builds each kernel file that is named, on OpenCL, and prints the failures.

#include <acxxel.h>

#include <iostream>

int main(int Count, char **Paths) {
  acxxel::Platform *OpenCL = acxxel::getOpenCLPlatform().takeValue();
  for (int I = 1; I < Count; ++I)
    if (const auto Built = OpenCL->createProgramFromFile(Paths[I]);
        Built.isError())
      std::cerr << Built.getError().getMessage() << '\n';
  return acxxel::takeFirstError().isError() ? 1 : 0;
}
