#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "random_model.h"
#include "weald/error.h"
#include "weald/evaluate.h"
#include "weald/report.h"
#include "weald/train.h"

namespace weald::fixtures {
namespace {

/// For each target, the most rows that any fold has of it, less the fewest.
int widest_gap(const Dataset& data, const std::vector<int>& fold_of, int folds) {
  std::map<double, std::vector<int>> counts;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    counts.try_emplace(data.targets[0][row], folds).first->second.at(fold_of[row])++;
  }
  int widest = 0;
  for (const auto& [target, by_fold] : counts) {
    const auto [fewest, most] = std::minmax_element(by_fold.begin(), by_fold.end());
    widest = std::max(widest, *most - *fewest);
  }
  return widest;
}

TEST(Folds, AreStratifiedAndFollowTheSeed) {
  for (const std::size_t classes : {0, 5}) {
    Random random(classes);
    const Dataset data = random_rows(random_schema(classes), 233, random);
    const std::vector<int> fold_of = assign_folds(data, {});
    EXPECT_LE(widest_gap(data, fold_of, 10), classes > 0 ? 1 : 2);
    EXPECT_EQ(assign_folds(data, {}), fold_of);
    EXPECT_NE(assign_folds(data, {.seed = 1}), fold_of);
    EXPECT_NE(assign_folds(data, {}, 1), fold_of);
  }
}

TEST(Folds, KeepGroupsWholeAndClassesEven) {
  Random random(0);
  const Dataset data = random_rows(random_schema(2), 400, random);
  std::vector<double> groups(data.rows());
  for (double& group : groups) group = static_cast<double>(random.below(100));
  const std::vector<int> fold_of =
      assign_folds(data, {.folds = 4, .groups = Column::numbers("g", groups)});
  std::map<double, std::set<int>> folds_of;
  for (std::size_t row = 0; row < data.rows(); ++row) folds_of[groups[row]].insert(fold_of[row]);
  for (const auto& [group, folds] : folds_of) EXPECT_EQ(folds.size(), 1U) << group;
  EXPECT_LE(widest_gap(data, fold_of, 4), 3);
}

TEST(Folds, AreAsManyAsASmallTableAllows) {
  Random random(0);
  Dataset data = random_rows(random_schema(2), 4, random);
  data.weights = {1, 0, 2, 1};
  const std::vector<int> fold_of = assign_folds(data, {});
  EXPECT_EQ(std::set(fold_of.begin(), fold_of.end()), std::set({-1, 0, 1, 2}));
  EXPECT_EQ(fold_of[1], -1);
  EXPECT_THROW(assign_folds(data, {.folds = 4}), OptionError);
  EXPECT_THROW(assign_folds(data.take({{0}}), {}), DataError);
}

TEST(OutOfBagCurve, GivesTheScoreOfEachSmallerForest) {
  for (const std::size_t classes : {0, 3}) {
    Random random(classes);
    const Dataset data = random_rows(random_schema(classes), 1500, random);
    const std::vector<CurvePoint> curve = out_of_bag_curve(train(data, {.trees = 6}), data);
    ASSERT_EQ(curve.size(), 6U);
    for (const int trees : {1, 6}) {
      const Metrics metrics = evaluate(train(data, {.trees = trees}), data).leading().metrics;
      EXPECT_NEAR(curve[trees - 1].error, classes > 0 ? 1 - metrics.accuracy : metrics.rmse,
                  classes > 0 ? 2e-3 : 1e-6);  // Rounding may break a tied vote.
    }
  }
}

TEST(Report, HasNoUndefinedNumbersForTinyTablesOfAnyAlgorithm) {
  for (int algorithm = 0; algorithm <= static_cast<int>(Algorithm::id3); ++algorithm) {
    for (const std::size_t rows : {1, 2, 3, 30}) {
      for (const std::size_t classes : {0, 1, 3}) {
        Options options{.algorithm = static_cast<Algorithm>(algorithm)};
        if (classes == 0 && options.algorithm > Algorithm::cart) continue;
        if (is_ensemble(options.algorithm)) options.trees = 2;
        Random random(rows);
        const Dataset data = random_rows(random_schema(classes), rows, random);
        const std::string page = report_html(train(data, options), data, {}, {.threads = 1});
        for (const char* text : {"\"nan", " nan", "-nan", ">nan", "Mnan", "inf%"}) {
          EXPECT_EQ(page.find(text), std::string::npos) << text << algorithm << rows << classes;
        }
      }
    }
  }
}

}  // namespace
}  // namespace weald::fixtures
