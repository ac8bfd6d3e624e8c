#include "weald/tree.h"

#include <algorithm>
#include <cmath>

namespace weald {
namespace {

std::uint32_t route_missing(const Split& split) {
  switch (split.missing) {
    case Missing::first: return 0;
    case Missing::second: return 1;
    case Missing::own_branch: return split.branches;
    case Missing::shared: return Split::every_branch;
    case Missing::stop: break;
  }
  return Split::no_branch;
}

}  // namespace

std::uint32_t Split::route(double cell) const {
  if (std::isnan(cell)) return route_missing(*this);
  switch (kind) {
    case SplitKind::threshold: return cell <= threshold ? 0 : 1;
    case SplitKind::subset: {
      const bool listed = std::binary_search(categories.begin(), categories.end(), cell);
      return route_missing(*this) ^ (listed ? 1 : 0);
    }
    case SplitKind::category:
      if (cell >= 0 && cell < branches) return static_cast<std::uint32_t>(cell);
      break;
    case SplitKind::value: {
      const auto found = std::find(values.begin(), values.end(), cell);
      if (found != values.end()) return static_cast<std::uint32_t>(found - values.begin());
      break;
    }
  }
  return route_missing(*this);
}

std::uint64_t Tree::add_list(const Split& split) {
  const auto append = [](auto& pool, auto list) {
    const std::uint64_t start = pool.size();
    pool.insert(pool.end(), list.begin(), list.end());
    return start << 32 | list.size();
  };
  if (split.kind == SplitKind::subset) return append(categories_, split.categories);
  if (split.kind == SplitKind::value) return append(values_, split.values);
  return split.branches;
}

std::uint32_t Tree::add_record(const Summary& summary) {
  records_.push_back({summary.weight, summary.rows, summary.impurity,
                      static_cast<std::uint32_t>(entries_.size()),
                      static_cast<std::uint32_t>(summary.entries.size())});
  entries_.insert(entries_.end(), summary.entries.begin(), summary.entries.end());
  return static_cast<std::uint32_t>(records_.size() - 1);
}

void Tree::set_split_summary(NodeId id, const Summary& summary) {
  if (split_records_.size() <= id) split_records_.resize(id + 1);
  split_records_[id] = add_record(summary);
}

void Tree::graft(NodeId id, const Tree& subtree) {
  std::vector<NodeId> place(subtree.size());
  place[0] = id;
  for (NodeId from = 0; from < subtree.size(); ++from) {
    if (subtree.is_leaf(from)) {
      Entry scratch;
      set_leaf(place[from], subtree.leaf(from, scratch));
      continue;
    }
    const Split test = subtree.split(from);
    const NodeId first = set_split(place[from], test);
    if (subtree.stores_split_summaries())
      set_split_summary(place[from], subtree.split_summary(from));
    for (NodeId child = 0; child < test.child_count(); ++child) {
      place[subtree.first_child(from) + child] = first + child;
    }
  }
}

void Tree::clear() {
  nodes_.assign(1, {});
  records_.clear();
  entries_.clear();
  categories_.clear();
  values_.clear();
  split_records_.clear();
}

std::vector<NodeId> preorder(const Tree& tree) {
  std::vector<NodeId> order;
  order.reserve(tree.size());
  std::vector<NodeId> waiting{0};
  while (!waiting.empty()) {
    const NodeId id = waiting.back();
    waiting.pop_back();
    order.push_back(id);
    for (NodeId child = tree.child_count(id); child > 0; --child) {
      waiting.push_back(tree.first_child(id) + child - 1);
    }
  }
  return order;
}

TreeShape shape_of(const Tree& tree) {
  TreeShape shape{.nodes = tree.size()};
  std::vector<std::uint32_t> depths(tree.size());
  for (NodeId id = 0; id < tree.size(); ++id) {
    shape.depth = std::max<std::size_t>(shape.depth, depths[id]);
    if (tree.is_leaf(id)) {
      ++shape.leaves;
    } else {
      std::fill_n(depths.begin() + tree.first_child(id), tree.child_count(id), depths[id] + 1);
    }
  }
  return shape;
}

}  // namespace weald
