// A tree that is about to be cut back.
//
// Most methods reduce to *savings*: for each split, the cost of its node as a leaf less the cost of
// its children as leaves. A pruned tree costs what the root does, less the savings of its splits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "weald/model.h"

namespace weald {

struct Savings {
  double root = 0;               ///< The cost of the root as a leaf.
  std::vector<double> splits{};  ///< By node; 0 at a leaf.
};

/// The ids of a node's children, for a range-based loop.
struct Children {
  struct Cursor {
    NodeId id;
    NodeId operator*() const { return id; }
    void operator++() { ++id; }
    bool operator==(const Cursor&) const = default;
  };
  Cursor begin() const { return {first}; }
  Cursor end() const { return {first + count}; }

  NodeId first, count;
};
inline Children children_of(const Tree& tree, NodeId id) {
  return {tree.first_child(id), tree.child_count(id)};
}

/// The weight outside the largest class.
inline double misclassified(std::span<const double> class_weights, double total) {
  return std::max(total - *std::max_element(class_weights.begin(), class_weights.end()), 0.0);
}

/// The mean of `measure(one output's slots)` over the outputs of a classifier.
template <class Measure>
double mean_over_outputs(const Schema& schema, std::span<const double> slots, Measure measure) {
  double sum = 0;
  for (const Field& target : schema.targets) {
    sum += measure(slots.first(target.categories.size()));
    slots = slots.subspan(target.categories.size());
  }
  return sum / static_cast<double>(schema.targets.size());
}

/// Views a tree, with the summary of every node.
struct GrownTree {
  GrownTree(const Tree& grown, const Schema& its_schema, Criterion its_criterion)
      : tree(grown),
        schema(its_schema),
        criterion(its_criterion),
        nodes(grown, its_schema, its_criterion) {}

  Savings impurity_savings() const;
  /// In misclassified weight, or in the loss that a regression tree was grown by.
  Savings error_savings() const;

  template <class Cost>
  Savings savings_of(Cost cost_as_leaf) const;

  /// The tree in which each flagged node has become a leaf.
  Tree cut(const std::vector<bool>& flags) const;
  /// From the bottom up, cuts each subtree that saves no more than `slack`.
  Tree cut_unprofitable(std::vector<double> savings, double slack) const;

  const Tree& tree;
  const Schema& schema;
  Criterion criterion;
  NodeTable nodes;
};

template <class Cost>
Savings GrownTree::savings_of(Cost cost_as_leaf) const {
  Savings savings{.splits = std::vector<double>(tree.size())};
  for (NodeId id = 0; id < tree.size(); ++id) savings.splits[id] = cost_as_leaf(id);
  savings.root = savings.splits[0];
  // Children come after their parent, so they still hold their costs when it reads them.
  for (NodeId id = 0; id < tree.size(); ++id) {
    double& saving = savings.splits[id];
    if (tree.is_leaf(id)) saving = 0;
    for (const NodeId child : children_of(tree, id)) saving -= savings.splits[child];
  }
  return savings;
}

}  // namespace weald
