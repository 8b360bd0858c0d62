#include "rig.h"

namespace bench {

Rig::Rig(const std::string &Backend)
    : Name(Backend), Platform(*take(acxxel::getPlatform(Backend))),
      Info(take(Platform.getDeviceInfo())),
      Stream(take(Platform.createStream())),
      Raw(openDriver(Backend, Info.Name)) {
  Raw->share(
      take(isCUDA() ? Stream.getNativeHandle() : Platform.getNativeContext()));
}

TinyKernel::TinyKernel(Rig &On)
    : Program(take(
          On.Platform.createProgramFromSource(advanceSource(On.isCUDA())))),
      Advance(take(Program.createKernel("advance"))),
      Counter(take(On.Platform.mallocD<int>(1))),
      RawProgram(On.Raw->compile(advanceSource(On.isCUDA()))),
      RawCounter(On.Raw->allocate(sizeof(int))) {
  const int Zero[] = {0};
  check(On.Stream.syncCopyHToD(Zero, Counter).takeStatus());
  On.Raw->write(RawCounter.get(), Zero, sizeof(Zero), /*Wait=*/true);
  On.Raw->findKernel(RawProgram);
  On.Raw->setArguments(RawCounter.get(), 1);
}

} // namespace bench
