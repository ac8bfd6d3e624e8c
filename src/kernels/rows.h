// Kernels over the rows of one node: summing them, marking one side of a cut, and parting them.
//
// *Marks* are one bit for each row, in 64-bit words. Every array may be read up to the next
// multiple of `row_block` rows and one block beyond. Results are the same on every instruction set,
// down to the order of floating-point sums.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/panel.h"

namespace weald::kernels {

/// The codes in the widest vector.
inline constexpr std::size_t row_block = 32;

/// Comparing all pairs of so many keys costs as much as a radix sort.
inline constexpr std::size_t few_keys = 64;

struct CodeRange {
  Code low, high;
};

/// From `low` up to, but not including, `end`.
struct RankRange {
  std::uint32_t low, end;

  std::uint32_t width() const { return end > low ? end - low : 0; }
};

/// Consecutive rows of one class.
struct ClassRun {
  std::uint32_t end;
  std::uint32_t label;
  double weight;
};

/// Weighted sums of the targets' offsets from the first target.
struct Moments {
  double weight, offset, absolute_offset;
};

struct MarkedRows {
  std::uint32_t count;
  Code below, above;  ///< The codes next to the cut on each side.
};

struct WeightSurvey {
  std::uint32_t rows;        ///< Those that weigh anything.
  std::int32_t heaviest;     ///< If all are whole.
  std::int64_t whole_total;  ///< At least 2^30 unless all are whole and add up to less.
};

/// Has `reals`; or `counts`, which are quicker to move and to add.
struct RowWeights {
  double* reals = nullptr;
  std::uint16_t* counts = nullptr;
  bool are_ones = false;  ///< Then `counts` is shared, and never written.

  double operator[](std::size_t row) const { return counts != nullptr ? counts[row] : reals[row]; }
  void set(std::size_t row, double weight) const {
    if (reals != nullptr) {
      reals[row] = weight;
    } else if (!are_ones) {
      counts[row] = static_cast<std::uint16_t>(weight);
    }
  }
};

/// A node's arrays. It has `targets` or `labels`, or neither.
struct RowArrays {
  RowWeights weights{};
  double* targets = nullptr;
  std::uint32_t* rows = nullptr;
  Code* labels = nullptr;
};

/// How far missing cells are set from a range of known ones: too far to share a bucket with any.
constexpr std::uint32_t missing_gap(std::uint32_t width) { return width / 16 + 2; }

struct RowKernels {
  /// They need no padding.
  WeightSurvey (*survey_weights)(std::span<const double> weights);
  /// Writes the runs of equal labels and returns their number. Counts must total under 2^31.
  std::size_t (*find_runs)(const RowArrays& rows, std::size_t size, ClassRun* runs);
  Moments (*sum_moments)(const double* targets, const RowWeights& weights, std::size_t size);
  CodeRange (*code_range)(const Code* codes, std::size_t size);
  /// Of the ranks below `limit`. Their array needs no padding.
  RankRange (*rank_range)(const std::uint32_t* ranks, std::size_t size, std::uint32_t limit);
  /// Sorts up to `few_keys` distinct keys, all below 2^63.
  void (*sort_few)(const std::uint64_t* keys, std::size_t size, std::uint64_t* sorted);
  /// Whether two of at most 64 rows share a code.
  bool (*has_ties)(const Code* codes, std::size_t size);
  /// Rewrites codes, the lowest of which is `low`, to count from 0: with the `missing` ones a gap
  /// after the others in `last`, and a gap before them in `first`. Returns the others' range.
  RankRange (*place_missing)(const Code* codes, std::size_t size, Code low, Code missing,
                             Code* last, Code* first);
  /// Marks the rows with `code <= cut`, and those with the code `also`. The cut has codes on both
  /// sides.
  MarkedRows (*mark_up_to)(const Code* codes, std::size_t size, Code cut, Code also,
                           std::uint64_t* marks);
  /// Marks the rows whose code is a bit of `listed`, and counts them.
  std::uint32_t (*mark_listed)(const Code* codes, std::size_t size, std::uint64_t listed,
                               std::uint64_t* marks);
  /// Moves the rows whose mark equals `moved` to `to`, and closes the gaps that they leave. Both
  /// keep their order. Each array of `to` has room for `row_block` rows more.
  void (*move_rows)(const std::uint64_t* marks, bool moved, std::size_t size, const RowArrays& from,
                    const RowArrays& to);
  /// Writes the codes of each of `columns`, `stride` apart, and of up to three more. Null where the
  /// instruction set has no quicker way than one cell at a time.
  void (*transpose)(const PanelRows& rows, std::size_t size, PanelColumns columns, Code* codes,
                    std::size_t stride);
};

const RowKernels& row_kernels();

}  // namespace weald::kernels
