// Many walks advance a step at a time and are filtered without branches, so that neither a
// mispredicted test nor one node's cache miss holds up the rest.
#include "explain/swaps.h"

#include <algorithm>
#include <cmath>

namespace weald {
namespace {

[[gnu::noinline]] std::uint32_t route_in_full(const Tree& tree, NodeId id, double cell) {
  return tree.split(id).route(cell);
}

/// `Split::route`, with the usual case inline.
inline std::uint32_t route(const Tree& tree, NodeId id, const Split& split, double cell) {
  if (split.kind != SplitKind::threshold || std::isnan(cell)) [[unlikely]] {
    return route_in_full(tree, id, cell);
  }
  return cell > split.threshold ? 1 : 0;
}

}  // namespace

Swaps::Swaps(const Jury& jury, const Table& features, const Lenders& lenders)
    : jury_(&jury),
      features_(&features),
      lenders_(&lenders),
      width_(features.width()),
      repeats_(lenders.size()),
      slots_(jury.model().schema.slots()) {}

std::size_t Swaps::bytes_per_row(const Schema& schema, std::size_t repeats) {
  const std::size_t swaps = schema.features.size() * repeats;
  return swaps * ((schema.slots() + 2) * sizeof(double) + 2 * sizeof(Walk));
}

void Swaps::begin_block(std::span<const std::size_t> rows) {
  for (std::size_t swap = 0; swap < states_.size(); ++swap) {
    if (states_[swap] != State::unnoticed) std::fill_n(&changes_[swap * slots_], slots_, 0.0);
  }
  rows_ = rows;
  const std::size_t own_cells = rows.size() * width_;
  const std::size_t swaps = own_cells * repeats_;
  cells_.resize(own_cells + swaps);
  changes_.resize(swaps * slots_);
  states_.assign(swaps, State::unnoticed);
  trees_.assign(rows.size(), 0);
  answers_.assign(rows.size() * slots_, 0);
  own_nodes_.resize(rows.size());
  // A filter writes each entry before it knows whether to keep it, so it needs one place more.
  walks_.resize(swaps + 1);
  ended_.resize(swaps + 1);

  std::vector<std::size_t> sources(rows.begin(), rows.end());
  for (const std::vector<std::size_t>& lender_of : *lenders_) {
    for (const std::size_t row : rows) sources.push_back(lender_of[row]);
  }
  for (std::size_t feature = 0; feature < width_; ++feature) {
    const Column taken = (*features_)[feature].take(sources);
    taken.read(0, rows.size(), &cells_[feature], width_);
    for (std::size_t repeat = 0; repeat < repeats_; ++repeat) {
      taken.read((repeat + 1) * rows.size(), rows.size(),
                 &cells_[own_cells + feature * repeats_ + repeat], width_ * repeats_);
    }
  }
}

void Swaps::add_tree(std::size_t index) {
  heard_.resize(rows_.size());
  std::size_t heard = 0;
  for (std::uint32_t row = 0; row < rows_.size(); ++row) {
    heard_[heard] = row;
    heard += jury_->speaks(index, rows_[row]) ? 1 : 0;
  }
  heard_.resize(heard);
  for (const std::uint32_t row : heard_) ++trees_[row];
  if (!jury_->walker(index).is_plain()) {
    add_by_walking(jury_->walker(index));
    return;
  }

  const Tree& tree = jury_->model().trees[index];
  const std::size_t forks = follow_own_paths(tree);
  follow_forks(tree, forks);
  for (const std::uint32_t row : heard_)
    add_leaf(tree, own_nodes_[row], 1, &answers_[row * slots_]);
  for (const Walk& walk : std::span(ended_).first(forks)) {
    states_[walk.swap] = State::noticed;
    add_leaf(tree, walk.node, 1, &changes_[walk.swap * slots_]);
    add_leaf(tree, own_nodes_[walk.row], -1, &changes_[walk.swap * slots_]);
  }
}

/// Takes each row to its leaf, and starts a walk wherever a swap first leaves that path.
std::size_t Swaps::follow_own_paths(const Tree& tree) {
  const std::size_t width = width_, repeats = repeats_;
  const double* const swapped = cells_.data() + rows_.size() * width;
  for (const std::uint32_t row : heard_) own_nodes_[row] = 0;
  moving_ = heard_;
  Walk* next_walk = walks_.data();
  while (!moving_.empty()) {
    std::size_t kept = 0;
    for (const std::uint32_t row : moving_) {
      moving_[kept] = row;
      kept += tree.is_leaf(own_nodes_[row]) ? 0 : 1;
    }
    moving_.resize(kept);
    for (const std::uint32_t row : moving_) {
      const NodeId id = own_nodes_[row];
      const NodeId first = tree.first_child(id);
      const Split split = tree.split(id);
      const std::size_t cell = row * width + split.feature;
      const std::uint32_t own = route(tree, id, split, cells_[cell]);
      own_nodes_[row] = first + own;
      for (std::size_t swap = cell * repeats; swap < (cell + 1) * repeats; ++swap) {
        const std::uint32_t branch = route(tree, id, split, swapped[swap]);
        const auto state = static_cast<unsigned>(states_[swap]);
        const unsigned forks = static_cast<unsigned>(branch != own) & ~(state >> 1);
        states_[swap] = static_cast<State>(state | forks * static_cast<unsigned>(State::forked));
        *next_walk = {first + branch, row, split.feature, static_cast<std::uint32_t>(swap)};
        next_walk += forks;
      }
    }
  }
  return next_walk - walks_.data();
}

/// Takes every walk to its leaf, and moves it to `ended_`.
void Swaps::follow_forks(const Tree& tree, std::size_t forks) {
  const std::size_t width = width_, own_cells = rows_.size() * width;
  Walk* next_ended = ended_.data();
  for (std::span<Walk> walks = std::span(walks_).first(forks); !walks.empty();) {
    Walk* next_kept = walks.data();
    for (const Walk walk : walks) {
      const std::size_t has_ended = tree.is_leaf(walk.node) ? 1 : 0;
      *next_ended = *next_kept = walk;
      next_ended += has_ended;
      next_kept += has_ended ^ 1;
    }
    walks = walks.first(next_kept - walks.data());
    for (Walk& walk : walks) {
      const Split split = tree.split(walk.node);
      const std::size_t own = walk.row * width + split.feature;
      const std::size_t is_swapped = -static_cast<std::size_t>(split.feature == walk.feature);
      const double cell = cells_[own + ((own_cells + walk.swap - own) & is_swapped)];
      walk.node = tree.first_child(walk.node) + route(tree, walk.node, split, cell);
    }
  }
}

/// For trees that share a row between branches or stop early, where no one path can be resumed.
void Swaps::add_by_walking(const Walker& walker) {
  const double* const swapped = cells_.data() + rows_.size() * width_;
  std::vector<Walker::Pending> stack;
  std::vector<std::uint32_t> tested;
  std::vector<double> own(slots_), other(slots_);
  for (const std::uint32_t row : heard_) {
    const double* const cells = &cells_[row * width_];
    tested.clear();
    std::fill(own.begin(), own.end(), 0.0);
    walker.add([&](std::uint32_t feature) { return cells[tested.emplace_back(feature)]; }, 1,
               own.data(), stack);
    for (std::size_t slot = 0; slot < slots_; ++slot) answers_[row * slots_ + slot] += own[slot];
    std::sort(tested.begin(), tested.end());
    tested.erase(std::unique(tested.begin(), tested.end()), tested.end());

    for (const std::uint32_t feature : tested) {
      const std::size_t first_swap = (row * width_ + feature) * repeats_;
      for (std::size_t swap = first_swap; swap < first_swap + repeats_; ++swap) {
        if (swapped[swap] == cells[feature]) continue;
        std::fill(other.begin(), other.end(), 0.0);
        walker.add([&](std::uint32_t at) { return at == feature ? swapped[swap] : cells[at]; }, 1,
                   other.data(), stack);
        states_[swap] = State::noticed;
        for (std::size_t slot = 0; slot < slots_; ++slot) {
          changes_[swap * slots_ + slot] += other[slot] - own[slot];
        }
      }
    }
  }
}

}  // namespace weald
