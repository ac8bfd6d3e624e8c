// Walks many (row, tree) pairs at once. One walk is a chain of dependent loads, so several advance
// side by side, without a branch, and those that have stopped are dropped every few steps.
// Vector gathers do the same loads more slowly.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "predict/packed_forest.h"

namespace weald {

template <class Real>
class Lockstep {
  using Forest = PackedForest<Real>;
  /// Enough to cover the latency of a step; more only spill from the registers.
  static constexpr std::size_t abreast = 12;
  /// A stopped walk wastes half of these, and dropping it costs about one.
  static constexpr std::size_t usual_steps = 6;

 public:
  using Key = typename Forest::Key;
  using Node = typename Forest::Node;
  static constexpr std::size_t capacity = 512;

  /// Each walk's place in the forest's nodes, which `run` moves to a stop, and its row.
  std::array<std::size_t, capacity + 1> places;
  std::array<const Key*, capacity + 1> rows;

  void run(const Forest& forest, bool has_missing, std::size_t count) {
    const Key mask = (has_missing ? 2 * forest.mirror : forest.mirror) - 1;
    const int shift = forest.distance_shift;
    if (forest.subset_flag == 0) {
      return run(forest, count, [=](const Node& node, const Key* row) {
        return (node.link >> shift) + is_below(node.key, row[node.link & mask]);
      });
    }
    const Key flag = forest.subset_flag;
    const std::uint8_t* bits = forest.subset_bits.data();
    run(forest, count, [=](const Node& node, const Key* row) {
      const Key key = row[node.link & mask];
      const Key if_subset = Key{0} - ((node.link & flag) != 0 ? 1 : 0);
      const Key bit = (node.key + key) & if_subset;
      const Key by_subset = bits[bit / 8] >> bit % 8 & 1;
      const auto by_threshold = static_cast<Key>(is_below(node.key, key));
      return (node.link >> shift) + ((by_subset & if_subset) | (by_threshold & ~if_subset));
    });
  }

 private:
  /// The sign of a wider difference takes fewer instructions than a comparison.
  static std::size_t is_below(std::uint32_t a, std::uint32_t b) {
    return (std::uint64_t{a} - b) >> 63;
  }
  static std::size_t is_below(std::uint64_t a, std::uint64_t b) { return a < b ? 1 : 0; }

  /// `step` gives the distance from a node to the row's next.
  template <class Step>
  [[gnu::noinline]] void run(const Forest& forest, std::size_t count, Step step) {
    const Node* nodes = forest.nodes.data();
    // Shallow trees are done in one pass of just enough steps.
    const bool one_pass = forest.shallow_depth > 0 && forest.shallow_depth < 2 * usual_steps;
    const std::size_t steps = one_pass ? forest.shallow_depth : usual_steps;
    places[capacity] = Forest::standstill;
    rows[capacity] = rows[0];
    std::array<std::uint32_t, capacity + abreast> walking;
    for (std::uint32_t walk = 0; walk < count; ++walk) walking[walk] = walk;
    while (count > 0) {
      for (std::size_t i = 0; i < abreast; ++i) walking[count + i] = capacity;
      for (std::size_t first = 0; first < count; first += abreast) {
        std::array<std::size_t, abreast> at;
        std::array<const Key*, abreast> row;
#pragma GCC unroll 16
        for (std::size_t i = 0; i < abreast; ++i) {
          at[i] = places[walking[first + i]];
          row[i] = rows[walking[first + i]];
        }
#pragma GCC unroll 1
        for (std::size_t taken = 0; taken < steps; ++taken) {
#pragma GCC unroll 16
          for (std::size_t i = 0; i < abreast; ++i) at[i] += step(nodes[at[i]], row[i]);
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < abreast; ++i) {
          places[walking[first + i]] = at[i];
          __builtin_prefetch(nodes + at[i]);
        }
      }
      if (one_pass) return;
      std::size_t kept = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t walk = walking[kept] = walking[i];
        kept += nodes[places[walk]].link != 0 ? 1 : 0;
      }
      count = kept;
    }
  }
};

}  // namespace weald
