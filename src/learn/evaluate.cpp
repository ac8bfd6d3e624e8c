#include "learn/evaluate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "metrics/moments.h"
#include "model/sampler.h"
#include "weald/error.h"

namespace weald {
namespace {

// Above this, one held-out fifth pins a score down about as well, at a tenth of the work.
constexpr std::size_t most_rows_to_cross_validate = 10'000;

Field with_new_classes(Field target, const Column& given) {
  if (!target.is_categorical() || given.field().categories == target.categories) return target;
  const std::unordered_set known(target.categories.begin(), target.categories.end());
  const Column labels = given.as_categorical();
  for (const std::string& label : labels.field().categories) {
    if (!known.contains(label)) target.categories.push_back(label);
  }
  return target;
}

std::optional<Score> score_on(Basis basis, const Model& model, const Dataset& data,
                              const Control& control, std::size_t output) {
  if (basis == Basis::training) return std::nullopt;
  if (basis == Basis::out_of_bag) {
    Outcomes outcomes =
        outcomes_of(model.schema, data, Predictor(model).out_of_bag(data, control), output);
    if (outcomes.rows() > 0) return score_of(basis, std::move(outcomes));
    basis = Basis::cross_validated;  // A few trees on a few rows may have drawn them all.
  }
  return score_folds(honest_folds(data, basis, model.options.seed), data, model.options, control,
                     output);
}

Basis refitting_basis(const Dataset& data) {
  const std::size_t rows = scorable_rows(data).size();
  if (rows < 2) return Basis::training;
  return rows > most_rows_to_cross_validate ? Basis::held_out : Basis::cross_validated;
}

}  // namespace

Dataset match_labelled(const Schema& schema, const Dataset& data) {
  if (data.targets.width() != schema.targets.size()) {
    throw DataError(fmt::format("the rows have {}, but the model predicts {}",
                                counted(data.targets.width(), "target"), schema.targets.size()));
  }
  if (data.features.rows() != data.rows() ||
      (!data.weights.empty() && data.weights.size() != data.rows())) {
    throw DataError("the features, targets and weights must have the same number of rows");
  }
  Schema targets{.features = {}, .targets = {}, .named = false};
  for (std::size_t output = 0; output < schema.targets.size(); ++output) {
    targets.features.push_back(with_new_classes(schema.targets[output], data.targets[output]));
  }
  return {match_features(schema, data.features), match_features(targets, data.targets),
          data.weights};
}

std::vector<std::size_t> scorable_rows(const Dataset& data) {
  std::vector<bool> left_out(data.rows());
  for (std::size_t row = 0; row < data.weights.size(); ++row) {
    if (!std::isfinite(data.weights[row]) || data.weights[row] < 0) {
      throw DataError(fmt::format("row {} has the weight {}; weights must be 0 or more", row + 1,
                                  data.weights[row]));
    }
    left_out[row] = data.weights[row] == 0;
  }
  for (const Column& target : data.targets.columns()) {
    const std::vector<double> cells = target.to_vector();
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (std::isnan(cells[row])) left_out[row] = true;
    }
  }
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    if (!left_out[row]) rows.push_back(row);
  }
  return rows;
}

Outcomes outcomes_of(const Schema& schema, const Dataset& data, const Predictions& predictions,
                     std::size_t output) {
  const auto [first, slots] = slots_of(schema, output);
  Outcomes outcomes{data.targets[output].field()};
  outcomes.target.name = schema.targets[output].name;
  const std::vector<double> actual = data.targets[output].to_vector();
  for (const std::size_t row : scorable_rows(data)) {
    const auto predicted = predictions[row].subspan(first, slots);
    if (std::isnan(predicted.front())) continue;
    outcomes.actual.push_back(actual[row]);
    outcomes.weights.push_back(data.weights.empty() ? 1 : data.weights[row]);
    outcomes.predicted.insert(outcomes.predicted.end(), predicted.begin(), predicted.end());
    outcomes.predicted.resize(outcomes.rows() * outcomes.slots());  // New classes get 0.
  }
  return outcomes;
}

Score score_of(Basis basis, Outcomes outcomes) {
  Score score{basis, std::move(outcomes)};
  score.metrics = measure(score.outcomes);
  score.baseline = measure_baseline(score.outcomes);
  return score;
}

Basis honest_basis(const Model& model, const Dataset& data) {
  const std::uint64_t fingerprint = fingerprint_of(data);
  // The high half leaves out the weights: the rows are the training rows even without them.
  if (model.fingerprint == 0 || fingerprint >> 32 != model.fingerprint >> 32) return Basis::given;
  const Basis by_refitting = refitting_basis(data);
  const bool has_bags = fingerprint == model.fingerprint && uses_bootstrap(model.options);
  return has_bags && by_refitting != Basis::training ? Basis::out_of_bag : by_refitting;
}

std::string_view name_of(Basis basis) {
  switch (basis) {
    case Basis::given: return "given";
    case Basis::training: return "training";
    case Basis::out_of_bag: return "out-of-bag";
    case Basis::cross_validated: return "cross-validated";
    case Basis::held_out: break;
  }
  return "held-out";
}

double Score::spread(const ScoreFigure& figure) const {
  std::vector<double> values;
  for (const Metrics& fold : folds) {
    if (!std::isnan(fold.*figure.value)) values.push_back(fold.*figure.value);
  }
  return standard_deviation(values);
}

std::string Score::basis_text() const {
  if (basis != Basis::cross_validated) return std::string(name_of(basis));
  return fmt::format("{}{}-fold cross-validated", repeats > 1 ? fmt::format("{} × ", repeats) : "",
                     folds.size() / repeats);
}

std::string Score::baseline_text() const {
  if (baseline.task == Task::regression) return "always the mean";
  const auto commonest = std::max_element(
      baseline.classes.begin(), baseline.classes.end(),
      [](const ClassMetrics& a, const ClassMetrics& b) { return a.support < b.support; });
  return "always " + in_quotes(outcomes.target.categories[commonest - baseline.classes.begin()]);
}

std::string Score::headline() const {
  const ScoreFigure& figure = figures_of(metrics.task).front();
  return fmt::format("{} {} {} (baseline {}: {})", basis_text(), figure.label,
                     figure.format(metrics.*figure.value), figure.format(baseline.*figure.value),
                     baseline_text());
}

std::optional<Score> honest_score(const Model& model, const Dataset& data, const Control& control,
                                  std::size_t output) {
  const Dataset matched = match_labelled(model.schema, data);
  const Basis basis = honest_basis(model, matched);
  return score_on(basis == Basis::given ? refitting_basis(matched) : basis, model, matched, control,
                  output);
}

Evaluation evaluate(const Model& model, const Dataset& data, const Control& control,
                    std::size_t output) {
  const Dataset matched = match_labelled(model.schema, data);
  const Basis basis = honest_basis(model, matched);
  const Predictions predictions = predict(model, matched.features, control);
  Evaluation evaluation{score_of(basis == Basis::given ? basis : Basis::training,
                                 outcomes_of(model.schema, matched, predictions, output))};
  if (basis != Basis::given) evaluation.honest = score_on(basis, model, matched, control, output);
  return evaluation;
}

}  // namespace weald
