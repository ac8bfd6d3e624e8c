// The steps of a SHAP traversal (see explain/tree_shap.h), for up to 64 rows at once.
//
// A *sheet* holds a number for each quadrature point and row: point after point, `rows` to each.
// Rows lie across the lanes, so the vector width cannot change a result.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weald::kernels {

/// A count of rows is padded to a multiple of this.
inline constexpr std::size_t shap_row_multiple = 8;

/// A branch of a tree. The masks have a bit for each row; the arrays have a number for each point.
struct ShapEdge {
  std::size_t points = 0;
  std::size_t rows = 0;
  std::uint64_t staying = 0;  ///< Rows whose cell takes this branch, and all above on its feature.
  std::uint64_t leaving = 0;  ///< Rows whose cell parts from the path here.
  double share = 0;           ///< The ratio for all other rows, which gain nothing.
  const double* stay_ratios = nullptr;
  const double* leave_ratios = nullptr;
  const double* stay_gains = nullptr;
  const double* leave_gains = nullptr;
};

struct ShapKernels {
  /// Writes the sheet `above`, times each row's ratios, to the sheet `below`.
  void (*descend)(const ShapEdge& edge, const double* above, double* below);

  /// Takes `scale` times the sheet `below`: adds it to the sheet `above`, or writes it there if
  /// `is_first`, and adds its sum over the points, by each row's gains, to that row's `values`.
  void (*ascend)(const ShapEdge& edge, const double* below, double scale, bool is_first,
                 double* above, double* values);

  /// A bit for each cell that is at most the threshold.
  std::uint64_t (*cells_at_most)(const double* cells, std::size_t rows, double threshold);
};

const ShapKernels& shap_kernels();

}  // namespace weald::kernels
