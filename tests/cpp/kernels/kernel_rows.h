#pragma once

#include "kernels/rows.h"
#include "random_tables.h"

namespace weald::samples {

using kernels::Code;

inline constexpr std::size_t awkward_sizes[] = {2, 3, 8, 15, 17, 32, 33, 48, 63, 64, 65, 128, 515};

/// With just the padding that kernels may read, filled with what would do most harm.
template <class T, class Cell>
std::vector<T> padded(std::size_t size, T junk, const Cell& cell) {
  std::vector<T> cells(round_up(size, kernels::row_block) + kernels::row_block, junk);
  for (std::size_t row = 0; row < size; ++row) cells[row] = static_cast<T>(cell(row));
  return cells;
}

/// Rows sorted by class.
struct KernelRows {
  KernelRows(std::size_t rows, std::size_t classes, Weights kind, Random& random)
      : size(rows),
        weights(padded(size, absent, [&](auto) { return draw_weight(kind, random); })),
        targets(padded(size, absent, [&](auto) { return normal(random); })),
        labels(padded(size, Code{9}, [&](auto) { return 2 * random.below(classes); })) {
    std::sort(labels.data(), labels.data() + size);
    for (std::uint32_t row = 0; row < size; ++row) {
      if (row == 0 || labels[row] != labels[row - 1]) runs.push_back({0, labels[row], 0});
      runs.back().end = row + 1;
      runs.back().weight += weights[row];
      sums.weight += weights[row];
      sums.offset += weights[row] * (targets[row] - targets[0]);
      sums.absolute_offset += weights[row] * std::abs(targets[row] - targets[0]);
    }
    if (kind == Weights::fractional) return;
    counts = padded(size, std::uint16_t{0xFFFF}, [&](std::size_t row) { return weights[row]; });
    row_weights = {.counts = counts.data(), .are_ones = kind == Weights::none};
  }

  std::size_t size;
  Cells weights, targets;
  std::vector<Code> labels;
  std::vector<kernels::ClassRun> runs;
  kernels::Moments sums{};
  std::vector<std::uint16_t> counts;
  kernels::RowWeights row_weights{.reals = weights.data()};
};

}  // namespace weald::samples
