#include "prune/grown_tree.h"

#include <cstdint>
#include <utility>

#include "base/numbers.h"

namespace weald {
namespace {

// A split that saves nothing must come out as 0, though its costs were rounded on the way.
constexpr double rounding_noise = 1e-11;

template <class Scale>
Savings without_noise(Savings savings, Scale scale) {
  for (NodeId id = 0; id < savings.splits.size(); ++id) {
    double& saving = savings.splits[id];
    if (std::isnan(saving) || saving == infinity) {
      saving = infinity;  // The costs overflowed, as huge weights on huge targets can.
    } else if (saving <= rounding_noise * scale(id)) {
      saving = 0;
    }
  }
  return savings;
}

}  // namespace

Savings GrownTree::impurity_savings() const {
  const auto cost = [&](NodeId id) { return nodes.weight(id) * nodes.impurity(id); };
  return without_noise(savings_of(cost), cost);
}

Savings GrownTree::error_savings() const {
  if (schema.task() == Task::regression) return impurity_savings();
  const auto weight = [&](NodeId id) { return nodes.weight(id); };
  const auto errors = [&](NodeId id) {
    const auto share_wrong = [](std::span<const double> shares) {
      return misclassified(shares, 1);
    };
    return weight(id) * mean_over_outputs(schema, nodes.values(id), share_wrong);
  };
  return without_noise(savings_of(errors), weight);
}

Tree GrownTree::cut(const std::vector<bool>& flags) const {
  const bool classifies = schema.task() == Task::classification;
  std::vector<Entry> entries;
  const auto summary_of = [&](NodeId id) -> Summary {
    if (tree.is_leaf(id)) return tree.leaf(id, entries.emplace_back());
    const std::span values = nodes.values(id);
    for (std::uint32_t slot = 0; slot < values.size(); ++slot) {
      if (!classifies || values[slot] > 0) entries.push_back({slot, values[slot]});
    }
    return {nodes.weight(id), nodes.rows(id), nodes.impurity(id), entries};
  };

  Tree pruned;
  pruned.seed = tree.seed;
  std::vector<std::pair<NodeId, NodeId>> waiting{{0, 0}};
  while (!waiting.empty()) {
    const auto [id, place] = waiting.back();
    waiting.pop_back();
    entries.clear();
    if (tree.is_leaf(id) || flags[id]) {
      pruned.set_leaf(place, summary_of(id));
      continue;
    }
    NodeId next = pruned.set_split(place, tree.split(id));
    if (tree.stores_split_summaries()) pruned.set_split_summary(place, tree.split_summary(id));
    for (const NodeId child : children_of(tree, id)) waiting.emplace_back(child, next++);
  }
  return pruned;
}

Tree GrownTree::cut_unprofitable(std::vector<double> savings, double slack) const {
  std::vector<bool> flags(tree.size());
  for (auto id = static_cast<NodeId>(tree.size()); id-- > 0;) {
    for (const NodeId child : children_of(tree, id)) savings[id] += savings[child];
    flags[id] = savings[id] <= slack;
    if (flags[id]) savings[id] = 0;
  }
  return cut(flags);
}

}  // namespace weald
