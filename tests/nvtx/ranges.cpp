// A named range around a call of the library's.

#include <acxxel.h>

int main() {
  const acxxel::TraceRange Outer("my range");
  return acxxel::getPlatform("none").isError() ? 0 : 1;
}
