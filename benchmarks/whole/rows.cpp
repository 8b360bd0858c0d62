// Each whole program in its Acxxel form, beside each of its other forms.

#include "frames.h"
#include "poisson.h"
#include "requests.h"
#include "suites.h"

#include "FramesSource.h"
#include "LineCounts.h"
#include "PoissonSource.h"
#include "RequestsSource.h"

#include <optional>

namespace bench {

namespace {

template <typename Problem> struct Forms {
  std::string Name;
  const acxxel::EmbeddedProgram &Source;
  Form<Problem> *Acxxel, *Plain, *Tuned, *OpenCL; ///< Null if not built.
};

#ifdef ACXXEL_BENCH_NVCC
#define IF_NVCC(Function) Function
#else
#define IF_NVCC(Function) nullptr
#endif
#ifdef ACXXEL_ENABLE_OPENCL
#define IF_OPENCL(Function) Function
#else
#define IF_OPENCL(Function) nullptr
#endif
#define FORMS(Name, Source)                                                    \
  {#Name,                                                                      \
   Source,                                                                     \
   Name##Acxxel,                                                               \
   IF_NVCC(Name##Plain),                                                       \
   IF_NVCC(Name##Tuned),                                                       \
   IF_OPENCL(Name##OpenCL)}

/// Checks a program's result, and returns what times it.
template <typename Problem> Sample checked(Problem &Work, const Job &Run) {
  Work.clear();
  Run();
  Work.verify();
  return batch(1, Run);
}

template <typename Problem, typename... Sizes>
void addProblem(Rig &On, const Forms<Problem> &All, const std::string &Size,
                Target OverPlain, Sizes... Given) {
  // Made by the first row that needs it.
  const auto Shared = std::make_shared<std::optional<Problem>>();
  const auto AddForm = [&](const std::string &Name, Form<Problem> *Peer,
                           Target Goal) {
    if (!Peer)
      return;
    On.add("whole/" + All.Name + "/" + Size, Name, Goal, [=, &On](Row &Result) {
      Problem &Work = *Shared ? **Shared : Shared->emplace(Given...);
      const acxxel::Program Built =
          take(On.Platform.createProgramFromSource(All.Source));
      const Machine Where = {On.Platform, All.Source, On.Info.Name,
                             take(Built.getNativeBinary())};
      Result.Budget = 0.6;
      Result.Rounds = 3;
      Result.Note = std::to_string(LineCounts.at(All.Name + "_acxxel")) + "/" +
                    std::to_string(LineCounts.at(All.Name + "_" + Name)) +
                    " lines";
      All.Acxxel(Where, Work, [&](const Job &Ours) {
        Peer(Where, Work, [&](const Job &Theirs) {
          Result.compare(checked(Work, Ours), checked(Work, Theirs));
          // Now with warm pools and staging, which take other paths.
          checked(Work, Ours);
        });
      });
    });
  };
  if (On.isCUDA()) {
    AddForm("plain", All.Plain, OverPlain);
    AddForm("tuned", All.Tuned, times(1));
  } else {
    AddForm("opencl", All.OpenCL, Parity);
  }
}

} // namespace

void addWholePrograms(Rig &On) {
  const Forms<Frames> Filter = FORMS(frames, FramesSource);
  addProblem(On, Filter, "1080p", times(2), 1920, 1080, 8U);
  addProblem(On, Filter, "8K", times(2), 7680, 4320, 3U);

  const Forms<Poisson> Solve = FORMS(poisson, PoissonSource);
  addProblem(On, Solve, "64x64", times(2), 64, 1e-16);
  addProblem(On, Solve, "128x128", times(2), 128, 1e-16);
  // Bound by its kernels, so it has no target over the plain form.
  const int Side = On.Info.Kind == acxxel::DeviceKind::CPU ? 512 : 2048;
  addProblem(On, Solve, std::to_string(Side) + "x" + std::to_string(Side), {},
             Side, 1e-9);

  const Forms<Requests> Serve = FORMS(requests, RequestsSource);
  addProblem(On, Serve, "8-threads", times(2), 1024U);
}

} // namespace bench
