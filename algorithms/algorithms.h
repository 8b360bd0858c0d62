/// \file
/// Transform, reduce and scan, specialised at run time, and a kernel tuner.
///
/// Elements and scalars are integers of 8 to 64 bits, `float` or `double`. A
/// function that returns the stream reports into it; one that returns a value
/// waits, and takes the stream's first error.

#ifndef ACXXEL_ALGORITHMS_H
#define ACXXEL_ALGORITHMS_H

#include <acxxel.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

namespace acxxel {

namespace detail {
class SourceCode;
} // namespace detail

/// The user's own kernel code, with the options to build it with.
///
/// Making one reads all the code, which then stays in memory, once, until the
/// process ends. Copying or using one costs the same at any size. The call that
/// uses it reports a failure to make it.
class KernelSource {
public:
  /// No code.
  KernelSource() = default;

  /// What `acxxel_embed_program` declared.
  ACXXEL_API KernelSource(const EmbeddedProgram &Embedded,
                          const ProgramOptions &Options = {}) noexcept;

  /// Reads a file now.
  ACXXEL_API static KernelSource
  fromFile(const std::string &Path,
           const ProgramOptions &Options = {}) noexcept;

  /// Copies text, which includes from the current directory.
  ACXXEL_API static KernelSource
  fromText(const std::string &Text,
           const ProgramOptions &Options = {}) noexcept;

private:
  friend struct detail::Access;
  explicit KernelSource(Expected<const detail::SourceCode *> Made) noexcept
      : State(std::move(Made)) {}

  /// Equal sources have one address. Null for no code.
  Expected<const detail::SourceCode *> State{nullptr};
};

/// An expression in the operands `a`, `b` and so on, such as `"max(a, b)"`.
class Operator {
public:
  /// An expression that may call the functions of \p Definitions.
  Operator(std::string Expression, KernelSource Definitions = {})
      : State{std::move(Expression), std::move(Definitions)} {}

  /// The same from a C string.
  Operator(const char *Expression, KernelSource Definitions = {})
      : State{Expression ? Expression : "", std::move(Definitions)} {}

private:
  friend struct detail::Access;
  struct {
    std::string Expression;
    KernelSource Definitions;
  } State;
};

namespace detail {

constexpr std::size_t MaxOperands = 8;

/// Device memory or a scalar, with its type erased.
struct Operand {
  TypeCode Type;
  bool IsMemory = false;
  MemoryRange Range;
  std::uint64_t Bits = 0;
};

template <typename T> constexpr TypeCode numberCode() noexcept {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8 &&
                    !std::is_same_v<std::remove_cv_t<T>, bool>,
                "an algorithm takes device memory and scalars whose type is a "
                "fixed-width integer, float or double");
  return typeCode<T>();
}

template <typename Given> Operand operand(const Given &Object) noexcept {
  Operand Erased;
  if constexpr (IsDeviceMemory<Given>) {
    Erased.Type = numberCode<DeviceElementOf<Given>>();
    Erased.IsMemory = true;
    Erased.Range = Access::state(Object);
  } else {
    Erased.Type = numberCode<Given>();
    __builtin_memcpy(&Erased.Bits, &Object, sizeof(Given));
  }
  return Erased;
}

template <typename Memory>
using InputElement = std::remove_const_t<DeviceElementOf<Memory>>;

/// Enables a function for device memory that can be written.
template <typename Memory>
using OutputElement =
    std::enable_if_t<!std::is_const_v<DeviceElementOf<Memory>>,
                     DeviceElementOf<Memory>>;

enum class Skeleton : unsigned char { Transform, Reduce, Scan };

/// One call of an algorithm.
struct Job {
  const char *Name;
  Skeleton Kind;
  const Operator *Transform; ///< Null for the first operand as it is.
  const Operator *Combine;
  Operand Output;
  Operand Initial; ///< Of the output's type, or of none.
  /// If set, a reduce waits and stores its result here; Output is only a type.
  void *OnHost = nullptr;
};

/// Reports a failure into the stream; with Job::OnHost it then takes the
/// stream's first error. Returns either.
ACXXEL_API Status runJob(Stream &Target, const Job &Work,
                         Span<const Operand> Operands) noexcept;

template <typename... Given>
Status submit(Stream &Target, const Job &Work,
              const Given &...Operands) noexcept {
  static_assert(sizeof...(Given) <= MaxOperands,
                "a transform takes at most 8 operands, a to h");
  const Operand Erased[] = {operand(Operands)...};
  return runJob(Target, Work, Erased);
}

template <typename... Given>
Stream &enqueue(Stream &Target, const Job &Work,
                const Given &...Operands) noexcept {
  static_cast<void>(submit(Target, Work, Operands...));
  return Target;
}

template <typename T, typename... Given>
Expected<T> reduceToHost(Stream &Target, const char *Name,
                         const Operator *Transform, const Operator &Combine,
                         T Value, const Given &...Operands) noexcept {
  const Job Work = {Name,           Skeleton::Reduce, Transform, &Combine,
                    operand(Value), operand(Value),   &Value};
  if (Status First = submit(Target, Work, Operands...); First.isError())
    return First;
  return Value;
}

} // namespace detail

