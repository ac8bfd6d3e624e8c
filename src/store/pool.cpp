#include "store/pool.h"

#include <algorithm>
#include <utility>

namespace weald::store {

NumberMap::NumberMap(std::span<const std::uint64_t> pool) {
  std::uint32_t code = 0;
  for (const std::uint64_t number : pool) add(number, ++code);
}

void NumberMap::add(std::uint64_t number, std::uint32_t amount) {
  Cell& cell = cells_[place_of(number)];
  if (cell.value == 0) ++size_;
  cell = {number, cell.value + amount};
  if (2 * size_ <= cells_.size()) return;
  ++bits_;
  for (const Cell& old : std::exchange(cells_, Cells(2 * cells_.size()))) {
    if (old.value != 0) cells_[place_of(old.number)] = old;
  }
}

std::vector<std::uint64_t> recurring_numbers(std::span<const std::uint64_t> numbers) {
  NumberMap counts;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (i + rows_ahead < numbers.size()) counts.prefetch(numbers[i + rows_ahead]);
    counts.add(numbers[i], 1);
  }
  std::vector<NumberMap::Cell> recurring;
  for (const NumberMap::Cell& cell : counts.cells()) {
    if (cell.value > 1) recurring.push_back(cell);
  }
  std::sort(recurring.begin(), recurring.end(), [](const auto& a, const auto& b) {
    return a.value != b.value ? a.value > b.value : a.number < b.number;
  });
  std::vector<std::uint64_t> pool;
  pool.reserve(recurring.size());
  for (const NumberMap::Cell& cell : recurring) pool.push_back(cell.number);
  return pool;
}

}  // namespace weald::store
