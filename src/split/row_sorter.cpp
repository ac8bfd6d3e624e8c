// A radix sort, as keys are ranks and so have few bits. Highway's sort asks the system for a seed
// on every call, which costs more than sorting most nodes.
#include "split/row_sorter.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace weald {
namespace {

constexpr std::size_t most_compared = 16;
// More places to write to than this overflow the first-level cache.
constexpr int most_digit_bits = 10;

/// Each row's place is the count of those before it, which takes no branch to find.
void sort_by_counting_lower(std::span<const std::uint32_t> keys, KeyedRow* sorted) {
  for (std::uint32_t i = 0; i < keys.size(); ++i) {
    std::size_t lower = 0;
    for (std::uint32_t j = 0; j < keys.size(); ++j) {
      lower += keyed_row(keys[j], j) < keyed_row(keys[i], i) ? 1 : 0;
    }
    sorted[lower] = keyed_row(keys[i], i);
  }
}

}  // namespace

std::span<KeyedRow> RowSorter::sort(std::span<const std::uint32_t> keys) {
  const auto size = static_cast<std::uint32_t>(keys.size());
  KeyedRow* sorted = rows_.reserve(2 * keys.size());
  KeyedRow* spare = sorted + size;
  if (size <= most_compared) {
    sort_by_counting_lower(keys, sorted);
    return {sorted, size};
  }
  const kernels::RankRange range = kernels_.rank_range(keys.data(), size, UINT32_MAX);
  const std::uint32_t low = range.low;
  const int bits = std::bit_width((range.width() - 1) | 1);
  const int widest = std::min<int>(std::bit_width(size), most_digit_bits);
  const int passes = (bits + widest - 1) / widest;
  const int digit_bits = (bits + passes - 1) / passes;
  const std::uint32_t digits = 1U << digit_bits;
  std::uint32_t* starts = starts_.reserve(digits);

  const auto distribute = [=](int pass, auto row_at, KeyedRow* __restrict out) {
    const auto digit = [=, shift = pass * digit_bits](std::uint32_t key) {
      return (key - low) >> shift & (digits - 1);
    };
    std::fill_n(starts, digits, 0);
    for (const std::uint32_t key : keys) ++starts[digit(key)];
    std::exclusive_scan(starts, starts + digits, starts, 0U);
    for (std::uint32_t i = 0; i < size; ++i) {
      const KeyedRow row = row_at(i);
      out[starts[digit(key_of(row))]++] = row;
    }
  };
  distribute(0, [=](std::uint32_t i) { return keyed_row(keys[i], i); }, sorted);
  for (int pass = 1; pass < passes; ++pass) {
    std::swap(sorted, spare);
    distribute(pass, [=](std::uint32_t i) { return spare[i]; }, sorted);
  }
  return {sorted, size};
}

}  // namespace weald