/// Enqueues `Output[I] = Transform`, in which `a` is `Input[I]`, and `b`, `c`
/// and so on are \p More: each a scalar, or device memory's element `I`. A new
/// value of a scalar compiles nothing. \p Output may be one of the inputs.
template <typename From, typename To, typename... Given,
          typename = detail::InputElement<From>,
          typename = detail::OutputElement<To>>
Stream &transform(Stream &Target, const From &Input, To &&Output,
                  const Operator &Transform, const Given &...More) noexcept {
  return detail::enqueue(Target,
                         {"transform", detail::Skeleton::Transform, &Transform,
                          nullptr, detail::operand(Output), detail::Operand()},
                         Input, More...);
}

/// Folds \p Initial and the elements, in their order, with an associative
/// operator. It works in the common type of the two.
template <typename From, typename Number,
          typename T = std::common_type_t<detail::InputElement<From>, Number>>
Expected<T> reduce(Stream &Target, const From &Input, Number Initial,
                   const Operator &Combine = "a + b") noexcept {
  return detail::reduceToHost(Target, "reduce", nullptr, Combine,
                              static_cast<T>(Initial), Input);
}

/// Enqueues a reduce into the one element of \p Output, in that one's type.
template <typename From, typename To, typename = detail::InputElement<From>>
Stream &reduceInto(Stream &Target, const From &Input, To &&Output,
                   detail::OutputElement<To> Initial,
                   const Operator &Combine = "a + b") noexcept {
  return detail::enqueue(Target,
                         {"reduceInto", detail::Skeleton::Reduce, nullptr,
                          &Combine, detail::operand(Output),
                          detail::operand(Initial)},
                         Input);
}

/// Reduces what transform would give, in the type of \p Initial.
template <typename From, typename T, typename... Given,
          typename = detail::InputElement<From>>
Expected<T> transformReduce(Stream &Target, const From &Input, T Initial,
                            const Operator &Combine, const Operator &Transform,
                            const Given &...More) noexcept {
  return detail::reduceToHost(Target, "transformReduce", &Transform, Combine,
                              Initial, Input, More...);
}

/// Enqueues a transformReduce into the one element of \p Output, in that one's
/// type.
template <typename From, typename To, typename... Given,
          typename = detail::InputElement<From>>
Stream &transformReduceInto(Stream &Target, const From &Input, To &&Output,
                            detail::OutputElement<To> Initial,
                            const Operator &Combine, const Operator &Transform,
                            const Given &...More) noexcept {
  return detail::enqueue(Target,
                         {"transformReduceInto", detail::Skeleton::Reduce,
                          &Transform, &Combine, detail::operand(Output),
                          detail::operand(Initial)},
                         Input, More...);
}

/// Enqueues setting `Output[I]` to the fold of the elements up to and with
/// `Input[I]`, in the output's type. \p Output may be \p Input.
template <typename From, typename To, typename = detail::InputElement<From>,
          typename = detail::OutputElement<To>>
Stream &inclusiveScan(Stream &Target, const From &Input, To &&Output,
                      const Operator &Combine = "a + b") noexcept {
  return detail::enqueue(Target,
                         {"inclusiveScan", detail::Skeleton::Scan, nullptr,
                          &Combine, detail::operand(Output), detail::Operand()},
                         Input);
}

/// Enqueues setting `Output[I]` to the fold of \p Initial and the elements
/// before `Input[I]`, in the output's type. \p Output may be \p Input.
template <typename From, typename To, typename = detail::InputElement<From>>
Stream &exclusiveScan(Stream &Target, const From &Input, To &&Output,
                      detail::OutputElement<To> Initial,
                      const Operator &Combine = "a + b") noexcept {
  return detail::enqueue(Target,
                         {"exclusiveScan", detail::Skeleton::Scan, nullptr,
                          &Combine, detail::operand(Output),
                          detail::operand(Initial)},
                         Input);
}

/// What tune tries: every combination of the defines' values and the blocks.
/// A second call for a macro, or for blocks, adds to the first one's list.
class SearchSpace {
public:
  /// Each candidate's grid covers this many items along each axis.
  explicit SearchSpace(long long X, long long Y = 1, long long Z = 1)
      : State{{X, Y, Z}, {}, {}, {}} {}

