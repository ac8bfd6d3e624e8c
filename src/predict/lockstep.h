// Walks many (row, tree) pairs at once. One walk is a chain of dependent loads, so several advance
// side by side, without a branch, and those that have stopped are dropped every few steps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "predict/packed_forest.h"

namespace weald {

template <class Real>
class Lockstep {
  using Forest = PackedForest<Real>;
  /// As many walks as there are registers for.
  static constexpr std::size_t abreast = 8;
  /// A stopped walk wastes half of these, and dropping it costs about two.
  static constexpr int steps = 4;

 public:
  using Key = typename Forest::Key;
  using Node = typename Forest::Node;
  static constexpr std::size_t capacity = 512;
  /// A node that walks can start from to go nowhere.
  static constexpr Node standstill{Forest::stop_key, 0};

  /// Each walk's node, which `run` moves to a stop, and its row.
  std::array<const Node*, capacity + 1> nodes;
  std::array<const Key*, capacity + 1> rows;

  void run(const Forest& forest, bool has_missing, std::size_t count) {
    const Key mask = (has_missing ? 2 * forest.mirror : forest.mirror) - 1;
    const int shift = forest.distance_shift;
    if (forest.subset_flag == 0) {
      return run(count, [=](const Node* node, const Key* row) {
        return node + (node->link >> shift) + (row[node->link & mask] > node->key ? 1 : 0);
      });
    }
    run(count, [=, flag = forest.subset_flag, bits = forest.subset_bits.data()](const Node* node,
                                                                                const Key* row) {
      const Key key = row[node->link & mask];
      const Key if_subset = Key{0} - ((node->link & flag) != 0 ? 1 : 0);
      const Key bit = (node->key + key) & if_subset;
      const Key by_subset = bits[bit / 8] >> bit % 8 & 1;
      const Key by_threshold = key > node->key ? 1 : 0;
      return node + (node->link >> shift) + ((by_subset & if_subset) | (by_threshold & ~if_subset));
    });
  }

 private:
  template <class Step>
  [[gnu::noinline]] void run(std::size_t count, Step step) {
    nodes[capacity] = &standstill;
    rows[capacity] = rows[0];
    std::array<std::uint32_t, capacity + abreast> walking;
    for (std::uint32_t walk = 0; walk < count; ++walk) walking[walk] = walk;
    while (count > 0) {
      for (std::size_t i = 0; i < abreast; ++i) walking[count + i] = capacity;
      std::size_t kept = 0;
      for (std::size_t first = 0; first < count; first += abreast) {
        std::array<const Node*, abreast> at;
        std::array<const Key*, abreast> row;
#pragma GCC unroll 16
        for (std::size_t i = 0; i < abreast; ++i) {
          at[i] = nodes[walking[first + i]];
          row[i] = rows[walking[first + i]];
        }
#pragma GCC unroll 1
        for (int taken = 0; taken < steps; ++taken) {
#pragma GCC unroll 16
          for (std::size_t i = 0; i < abreast; ++i) at[i] = step(at[i], row[i]);
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < abreast; ++i) {
          const std::uint32_t walk = walking[first + i];
          nodes[walk] = at[i];
          walking[kept] = walk;
          kept += at[i]->link != 0 ? 1 : 0;
        }
      }
      count = kept;
    }
  }
};

}  // namespace weald
