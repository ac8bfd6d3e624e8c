#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "kernels/rows.h"

namespace weald {

/// A key to sort by in the high half, and a row's place in its node in the low half.
using KeyedRow = std::uint64_t;
inline std::uint32_t key_of(KeyedRow row) { return static_cast<std::uint32_t>(row >> 32); }
inline std::uint32_t place_of(KeyedRow row) { return static_cast<std::uint32_t>(row); }
inline KeyedRow keyed_row(std::uint32_t key, std::uint32_t place) {
  return std::uint64_t{key} << 32 | place;
}

class RowSorter {
 public:
  /// The places of `keys` by rising key, then by place. Valid until the next call.
  std::span<KeyedRow> sort(std::span<const std::uint32_t> keys);

 private:
  void sort_by_digits(std::span<KeyedRow> rows, kernels::RankRange range, KeyedRow* sorted);

  const kernels::RowKernels& kernels_ = kernels::row_kernels();
  Buffer<KeyedRow> rows_;
  Buffer<std::uint32_t> starts_, turns_;
};

}  // namespace weald
