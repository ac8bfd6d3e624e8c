// The rows of one node, in memory of their own.
//
// When a node is parted, its larger side closes up in place and the smaller moves out, so a node's
// rows are always contiguous.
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

struct NodeRows : kernels::RowArrays {
  std::uint32_t size = 0;
  std::uint32_t size_class = 0;
  double* memory = nullptr;

  RowIds ids() const { return {rows, size}; }
};

/// Hands out memory for NodeRows. The last block released is the next one used, so it is still in
/// the cache. Blocks last as long as the pool, and may be released to a fellow worker's.
class RowPool {
 public:
  RowPool(bool has_labels, bool has_targets) : has_labels_(has_labels), has_targets_(has_targets) {}

  /// Given `ones`, the rows all weigh 1, and have that array for their weights.
  NodeRows allocate(std::size_t size, double* ones = nullptr) {
    const std::size_t stride = round_up(size, kernels::row_block);
    const std::size_t reals = (ones == nullptr ? 1 : 0) + (has_targets_ ? 1 : 0);
    const std::size_t row_bytes =
        reals * sizeof(double) + sizeof(std::uint32_t) + (has_labels_ ? sizeof(Code) : 0);
    const std::size_t overrun = kernels::row_block * sizeof(double);
    const auto size_class =
        static_cast<std::uint32_t>(std::bit_width(stride * row_bytes + overrun));

    double* memory = take(size_class);
    auto* rows = reinterpret_cast<std::uint32_t*>(memory + reals * stride);
    return {{.weights = ones == nullptr ? memory : ones,
             .targets = has_targets_ ? memory + (reals - 1) * stride : nullptr,
             .rows = rows,
             .labels = has_labels_ ? reinterpret_cast<Code*>(rows + stride) : nullptr,
             .unit_weights = ones != nullptr},
            static_cast<std::uint32_t>(size),
            size_class,
            memory};
  }

  void release(const NodeRows& rows) { free_[rows.size_class].push_back(rows.memory); }

 private:
  double* take(std::uint32_t size_class) {
    std::vector<double*>& free = free_[size_class];
    if (free.empty())
      return blocks_.emplace_back((std::size_t{1} << size_class) / sizeof(double)).data();
    double* memory = free.back();
    free.pop_back();
    return memory;
  }

  bool has_labels_, has_targets_;
  std::vector<Buffer<double>> blocks_;
  std::array<std::vector<double*>, 64> free_;
};

}  // namespace weald
