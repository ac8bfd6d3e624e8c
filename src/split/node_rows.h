// The rows of one node, in memory of their own.
//
// When a node is parted, its larger side closes up in place and the smaller moves out, so a node's
// rows are always contiguous. Once a node is small enough it can also *carry* every feature's
// codes, and then its subtree never goes back to the table.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "kernels/rows.h"
#include "table/coded_table.h"

namespace weald {

struct NodeRows {
  kernels::RowArrays arrays;  ///< Its first array of codes is the labels, if it has them.
  std::uint32_t size = 0;
  bool has_labels = false;
  std::byte* memory = nullptr;
  std::uint32_t size_class = 0;

  RowIds ids() const { return {arrays.rows, size}; }
  const double* weights() const { return arrays.weights; }
  const Code* labels() const { return arrays.codes; }
  std::uint32_t carried() const { return arrays.columns - (has_labels ? 1 : 0); }
  Code* carried_codes(std::size_t feature) const {
    return arrays.codes + (feature + (has_labels ? 1 : 0)) * arrays.stride;
  }
};

/// Hands out memory for NodeRows. The last block released is the next one used, so it is still in
/// the cache. Blocks last as long as the pool, and may be released to a fellow worker's.
class RowPool {
 public:
  RowPool(bool has_labels, bool has_targets) : has_labels_(has_labels), has_targets_(has_targets) {}

  NodeRows allocate(std::size_t size, std::size_t carried) {
    const std::size_t stride = round_up(size, kernels::row_block);
    const std::size_t reals = has_targets_ ? 2 : 1;
    const std::size_t columns = carried + (has_labels_ ? 1 : 0);
    const std::size_t row_bytes =
        reals * sizeof(double) + sizeof(std::uint32_t) + columns * sizeof(Code);
    const std::size_t overrun = kernels::row_block * sizeof(double);
    const auto size_class =
        static_cast<std::uint32_t>(std::bit_width(stride * row_bytes + overrun));

    std::byte* memory = take(size_class);
    auto* weights = reinterpret_cast<double*>(memory);
    auto* rows = reinterpret_cast<std::uint32_t*>(weights + reals * stride);
    return {{weights, has_targets_ ? weights + stride : nullptr, rows,
             reinterpret_cast<Code*>(rows + stride), static_cast<std::uint32_t>(columns),
             static_cast<std::uint32_t>(stride)},
            static_cast<std::uint32_t>(size),
            has_labels_,
            memory,
            size_class};
  }

  void release(const NodeRows& rows) { free_[rows.size_class].push_back(rows.memory); }

 private:
  std::byte* take(std::uint32_t size_class) {
    std::vector<std::byte*>& free = free_[size_class];
    if (free.empty()) return blocks_.emplace_back(std::size_t{1} << size_class).data();
    std::byte* memory = free.back();
    free.pop_back();
    return memory;
  }

  bool has_labels_, has_targets_;
  std::vector<Buffer<std::byte>> blocks_;
  std::array<std::vector<std::byte*>, 64> free_;
};

}  // namespace weald
