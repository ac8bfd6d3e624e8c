// Scores one given cut in each column, as extra trees need. Each lane of the scorer is a column.

#if defined(WEALD_KERNELS_GIVEN_CUTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEALD_KERNELS_GIVEN_CUTS_INL_H
#undef WEALD_KERNELS_GIVEN_CUTS_INL_H
#else
#define WEALD_KERNELS_GIVEN_CUTS_INL_H
#endif

#include "kernels/scorers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {

template <Measure measure>
Cut search_given_cuts(const CutProblem& problem, CutScratch& scratch, Columns columns,
                      const Code* cuts) {
  const Tag<float> d;
  const Tag<std::int32_t> sums;
  constexpr std::size_t lanes = hn::MaxLanes(Tag<float>());
  const Addends<std::int32_t>& addends = scratch.fixed;
  const std::int32_t* weights = problem.unit_weights ? nullptr : addends.weights.data();
  Cut best;
  float best_score = Scorer<float, measure>::no_score;
  for (std::size_t first = 0; first < columns.size(); first += lanes) {
    const std::size_t count = HWY_MIN(lanes, columns.size() - first);
    const auto left_sums = [&](const std::int32_t* terms, std::size_t begin,
                               std::size_t end) HWY_ATTR {
      auto left = hn::Zero(sums);
      for (std::size_t lane = 0; lane < count; ++lane) {
        const auto sum = sum_up_to(columns[first + lane], cuts[first + lane], terms, begin, end);
        left = hn::IfThenElse(mask_of(sums, 1U << lane), hn::Set(sums, sum), left);
      }
      return left;
    };
    Scorer<float, measure> scorer;
    if constexpr (measure == Measure::variance) {
      scorer.set_moments(left_sums(weights, 0, problem.size),
                         left_sums(addends.moments.data(), 0, problem.size), addends.totals.data());
    } else {
      std::size_t begin = 0;
      const std::int32_t* total = addends.totals.data();
      for (const ClassRun& run : problem.runs) {
        scorer.add_class(left_sums(weights, begin, run.end), *total++);
        begin = run.end;
      }
    }
    HWY_ALIGN float scores[lanes], left_weights[lanes];
    hn::Store(scorer.scores(least_weight<float>(problem, scratch)), d, scores);
    hn::Store(scorer.left_weight(), d, left_weights);
    for (std::size_t lane = 0; problem.min_rows > 1 && lane < count; ++lane) {
      const std::size_t left = count_up_to(columns[first + lane], problem.size, cuts[first + lane]);
      if (HWY_MIN(left, problem.size - left) < problem.min_rows) {
        scores[lane] = Scorer<float, measure>::no_score;
      }
    }
    const float top = highest_lane(d, hn::Load(d, scores));
    if (top <= best_score) continue;
    const int lane = std::countr_zero(bits_of(d, hn::Eq(hn::Load(d, scores), hn::Set(d, top))));
    best_score = top;
    best = make_cut(problem, scratch, top, left_weights[lane], first + lane, cuts[first + lane]);
  }
  return best;
}

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
