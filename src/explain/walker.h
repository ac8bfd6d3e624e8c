// The plain way through a tree, for work that needs one tree's answer at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "weald/model.h"

namespace weald {

/// A child's share of its parent's weight. Where no row came, the children share alike.
inline double share_of_parent(double child_weight, double parent_weight, std::uint32_t children) {
  return parent_weight > 0 ? child_weight / parent_weight : 1.0 / children;
}

inline void add_leaf(const Tree& tree, NodeId leaf, double scale, double* slots) {
  Entry scratch;
  for (const Entry& entry : tree.leaf(leaf, scratch).entries) {
    slots[entry.slot] += scale * entry.value;
  }
}

class Walker {
 public:
  /// A branch that is still to be followed, and the share of the row that takes it.
  struct Pending {
    NodeId node;
    double share;
  };

  Walker(const Model& model, std::size_t tree) : tree_(&model.trees[tree]) {
    unsigned irregular = 0, other_kinds = 0;
    for (NodeId id = 0; id < tree_->size(); ++id) {
      // No short cut for leaves: that branch would be mispredicted at every other node.
      const Split split = tree_->split(id);
      const auto is_split = static_cast<unsigned>(!tree_->is_leaf(id));
      irregular |= is_split & static_cast<unsigned>(split.missing >= Missing::shared);
      other_kinds |= is_split & static_cast<unsigned>(split.kind != SplitKind::threshold);
    }
    has_only_thresholds_ = other_kinds == 0;
    if (irregular != 0) nodes_.emplace(model, tree);
  }

  /// Whether every row takes one path, which ends in a leaf.
  bool is_plain() const { return !nodes_; }
  bool has_only_thresholds() const { return has_only_thresholds_; }

  /// Adds `scale` times the tree's answer to `slots`. `cell_of` gives the row's cell in a feature.
  template <class CellOf>
  void add(const CellOf& cell_of, double scale, double* slots, std::vector<Pending>& stack) const {
    stack.assign(1, {0, scale});
    while (!stack.empty()) {
      const auto [id, share] = stack.back();
      stack.pop_back();
      if (tree_->is_leaf(id)) {
        add_leaf(*tree_, id, share, slots);
        continue;
      }
      const Split split = tree_->split(id);
      const std::uint32_t branch = split.route(cell_of(split.feature));
      const NodeId first = tree_->first_child(id);
      if (branch < Split::every_branch) {
        stack.push_back({first + branch, share});
      } else if (nodes_ && branch == Split::no_branch) {
        double* slot = slots;
        for (const double value : nodes_->values(id)) *slot++ += share * value;
      } else if (nodes_) {
        for (NodeId child = first; child < first + split.child_count(); ++child) {
          const double part =
              share_of_parent(nodes_->weight(child), nodes_->weight(id), split.child_count());
          stack.push_back({child, share * part});
        }
      }
    }
  }

 private:
  const Tree* tree_;
  bool has_only_thresholds_ = false;
  std::optional<NodeTable> nodes_;
};

}  // namespace weald
