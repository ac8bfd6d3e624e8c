// Tries every cut of a small node, as small_cuts-inl.h does, where gini's sums fit 16-bit lanes.

#if defined(WEALD_KERNELS_LIGHT_CUTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEALD_KERNELS_LIGHT_CUTS_INL_H
#undef WEALD_KERNELS_LIGHT_CUTS_INL_H
#else
#define WEALD_KERNELS_LIGHT_CUTS_INL_H
#endif

#include "kernels/scorers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {

template <class Real>
class LightCuts {
  using D = hn::CappedTag<std::uint16_t, 16>;
  using Signed = hn::RebindToSigned<D>;
  using Reals = Tag<Real>;
  static constexpr std::size_t lanes = hn::MaxLanes(D()), abreast = 4;
  static constexpr Real no_score = Scorer<Real, Measure::gini>::no_score;

 public:
  HWY_INLINE LightCuts(const CutProblem& problem, CutScratch& scratch, std::size_t columns)
      : problem_(problem),
        scratch_(scratch),
        stride_(round_up(problem.size, lanes)),
        cuts_(columns * stride_),
        room_(cuts_ + abreast * lanes + small_node),
        keys_(scratch.light_keys.reserve(4 * round_up(room_, 32))),
        right_weights_(reinterpret_cast<std::uint16_t*>(keys_) + round_up(room_, 32)),
        left_squares_(right_weights_ + round_up(room_, 32)),
        right_squares_(left_squares_ + round_up(room_, 32)),
        scores_(reserve_scores<Real>(scratch, cuts_)) {}

  HWY_INLINE Cut search(Columns columns) {
    const D d;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      for (std::size_t i = 0; i < stride_; i += lanes) {
        const auto keys = hn::Xor(hn::LoadU(d, columns[column] + i), hn::Set(d, 0x8000));
        hn::Store(hn::BitCast(Signed(), keys), Signed(), keys_ + column * stride_ + i);
      }
    }
    while (next_cut_ < cuts_) sum_vectors<abreast>();

    const Reals r;
    const hn::Rebind<std::int32_t, Reals> wide;
    const auto weight = hn::Set(r, static_cast<Real>(problem_.weight));
    const Real least = least_weight<Real>(problem_, scratch_);
    auto best = hn::Set(r, no_score);
    for (std::size_t start = 0; start < cuts_; start += stride_) {
      for (std::size_t i = start; i < start + problem_.size; i += hn::Lanes(r)) {
        Scorer<Real, Measure::gini> scorer;
        scorer.set_squares(as_real(r, widen(wide, right_weights_ + i)), weight,
                           as_real(r, widen(wide, right_squares_ + i)),
                           as_real(r, widen(wide, left_squares_ + i)));
        const auto scores = scorer.scores(least);
        hn::Store(scores, r, scores_ + i);
        best = hn::Max(best, scores);
      }
    }
    const Real top = highest_lane(r, best);
    return top > no_score ? winner(top) : Cut{};
  }

 private:
  template <std::size_t count>
  HWY_INLINE void sum_vectors() {
    const D d;
    const std::uint16_t* counts = problem_.weights.counts;
    const std::int16_t* row_keys[count];
    hn::Vec<Signed> cuts[count];
    const std::size_t first = next_cut_;
    WEALD_UNROLL for (std::size_t v = 0; v < count; ++v) {
      row_keys[v] = keys_ + column_start_;
      cuts[v] = hn::Load(Signed(), keys_ + next_cut_);
      next_cut_ += lanes;
      column_start_ = next_cut_ == column_start_ + stride_ ? next_cut_ : column_start_;
    }
    const auto is_right = [&](std::size_t v, std::size_t row) HWY_ATTR {
      return hn::RebindMask(d, hn::Gt(hn::Set(Signed(), row_keys[v][row]), cuts[v]));
    };
    hn::Vec<D> weights[count], lefts[count], rights[count], sums[count];
    WEALD_UNROLL for (std::size_t v = 0; v < count; ++v) weights[v] = lefts[v] = rights[v] =
        hn::Zero(d);
    std::size_t row = 0;
    for (const ClassRun& run : problem_.runs) {
      WEALD_UNROLL for (std::size_t v = 0; v < count; ++v) sums[v] = hn::Zero(d);
      do {
        WEALD_UNROLL for (std::size_t v = 0; v < count; ++v) {
          sums[v] = add_if(d, is_right(v, row), sums[v], counts[row]);
        }
      } while (++row < run.end);
      const auto total = hn::Set(d, static_cast<std::uint16_t>(run.weight));
      WEALD_UNROLL for (std::size_t v = 0; v < count; ++v) {
        const auto left = hn::Sub(total, sums[v]);
        weights[v] = hn::Add(weights[v], sums[v]);
        lefts[v] = hn::Add(lefts[v], hn::Mul(left, left));
        rights[v] = hn::Add(rights[v], hn::Mul(sums[v], sums[v]));
      }
    }
    WEALD_UNROLL for (std::size_t v = 0; v < count; ++v) {
      if (problem_.min_rows > 1) {
        auto right = hn::Zero(d);
        for (row = 0; row < problem_.size; ++row) right = add_if(d, is_right(v, row), right, 1);
        const auto fewer = hn::Min(right, hn::Sub(hn::Set(d, problem_.size), right));
        weights[v] = hn::IfThenZeroElse(hn::Lt(fewer, hn::Set(d, problem_.min_rows)), weights[v]);
      }
      hn::Store(weights[v], d, right_weights_ + first + v * lanes);
      hn::Store(lefts[v], d, left_squares_ + first + v * lanes);
      hn::Store(rights[v], d, right_squares_ + first + v * lanes);
    }
  }

  HWY_INLINE Cut winner(Real top) const {
    const Reals d;
    const auto bar = hn::Set(d, top - static_cast<Real>(problem_.tolerance));
    const auto ties_in = [&](std::size_t start) HWY_ATTR {
      std::uint64_t ties = 0;
      for (std::size_t i = 0; i < problem_.size; i += hn::Lanes(d)) {
        ties |= bits_of(d, hn::Ge(hn::Load(d, scores_ + start + i), bar)) << i;
      }
      return ties & ~std::uint64_t{0} >> (64 - problem_.size);
    };
    std::size_t column = 0;
    std::uint64_t ties = ties_in(0);
    while (ties == 0) ties = ties_in(++column * stride_);

    const std::int16_t* keys = keys_ + column * stride_;
    int row = std::countr_zero(ties);
    while ((ties &= ties - 1) != 0) {
      const int other = std::countr_zero(ties);
      row = keys[other] < keys[row] ? other : row;
    }
    return make_cut(problem_, scratch_, top,
                    problem_.weight - right_weights_[column * stride_ + row], column,
                    static_cast<Code>(keys[row] ^ 0x8000));
  }

  const CutProblem& problem_;
  const CutScratch& scratch_;
  std::size_t stride_, cuts_, room_;
  std::int16_t* keys_;
  std::uint16_t *right_weights_, *left_squares_, *right_squares_;
  Real* scores_;
  std::size_t next_cut_ = 0, column_start_ = 0;
};

template <class Real>
HWY_NOINLINE Cut search_light(const CutProblem& problem, CutScratch& scratch, Columns columns) {
  return LightCuts<Real>(problem, scratch, columns.size()).search(columns);
}

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
