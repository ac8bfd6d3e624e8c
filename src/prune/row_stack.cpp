#include "prune/row_stack.h"

#include <algorithm>

#include "prune/error_estimate.h"

namespace weald {

RowRange RowStack::push(std::span<const Portion> portions) {
  portions_.insert(portions_.end(), portions.begin(), portions.end());
  return {height() - portions.size(), height()};
}

void RowStack::push_copy(RowRange range, double scale) {
  for (std::size_t index = range.begin; index < range.end; ++index) {
    Portion portion = portions_[index];
    portion.weight *= scale;
    portions_.push_back(portion);
  }
}

void RowStack::divide(RowRange range, const Split& split, Fork& fork) {
  const std::size_t count = range.size();
  const std::uint32_t branches = split.child_count();
  spare_.assign((*this)[range].begin(), (*this)[range].end());
  cells_.resize(std::max(cells_.size(), count));
  routes_.resize(cells_.size());
  // A loop of its own, so that its cache misses overlap.
  const Column& column = features_[split.feature];
  for (std::size_t index = 0; index < count; ++index) cells_[index] = column[spare_[index].row];

  // A counting sort, in which the shared rows are one more branch.
  fork.branches.assign(branches + 1, {});
  for (std::size_t index = 0; index < count; ++index) {
    routes_[index] = std::min(split.route(cells_[index]), branches);
    Fork::Branch& branch = fork.branches[routes_[index]];
    ++branch.known.end;
    branch.weight += spare_[index].weight;
  }
  std::size_t next = range.begin;
  for (Fork::Branch& branch : fork.branches) {
    const std::size_t size = branch.known.end;
    branch.known = {next, next};
    next += size;
  }
  for (std::size_t index = 0; index < count; ++index) {
    portions_[fork.branches[routes_[index]].known.end++] = spare_[index];
  }
  fork.shared = fork.branches.back().known;
  fork.branches.pop_back();
  fork.known_weight = 0;
  for (const Fork::Branch& branch : fork.branches) fork.known_weight += branch.weight;
}

RowRange RowStack::rows_of(const Fork& fork, std::size_t branch) {
  const RowRange known = fork.branches[branch].known;
  if (fork.shared.size() == 0 || !(fork.share(branch) > weight_tolerance)) return known;
  const std::size_t begin = height();
  push_copy(known);
  push_copy(fork.shared, fork.share(branch));
  return {begin, height()};
}

}  // namespace weald
