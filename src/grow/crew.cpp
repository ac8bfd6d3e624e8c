#include "grow/crew.h"

#include <algorithm>

namespace weald {
namespace {

// Enough subtrees to keep many workers busy to the end.
constexpr std::size_t subtrees_wanted = 16;
// A tree on fewer rows is done before a thread could be of use.
constexpr std::size_t least_rows_shared = 1024;

}  // namespace

Crew::Crew(const Training& training, Team& team) : team_(team), weights_(team.size()) {
  for (std::size_t worker = 0; worker < team.size(); ++worker) {
    searchers_.push_back(&growers_.emplace_back(training, team).searcher());
  }
}

Tree Crew::grow_alone(std::span<const double> weights, std::uint64_t seed) {
  Grower& grower = growers_[team_.worker()];
  const auto [root, totals] = grower.plant(weights);
  return grower.grow(root, totals, seed, {});
}

Tree Crew::grow_together(std::span<const double> weights, std::uint64_t seed) {
  Grower& grower = growers_[team_.worker()];
  const auto planted = grower.plant(weights);
  const TreeTotals& totals = planted.second;
  std::vector<Bud> buds;
  const std::size_t subtree_rows =
      totals.rows < least_rows_shared ? 0 : totals.rows / subtrees_wanted;
  Tree tree = grower.grow(planted.first, totals, seed, {searchers_, subtree_rows, &buds});

  std::stable_sort(buds.begin(), buds.end(),
                   [](const Bud& a, const Bud& b) { return a.rows.size > b.rows.size; });
  std::vector<Tree> subtrees(buds.size());
  team_.for_each(buds.size(), [&](std::size_t index, std::size_t worker) {
    subtrees[index] = growers_[worker].grow(buds[index], totals, derive_seed(seed, index), {});
  });
  std::size_t nodes = tree.size();
  for (const Tree& subtree : subtrees) nodes += subtree.size() - 1;
  tree.reserve(nodes);
  for (std::size_t index = 0; index < buds.size(); ++index)
    tree.graft(buds[index].id, subtrees[index]);
  return tree;
}

}  // namespace weald
