// Tries every cut of a small node, with no sort and no branch on the data.
//
// Each lane stands for the cut just above one row's code. Every row in turn is compared with all
// lanes at once, and adds itself to those that have it on their left.

#if defined(WEALD_KERNELS_SMALL_CUTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEALD_KERNELS_SMALL_CUTS_INL_H
#undef WEALD_KERNELS_SMALL_CUTS_INL_H
#else
#define WEALD_KERNELS_SMALL_CUTS_INL_H
#endif

#include "kernels/scorers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {

template <class Real, Measure measure>
class SmallCuts {
  using Sum = std::conditional_t<std::is_same_v<Real, float>, std::int32_t, double>;
  using D = Tag<Real>;
  using Sums = Tag<Sum>;
  using SumVector = hn::Vec<Sums>;
  static constexpr std::size_t lanes = hn::MaxLanes(D());
  static constexpr Real no_score = Scorer<Real, measure>::no_score;

 public:
  HWY_INLINE SmallCuts(const CutProblem& problem, CutScratch& scratch, Addends<Sum>& addends,
                       std::size_t columns)
      : problem_(problem),
        scratch_(scratch),
        addends_(addends),
        stride_(round_up(problem.size, lanes)),
        cuts_(columns * stride_),
        keys_(addends.keys.reserve(cuts_)),
        scores_(reserve_scores<Real>(scratch, 2 * cuts_)),
        left_weights_(scores_ + cuts_) {}

  HWY_INLINE Cut search(Columns columns) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      load_keys(columns[column], keys_ + column * stride_);
    }
    // Four vectors at a time share the loop over rows, and hide the latency of each other's sums.
    auto best = hn::Set(D(), no_score);
    while (cuts_ - next_cut_ >= 4 * lanes) best = hn::Max(best, score_vectors<4>());
    while (next_cut_ < cuts_) best = hn::Max(best, score_vectors<1>());
    const Real top = highest_lane(D(), best);
    return top > no_score ? winner(top) : Cut{};
  }

 private:
  /// Lanes past the last row get -1, which has no row on its left.
  HWY_INLINE void load_keys(const Code* codes, Sum* keys) const {
    const Sums d;
    const hn::Rebind<std::int32_t, Sums> wide;
    for (std::size_t i = 0; i < stride_; i += lanes) {
      const auto integers = widen(wide, codes + i);
      const auto live = live_lanes(d, problem_.size - i);
      hn::Store(hn::IfThenElse(live, as_real(d, integers), hn::Set(d, -1)), d, keys + i);
    }
  }

  /// Scores the next `count` vectors of cuts, and returns their maximum.
  template <std::size_t count>
  HWY_INLINE hn::Vec<D> score_vectors() {
    const Sums d;
    const Sum* row_keys[count];
    SumVector cuts[count];
    const std::size_t first = next_cut_;
    WEALD_UNROLL for (std::size_t v = 0; v < count; ++v) {
      row_keys[v] = keys_ + column_start_;
      cuts[v] = hn::Add(hn::Load(d, keys_ + next_cut_), hn::Set(d, 1));
      next_cut_ += lanes;
      column_start_ = next_cut_ == column_start_ + stride_ ? next_cut_ : column_start_;
    }
    auto best = hn::Set(D(), no_score);
    score_cuts<Real, measure, count>(
        problem_, scratch_, addends_,
        [&](std::size_t v, std::size_t row)
            HWY_ATTR { return hn::Gt(cuts[v], hn::Set(d, row_keys[v][row])); },
        [&](std::size_t v, auto scores, auto left_weights) HWY_ATTR {
          hn::Store(scores, D(), scores_ + first + v * lanes);
          hn::Store(left_weights, D(), left_weights_ + first + v * lanes);
          best = hn::Max(best, scores);
        });
    return best;
  }

  /// The lowest cut that ties with `top`, in the first column that has one.
  HWY_INLINE Cut winner(Real top) const {
    const D d;
    const auto bar = hn::Set(d, top - static_cast<Real>(problem_.tolerance));
    const auto ties_in = [&](std::size_t start) HWY_ATTR {
      std::uint64_t ties = 0;
      for (std::size_t i = 0; i < stride_; i += lanes) {
        ties |= bits_of(d, hn::Ge(hn::Load(d, scores_ + start + i), bar)) << i;
      }
      return ties;
    };
    std::size_t column = 0;
    std::uint64_t ties = ties_in(0);
    while (ties == 0) ties = ties_in(++column * stride_);

    const Sum* keys = keys_ + column * stride_;
    int row = std::countr_zero(ties);
    while ((ties &= ties - 1) != 0) {
      const int other = std::countr_zero(ties);
      row = keys[other] < keys[row] ? other : row;
    }
    return make_cut(problem_, scratch_, top, left_weights_[column * stride_ + row], column,
                    static_cast<Code>(keys[row]));
  }

  const CutProblem& problem_;
  const CutScratch& scratch_;
  const Addends<Sum>& addends_;
  std::size_t stride_, cuts_;
  Sum* keys_;
  Real *scores_, *left_weights_;
  std::size_t next_cut_ = 0, column_start_ = 0;
};

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
