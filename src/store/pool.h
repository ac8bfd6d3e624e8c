// Numbers recur from tree to tree: a fully grown leaf holds a training target, and a column has
// only so many midpoints. A pool lists such numbers once, as bits, and the trees refer to them by
// code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/prefetch.h"
#include "weald/memory.h"

namespace weald::store {

/// The numbers that occur more than once, commonest first.
std::vector<std::uint64_t> recurring_numbers(std::span<const std::uint64_t> numbers);

/// A flat hash map from a number's bits to a value above zero.
class NumberMap {
 public:
  struct Cell {
    std::uint64_t number = 0;
    std::uint32_t value = 0;
  };

  NumberMap() = default;
  /// Maps each number of a pool to its code, which is its place counting from 1.
  explicit NumberMap(std::span<const std::uint64_t> pool);

  bool empty() const { return size_ == 0; }
  /// 0 if the number is absent.
  std::uint32_t operator[](std::uint64_t number) const { return cells_[place_of(number)].value; }
  void prefetch(std::uint64_t number) const { prefetch_far(&cells_[home_of(number)]); }
  void add(std::uint64_t number, std::uint32_t amount);
  std::span<const Cell> cells() const { return cells_; }

 private:
  std::size_t home_of(std::uint64_t number) const {
    // Round numbers differ only in their high bits, so those are folded down first.
    return ((number ^ number >> 32) * 0x9E3779B97F4A7C15) >> (64 - bits_);
  }
  std::size_t place_of(std::uint64_t number) const {
    std::size_t place = home_of(number);
    while (cells_[place].value != 0 && cells_[place].number != number) {
      place = (place + 1) & (cells_.size() - 1);
    }
    return place;
  }

  int bits_ = 6;
  using Cells = std::vector<Cell, PageAllocator<Cell>>;
  Cells cells_ = Cells(std::size_t{1} << bits_);
  std::size_t size_ = 0;
};

}  // namespace weald::store
