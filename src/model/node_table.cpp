#include <algorithm>
#include <numeric>

#include "model/impurity.h"
#include "weald/model.h"

namespace weald {
namespace {

void normalise(std::vector<double>& shares) {
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (total <= 0) return;
  for (double& share : shares) share /= total;
}

}  // namespace

NodeTable::NodeTable(const Tree& tree, const Schema& schema, Criterion criterion)
    : slots_(schema.slots()),
      weights_(tree.size()),
      rows_(tree.size()),
      impurities_(tree.size()),
      values_(tree.size() * slots_) {
  const auto outputs = static_cast<double>(schema.targets.size());
  const bool classifies = schema.task() == Task::classification;

  const auto copy = [&](NodeId id, const Summary& summary) {
    weights_[id] = summary.weight;
    rows_[id] = summary.rows;
    impurities_[id] = summary.impurity;
    for (const Entry& entry : summary.entries) values_[id * slots_ + entry.slot] = entry.value;
  };
  const auto pool_children = [&](NodeId id) {
    const NodeId first = tree.first_child(id);
    const NodeId end = first + tree.child_count(id);
    const std::span pooled = std::span(values_).subspan(id * slots_, slots_);
    for (NodeId child = first; child < end; ++child) {
      weights_[id] += weights_[child];
      rows_[id] += rows_[child];
    }
    // A node that no row reached has children that all repeat its distribution.
    const auto share_of = [&](NodeId child) {
      return weights_[id] > 0 ? weights_[child] / weights_[id] : 1.0 / (end - first);
    };
    for (NodeId child = first; child < end; ++child) {
      const double share = share_of(child);
      for (std::size_t slot = 0; slot < slots_; ++slot) pooled[slot] += share * values(child)[slot];
    }
    if (classifies) {
      for (const double share : pooled)
        impurities_[id] += class_impurity(criterion, share) / outputs;
      return;
    }
    // The loss within the children, plus the loss between them.
    for (NodeId child = first; child < end; ++child) {
      double between = 0;
      for (std::size_t slot = 0; slot < slots_; ++slot) {
        between += regression_loss(criterion, values(child)[slot], pooled[slot]);
      }
      impurities_[id] += share_of(child) * (impurities_[child] + between / outputs);
    }
  };

  for (auto id = static_cast<NodeId>(tree.size()); id-- > 0;) {
    if (Entry scratch; tree.is_leaf(id)) {
      copy(id, tree.leaf(id, scratch));
    } else if (tree.stores_split_summaries()) {
      copy(id, tree.split_summary(id));
    } else {
      pool_children(id);
    }
  }
}

std::vector<double> impurity_importances(const Model& model) {
  std::vector<double> importances(model.schema.features.size());
  for (const Tree& tree : model.trees) {
    const NodeTable nodes(tree, model.schema, model.criterion);
    const auto cost = [&](NodeId id) { return nodes.weight(id) * nodes.impurity(id); };
    std::vector<double> falls(importances.size());
    // In preorder, so that the sums do not depend on how the nodes are numbered.
    for (const NodeId id : preorder(tree)) {
      if (tree.is_leaf(id)) continue;
      double fall = cost(id);
      for (NodeId child = 0; child < tree.child_count(id); ++child) {
        fall -= cost(tree.first_child(id) + child);
      }
      falls[tree.split(id).feature] += std::max(fall, 0.0);
    }
    normalise(falls);
    std::transform(falls.begin(), falls.end(), importances.begin(), importances.begin(),
                   std::plus{});
  }
  normalise(importances);
  return importances;
}

}  // namespace weald