  /// Tries each of these source texts for a macro.
  SearchSpace &define(const std::string &Name,
                      std::initializer_list<std::string> Values) {
    Choice &Added = addChoice(Name, -1);
    for (const std::string &Value : Values)
      Added.Values.push_back(Value);
    return *this;
  }

  /// Tries each of these numbers for a macro.
  SearchSpace &define(const std::string &Name,
                      std::initializer_list<long long> Values) {
    return addNumbers(Name, Values, -1);
  }

  /// The same for a macro that says how many items each thread takes along
  /// \p Axis, so that the grid shrinks as it grows.
  SearchSpace &itemsPerThread(const std::string &Name,
                              std::initializer_list<long long> Values,
                              unsigned Axis = 0) {
    return addNumbers(Name, Values, Axis);
  }

  /// Tries each of these blocks; without any, 64 to 1024 threads along x.
  SearchSpace &blocks(std::initializer_list<Block> Candidates) {
    for (const Block &Each : Candidates)
      State.Blocks.push_back(Each);
    return *this;
  }

  /// Defines macros as the block's sides, for a kernel that needs constants.
  SearchSpace &defineBlock(const std::string &X, const std::string &Y = "",
                           const std::string &Z = "") {
    State.BlockNames[0] = X;
    State.BlockNames[1] = Y;
    State.BlockNames[2] = Z;
    return *this;
  }

  /// Sets how often a search tells the warning handler how far it is.
  SearchSpace &reportEvery(double Seconds) {
    State.ReportSeconds = Seconds;
    return *this;
  }

private:
  friend struct detail::Access;

  struct Choice {
    Choice(std::string Macro, long long Along)
        : Name(std::move(Macro)), Axis(Along) {}
    std::string Name;
    long long Axis; ///< Whose items the values divide, or -1.
    FixedVector<std::string, 4> Values;
  };

  Choice &addChoice(const std::string &Name, long long Axis) {
    for (Choice &Known : State.Choices)
      if (Known.Name == Name && Known.Axis == Axis)
        return Known;
    State.Choices.push_back(Choice(Name, Axis));
    return State.Choices.back();
  }

  SearchSpace &addNumbers(const std::string &Name,
                          std::initializer_list<long long> Values,
                          long long Axis) {
    Choice &Added = addChoice(Name, Axis);
    for (const long long Value : Values)
      Added.Values.push_back(std::to_string(Value));
    return *this;
  }

  struct Description {
    long long Items[3];
    FixedVector<Choice, 2> Choices;
    FixedVector<Block, 8> Blocks;
    std::string BlockNames[3];
    double ReportSeconds = 2;
  } State;
};

/// The fastest candidate, ready to launch.
struct TunedKernel {
  Kernel Function;                   ///< Built with the winning defines.
  KernelLaunchDimensions Dimensions; ///< The winning block, and its grid.
  std::string Description;           ///< Such as "UNROLL=4 block=256x1x1".
  float Seconds = 0;                 ///< One launch's time in the search.
  int Timed = 0;   ///< Candidates timed; 0 if the winner was remembered.
  int Skipped = 0; ///< Candidates that did not build or launch.
};

namespace detail {

/// The caller's arguments, and a way to launch a kernel with them.
struct TuneArguments {
  Span<const Argument> Erased;
  const void *Launcher;
  void (*Launch)(const void *Launcher, Stream &On, const TunedKernel &Trial);
};

ACXXEL_API Expected<TunedKernel>
tuneErased(Stream &Target, const KernelSource &Source, const std::string &Name,
           const SearchSpace &Space, const TuneArguments &Arguments) noexcept;

} // namespace detail

/// Times the kernel \p Name over \p Space with these arguments, and returns the
/// fastest candidate. Device memory is left as it was. The winner is kept in
/// the disk cache for this device, source, space and sizes of arguments.
template <typename... Given>
Expected<TunedKernel> tune(Stream &Target, const KernelSource &Source,
                           const std::string &Name, const SearchSpace &Space,
                           Given &&...Arguments) noexcept {
  static_assert((!std::is_pointer_v<std::decay_t<Given>> && ...),
                "tune cannot restore what a bare pointer points to; pass "
                "DeviceMemory or a view of it");
  const auto Launch = [&](Stream &On, const TunedKernel &Trial) {
    On.launch(Trial.Function, Trial.Dimensions, Arguments...);
  };
  const detail::Argument Erased[] = {detail::eraseArgument(Arguments)..., {}};
  return detail::tuneErased(
      Target, Source, Name, Space,
      {{Erased, sizeof...(Given)},
       &Launch,
       [](const void *Launcher, Stream &On, const TunedKernel &Trial) {
         (*static_cast<decltype(&Launch)>(Launcher))(On, Trial);
       }});
}

} // namespace acxxel

#endif
