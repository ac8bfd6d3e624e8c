// Honest scores. Wherever a model meets the table it was trained on, the figures come from trees
// that did not see the row, and say so.
//
// A `Dataset` given here is matched to the model's schema by these functions. Rows with no target
// or no weight are not scored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weald/control.h"
#include "weald/explain.h"
#include "weald/metrics.h"
#include "weald/model.h"
#include "weald/options.h"
#include "weald/table.h"

namespace weald {

/// Which rows a figure was measured on.
enum class Basis : std::uint8_t {
  given,            ///< A table other than the training table.
  training,         ///< The rows that the model learned from, which flatter it.
  out_of_bag,       ///< Each training row, by the trees that did not draw it.
  cross_validated,  ///< Each training row, by the same recipe run without its fold.
  held_out,         ///< A fifth of the training rows, by the same recipe run on the rest.
};

/// `given`, `training`, `out-of-bag`, `cross-validated` or `held-out`.
std::string_view name_of(Basis basis);

struct Score {
  Basis basis = Basis::given;
  Outcomes outcomes;  ///< In cross-validation, those of all folds together.
  Metrics metrics{};
  Metrics baseline{};
  std::vector<Metrics> folds{};  ///< Of cross-validation: each fold of each repeat.
  int repeats = 1;

  /// The standard deviation of a figure over the folds that define it.
  double spread(const ScoreFigure& figure) const;
  /// Such as `out-of-bag` or `10-fold cross-validated`.
  std::string basis_text() const;
  /// Such as `always 'good'` or `always the mean`.
  std::string baseline_text() const;
  /// Such as `out-of-bag accuracy 0.761 (baseline 0.700: always 'good')`.
  std::string headline() const;
};

/// The score to show after training on `data`: out-of-bag if the trees drew bootstrap samples,
/// else cross-validated, or held-out on a large table. Nothing if there is only one row.
std::optional<Score> honest_score(const Model& model, const Dataset& data,
                                  const Control& control = {}, std::size_t output = 0);

struct Evaluation {
  Score given;                    ///< The model itself, on all the rows: `given` or `training`.
  std::optional<Score> honest{};  ///< If they are its training rows.

  const Score& leading() const { return honest ? *honest : given; }
};

Evaluation evaluate(const Model& model, const Dataset& data, const Control& control = {},
                    std::size_t output = 0);

struct FoldOptions {
  std::optional<int> folds{};  ///< 10, or as many as the rows or groups allow.
  int repeats = 1;             ///< Each repeat deals the rows into new folds.
  std::uint64_t seed = 0;
  std::optional<Column> groups{};  ///< Rows with the same cell here stay in one fold.
};

/// For each row, its fold in one repeat, or -1 if it has no weight. Folds are stratified: by class,
/// or by the order of the values. They depend on nothing but the arguments.
std::vector<int> assign_folds(const Dataset& data, const FoldOptions& options, int repeat = 0);

/// Trains without each fold and scores on it. Recipes given the same options meet the same folds.
Score cross_validate(const Dataset& data, const Options& recipe, const FoldOptions& options = {},
                     const Control& control = {}, std::size_t output = 0);

struct Importances {
  Basis basis = Basis::given;
  Shuffled shuffled;
};

/// Permutation importance, on the rows that `evaluate` would lead with.
Importances permutation_importances(const Model& model, const Dataset& data,
                                    const ShuffleOptions& options = {},
                                    const Control& control = {});

struct CurvePoint {
  std::size_t trees = 0;
  double error = 0;  ///< The share of wrong answers, or the RMSE.
};

/// The out-of-bag error of the first 1, 2, 3, ... trees. Empty unless `data` is the training table
/// and the trees drew bootstrap samples.
std::vector<CurvePoint> out_of_bag_curve(const Model& model, const Dataset& data,
                                         const Control& control = {}, std::size_t output = 0);

}  // namespace weald
