#include "algorithms/candidates.h"

#include "algorithms/entry.h"

#include <set>

namespace acxxel::algorithms {
namespace {

using detail::Access;

constexpr std::size_t MaxCandidates = 100000;

Span<const Block> blocksOf(const SearchSpace &Space) {
  static constexpr Block Usual[] = {Block(64), Block(128), Block(256),
                                    Block(512), Block(1024)};
  const auto &Given = Access::state(Space).Blocks;
  return Given.empty() ? Span<const Block>(Usual) : Span<const Block>(Given);
}

std::string describe(const Block &Sides) {
  return "block=" + std::to_string(Sides.X) + 'x' + std::to_string(Sides.Y) +
         'x' + std::to_string(Sides.Z);
}

/// Takes the lowest digit of \p Index, in the base of the list's size.
template <typename List>
const auto &pick(const List &Values, std::size_t &Index) {
  const auto Base = static_cast<std::size_t>(Values.size());
  return Values[static_cast<std::ptrdiff_t>(std::exchange(Index, Index / Base) %
                                            Base)];
}

} // namespace

Expected<std::size_t> countCandidates(const SearchSpace &Space) {
  const auto &State = Access::state(Space);
  for (const long long Items : State.Items)
    if (Items < 1)
      return invalid("there are " + std::to_string(Items) +
                     " items along an axis, which leaves nothing to time");
  for (const Block &Each : blocksOf(Space))
    if (Each.X == 0 || Each.Y == 0 || Each.Z == 0)
      return invalid(describe(Each) + " has no threads");

  auto Count = static_cast<std::size_t>(blocksOf(Space).size());
  std::set<std::string> Macros(std::begin(State.BlockNames),
                               std::end(State.BlockNames));
  for (const auto &Choice : State.Choices) {
    if (!Macros.insert(Choice.Name).second && !Choice.Name.empty())
      return invalid("the space gives the macro " + Choice.Name + " two roles");
    if (Choice.Values.empty())
      return invalid(Choice.Name + " has no values to try");
    if (Choice.Axis > 2)
      return invalid(Choice.Name + " is for axis " +
                     std::to_string(Choice.Axis) + ", but the last is 2");
    for (const std::string &Value : Choice.Values)
      if (Choice.Axis >= 0 && std::stoll(Value) < 1)
        return invalid(Choice.Name + " gives a thread " + Value + " items");
    Count *= static_cast<std::size_t>(Choice.Values.size());
    if (Count > MaxCandidates)
      return invalid("the space is past the limit of " +
                     std::to_string(MaxCandidates) + " candidates");
  }
  return Count;
}

Candidate candidateAt(const SearchSpace &Space, std::size_t Index) {
  const auto &State = Access::state(Space);
  Candidate Made;
  const std::size_t Whole = Index;
  const Block Threads = pick(blocksOf(Space), Index);
  Made.Build = Index;

  long long Blocks[3];
  const auto Divide = [&Blocks](long long Axis, long long Each) {
    Blocks[Axis] = (Blocks[Axis] - 1) / Each + 1;
  };
  const unsigned Sides[] = {Threads.X, Threads.Y, Threads.Z};
  for (int Axis = 0; Axis < 3; ++Axis) {
    Blocks[Axis] = State.Items[Axis];
    Divide(Axis, Sides[Axis]);
    if (!State.BlockNames[Axis].empty()) {
      Made.Defines.define(State.BlockNames[Axis], std::to_string(Sides[Axis]));
      Made.Build = Whole;
    }
  }
  for (const auto &Choice : State.Choices) {
    const std::string &Value = pick(Choice.Values, Index);
    Made.Defines.define(Choice.Name, Value);
    Made.Description += Choice.Name + '=' + Value + ' ';
    if (Choice.Axis >= 0)
      Divide(Choice.Axis, std::stoll(Value));
  }
  Made.Description += describe(Threads);
  Made.Dimensions = {Grid(Blocks[0], Blocks[1], Blocks[2]), Threads};
  return Made;
}

void addSpaceToKey(std::string &Key, const SearchSpace &Space) {
  const auto &State = Access::state(Space);
  for (int Axis = 0; Axis < 3; ++Axis) {
    addToKey(Key, std::to_string(State.Items[Axis]));
    addToKey(Key, State.BlockNames[Axis]);
  }
  for (const Block &Each : blocksOf(Space))
    addToKey(Key, describe(Each));
  for (const auto &Choice : State.Choices) {
    addToKey(Key += 'D', Choice.Name);
    addToKey(Key, std::to_string(Choice.Axis));
    for (const std::string &Value : Choice.Values)
      addToKey(Key, Value);
  }
}

} // namespace acxxel::algorithms
