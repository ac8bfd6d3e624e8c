#include "kernels/shap.h"

#include "kernels/instruction_set.h"
#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/shap.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using RowTag = hn::CappedTag<double, shap_row_multiple>;

HWY_INLINE auto mask_from(std::uint64_t rows, std::size_t first) {
  const std::uint8_t bits[8] = {static_cast<std::uint8_t>(rows >> first)};
  return hn::LoadMaskBits(RowTag(), bits);
}

void descend(const ShapEdge& given, const double* HWY_RESTRICT above, double* HWY_RESTRICT below) {
  const RowTag d;
  const ShapEdge edge = given;
  const auto share = hn::Set(d, edge.share);
  for (std::size_t row = 0; row < edge.rows; row += hn::Lanes(d)) {
    const auto staying = mask_from(edge.staying, row);
    const auto leaving = mask_from(edge.leaving, row);
    for (std::size_t point = 0, at = row; point < edge.points; ++point, at += edge.rows) {
      const auto ratio =
          hn::IfThenElse(staying, hn::Set(d, edge.stay_ratios[point]),
                         hn::IfThenElse(leaving, hn::Set(d, edge.leave_ratios[point]), share));
      hn::StoreU(hn::Mul(hn::LoadU(d, above + at), ratio), d, below + at);
    }
  }
}

template <bool is_first>
HWY_INLINE void ascend_rows(const ShapEdge edge, const double* HWY_RESTRICT below, double scale,
                            double* HWY_RESTRICT above, double* HWY_RESTRICT values) {
  const RowTag d;
  for (std::size_t row = 0; row < edge.rows; row += hn::Lanes(d)) {
    const auto staying = mask_from(edge.staying, row);
    auto sum = hn::Zero(d);
    for (std::size_t point = 0, at = row; point < edge.points; ++point, at += edge.rows) {
      const auto term = hn::Mul(hn::LoadU(d, below + at), hn::Set(d, scale));
      const auto gain = hn::IfThenElse(staying, hn::Set(d, edge.stay_gains[point]),
                                       hn::Set(d, edge.leave_gains[point]));
      sum = hn::Add(sum, hn::Mul(term, gain));
      hn::StoreU(is_first ? term : hn::Add(term, hn::LoadU(d, above + at)), d, above + at);
    }
    sum = hn::IfThenElseZero(mask_from(edge.staying | edge.leaving, row), sum);
    hn::StoreU(hn::Add(hn::LoadU(d, values + row), sum), d, values + row);
  }
}

void ascend(const ShapEdge& edge, const double* below, double scale, bool is_first, double* above,
            double* values) {
  if (is_first) {
    ascend_rows<true>(edge, below, scale, above, values);
  } else {
    ascend_rows<false>(edge, below, scale, above, values);
  }
}

std::uint64_t cells_at_most(const double* cells, std::size_t rows, double threshold) {
  const RowTag d;
  std::uint64_t found = 0;
  for (std::size_t row = 0; row < rows; row += hn::Lanes(d)) {
    std::uint8_t bits[8];
    hn::StoreMaskBits(d, hn::Le(hn::LoadU(d, cells + row), hn::Set(d, threshold)), bits);
    found |= std::uint64_t{bits[0]} << row;
  }
  return found;
}

}  // namespace

const ShapKernels* shap_table() {
  static constexpr ShapKernels table{descend, ascend, cells_at_most};
  return &table;
}

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weald::kernels {

HWY_EXPORT(shap_table);

const ShapKernels& shap_kernels() {
  instruction_set();
  return *HWY_DYNAMIC_DISPATCH(shap_table)();
}

}  // namespace weald::kernels
#endif
