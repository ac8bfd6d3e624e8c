// The best subset of a few categories, for regression or for two classes.
//
// It is a cut along the categories' mean targets. As in a small node, each lane stands for the cut
// just above one category, so nothing is sorted.

#if defined(WEALD_KERNELS_SUBSET_CUTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEALD_KERNELS_SUBSET_CUTS_INL_H
#undef WEALD_KERNELS_SUBSET_CUTS_INL_H
#else
#define WEALD_KERNELS_SUBSET_CUTS_INL_H
#endif

#include "kernels/scorers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {

/// Each category's two sums, side by side: its weight and moment, or the weights of both classes.
template <Measure measure>
HWY_INLINE void sum_categories(const CutProblem& problem, const CutScratch& scratch,
                               const Code* codes, std::int32_t* HWY_RESTRICT sums) {
  const std::int32_t* weights = scratch.fixed.weights.data();
  const std::size_t size = problem.size;
  if constexpr (measure == Measure::variance) {
    using Pair [[gnu::may_alias]] = std::uint64_t;
    const std::int32_t* moments = scratch.fixed.moments.data();
    for (std::size_t row = 0; row < size; ++row) {
      reinterpret_cast<Pair*>(sums)[codes[row]] +=
          (static_cast<Pair>(moments[row]) << 32) + weights[row];
    }
  } else {
    const std::size_t first_class = problem.runs.front().end;
    for (std::size_t row = 0; row < size; ++row) {
      sums[2 * codes[row] + (row < first_class ? 0 : 1)] += weights[row];
    }
  }
}

template <Measure measure>
SubsetCut search_subsets(const CutProblem& problem, CutScratch& scratch, const Code* codes,
                         std::size_t span) {
  const Tag<float> d;
  const Tag<std::int32_t> di;
  constexpr std::size_t lanes = hn::MaxLanes(Tag<float>());
  constexpr float no_score = Scorer<float, measure>::no_score;
  HWY_ALIGN std::int32_t own_firsts[few_categories], own_seconds[few_categories];
  HWY_ALIGN float means[few_categories], scores[few_categories], left_weights[few_categories];
  std::int32_t* sums = scratch.category_sums.data();
  sum_categories<measure>(problem, scratch, codes, sums);

  // The mean of an absent category is NaN, which no comparison holds for.
  SubsetCut best;
  for (std::size_t i = 0; i < span; i += lanes) {
    hn::Vec<Tag<std::int32_t>> firsts, seconds;
    hn::LoadInterleaved2(di, sums + 2 * i, firsts, seconds);
    hn::Store(hn::Zero(di), di, sums + 2 * i);
    hn::Store(hn::Zero(di), di, sums + 2 * i + lanes);
    hn::Store(firsts, di, own_firsts + i);
    hn::Store(seconds, di, own_seconds + i);
    const auto weights = measure == Measure::variance ? firsts : hn::Add(firsts, seconds);
    hn::Store(hn::Div(hn::ConvertTo(d, seconds), hn::ConvertTo(d, weights)), d, means + i);
    best.present |= bits_of(di, hn::Gt(weights, hn::Zero(di))) << i;
  }
  best.count = std::popcount(best.present);
  if (best.count == 1) return best;

  const std::int32_t* totals = scratch.fixed.totals.data();
  auto maxima = hn::Set(d, no_score);
  for (std::size_t i = 0; i < span; i += lanes) {
    const auto cuts = hn::Load(d, means + i);
    auto firsts = hn::Zero(di);
    auto seconds = hn::Zero(di);
    for (std::uint64_t rest = best.present; rest != 0; rest &= rest - 1) {
      const int category = std::countr_zero(rest);
      const auto left = hn::RebindMask(di, hn::Ge(cuts, hn::Set(d, means[category])));
      firsts = add_if(di, left, firsts, own_firsts[category]);
      seconds = add_if(di, left, seconds, own_seconds[category]);
    }
    Scorer<float, measure> scorer;
    if constexpr (measure == Measure::variance) {
      scorer.set_moments(firsts, seconds, totals);
    } else {
      scorer.add_class(firsts, totals[0]);
      scorer.add_class(seconds, totals[1]);
    }
    const auto cut_scores = scorer.scores(least_weight<float>(problem, scratch));
    hn::Store(cut_scores, d, scores + i);
    hn::Store(scorer.left_weight(), d, left_weights + i);
    maxima = hn::Max(maxima, cut_scores);
  }
  const float top = highest_lane(d, maxima);
  if (top == no_score) return best;

  const auto those_where = [&](const float* values, auto holds) HWY_ATTR {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < span; i += lanes)
      bits |= bits_of(d, holds(hn::Load(d, values + i))) << i;
    return bits;
  };
  const int winner = std::countr_zero(
      those_where(scores, [&](auto values) HWY_ATTR { return hn::Eq(values, hn::Set(d, top)); }));
  best.left = those_where(
      means, [&](auto values) HWY_ATTR { return hn::Le(values, hn::Set(d, means[winner])); });
  const Cut cut = make_cut(problem, scratch, top, left_weights[winner], 0, 0);
  best.gain = cut.gain;
  best.left_weight = cut.left_weight;
  return best;
}

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
