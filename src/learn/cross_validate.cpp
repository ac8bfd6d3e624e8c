#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "base/team.h"
#include "base/text.h"
#include "learn/evaluate.h"
#include "weald/error.h"
#include "weald/train.h"

namespace weald {
namespace {

constexpr int usual_folds = 10;
constexpr int held_out_folds = 5;
// Keeps the folds' random stream apart from the trees', which start from the same seed.
constexpr std::uint64_t fold_stream = std::uint64_t{1} << 62;

using Rows = std::vector<std::size_t>;

std::size_t count_folds(const FoldOptions& options, std::size_t units, std::string_view unit) {
  if (units < 2) {
    throw DataError(fmt::format("cross-validation needs 2 {}s or more, not {}", unit, units));
  }
  if (!options.folds) return std::min<std::size_t>(usual_folds, units);
  if (*options.folds < 2 || std::cmp_greater(*options.folds, units)) {
    throw OptionError("folds", fmt::format("must be from 2 to {}, the number of {}s, not {}", units,
                                           unit, *options.folds));
  }
  return *options.folds;
}

/// Deals the rows like cards, in the order of their targets.
Folds deal_rows(Rows rows, const Column& target, const FoldOptions& options, Random& random) {
  Folds folds(count_folds(options, rows.size(), "row"));
  const std::vector<double> cells = target.to_vector();
  random.shuffle(std::span(rows));
  std::stable_sort(rows.begin(), rows.end(),
                   [&](std::size_t a, std::size_t b) { return cells[a] < cells[b]; });
  for (std::size_t dealt = 0; dealt < rows.size(); ++dealt) {
    // In a fixed order, the last fold would get the highest value of every round.
    if (dealt % folds.size() == 0 && !target.field().is_categorical()) {
      random.shuffle(std::span(folds));
    }
    folds[dealt % folds.size()].push_back(rows[dealt]);
  }
  return folds;
}

/// Large groups first, but only roughly, so that each repeat deals them differently.
std::vector<Rows> order_groups(const Rows& rows, const Column& column, Random& random) {
  const std::vector<double> cells = column.as_categorical().to_vector();
  std::map<double, Rows> rows_of;
  for (const std::size_t row : rows)
    rows_of[std::isnan(cells[row]) ? -1 : cells[row]].push_back(row);
  std::multimap<double, Rows, std::greater<>> by_size;
  for (auto& [cell, group] : rows_of) {
    const double rough_size = static_cast<double>(group.size()) * (1 + random.uniform());
    by_size.emplace(rough_size, std::move(group));
  }
  std::vector<Rows> groups;
  groups.reserve(by_size.size());
  for (auto& [size, group] : by_size) groups.push_back(std::move(group));
  return groups;
}

/// Gives each group to the fold that so far has the least of the group's classes.
Folds deal_groups(const Rows& rows, const Column& target, const FoldOptions& options,
                  Random& random) {
  const std::vector<Rows> groups = order_groups(rows, *options.groups, random);
  Folds folds(count_folds(options, groups.size(), "group"));
  const std::size_t classes = std::max<std::size_t>(1, target.field().categories.size());
  std::vector<std::size_t> class_of(target.size());
  std::vector<double> class_rows(classes);
  for (const std::size_t row : rows) {
    if (classes > 1) class_of[row] = static_cast<std::size_t>(target[row]);
    ++class_rows[class_of[row]];
  }
  std::vector shares(folds.size(), std::vector<double>(classes));
  for (const Rows& group : groups) {
    std::vector<std::pair<double, std::size_t>> crowding(folds.size());
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
      for (const std::size_t row : group) crowding[fold].first += shares[fold][class_of[row]];
      crowding[fold].second = folds[fold].size();
    }
    const auto fold = std::min_element(crowding.begin(), crowding.end()) - crowding.begin();
    for (const std::size_t row : group) {
      folds[fold].push_back(row);
      shares[fold][class_of[row]] += 1 / class_rows[class_of[row]];
    }
  }
  return folds;
}

Folds deal(const Dataset& data, const FoldOptions& options, int repeat) {
  if (options.groups && options.groups->size() != data.rows()) {
    throw DataError(fmt::format("there are {}, but groups for {}", counted(data.rows(), "row"),
                                options.groups->size()));
  }
  Random random(derive_seed(options.seed, fold_stream + repeat));
  Folds folds = options.groups ? deal_groups(scorable_rows(data), data.targets[0], options, random)
                               : deal_rows(scorable_rows(data), data.targets[0], options, random);
  for (Rows& fold : folds) std::sort(fold.begin(), fold.end());
  return folds;
}

/// Drops the categories that only the test fold has, of which the model must know nothing.
Column without_absent_categories(const Column& column) {
  if (!column.field().is_categorical()) return column;
  std::vector<bool> occurs(column.field().categories.size());
  for (const double cell : column.to_vector()) {
    if (!std::isnan(cell)) occurs[static_cast<std::size_t>(cell)] = true;
  }
  Field field = column.field();
  field.categories.clear();
  for (std::size_t category = 0; category < occurs.size(); ++category) {
    if (occurs[category]) field.categories.push_back(column.field().categories[category]);
  }
  return match_features({{std::move(field)}, {}, false}, Table({column}))[0];
}

Dataset training_part(const Dataset& data, const Rows& usable, const Rows& fold) {
  Rows rest;
  std::set_difference(usable.begin(), usable.end(), fold.begin(), fold.end(),
                      std::back_inserter(rest));
  Dataset part = data.take(rest);
  std::vector<Column> features;
  for (const Column& column : part.features.columns()) {
    features.push_back(without_absent_categories(column));
  }
  part.features = Table(std::move(features), part.features.named());
  return part;
}

}  // namespace

Folds honest_folds(const Dataset& data, Basis basis, std::uint64_t seed) {
  if (basis != Basis::held_out) return deal(data, {.seed = seed}, 0);
  return {deal(data, {.folds = held_out_folds, .seed = seed}, 0).front()};
}

void train_without_each(
    const Folds& folds, const Dataset& data, const Options& recipe, const Control& control,
    const std::function<void(std::size_t, const Model&, const Control&)>& visit) {
  Options options = recipe;
  options.keep_targets = false;
  const Rows usable = scorable_rows(data);
  if (folds.size() == 1) {
    Control scoring = control;
    if (control.on_progress) {
      scoring.on_progress = [&](const Progress& at) {
        control.on_progress({"scoring", at.fraction});
      };
    }
    visit(0, train(training_part(data, usable, folds[0]), options, scoring), scoring);
    return;
  }
  // An ensemble keeps every thread busy by itself; single trees run side by side.
  const bool side_by_side = !is_ensemble(recipe.algorithm);
  Team team({side_by_side ? control.threads : 1, control.on_progress});
  const Control inner{side_by_side ? 1 : control.threads,
                      [&](const Progress&) { team.checkpoint(); }};
  team.begin_stage("cross-validating", static_cast<double>(folds.size()));
  team.for_each(folds.size(), [&](std::size_t fold, std::size_t) {
    visit(fold, train(training_part(data, usable, folds[fold]), options, inner), inner);
    team.advance(1);
  });
}

Score score_folds(const Folds& folds, const Dataset& data, const Options& recipe,
                  const Control& control, std::size_t output) {
  std::vector<Outcomes> outcomes(folds.size());
  std::vector<Metrics> metrics(folds.size());
  train_without_each(folds, data, recipe, control,
                     [&](std::size_t fold, const Model& model, const Control& inner) {
                       const Dataset test = data.take(folds[fold]);
                       outcomes[fold] = outcomes_of(model.schema, test,
                                                    predict(model, test.features, inner), output);
                       metrics[fold] = measure(outcomes[fold]);
                     });
  if (folds.size() == 1) return score_of(Basis::held_out, std::move(outcomes[0]));
  for (std::size_t fold = 1; fold < folds.size(); ++fold) outcomes[0].append(outcomes[fold]);
  Score score = score_of(Basis::cross_validated, std::move(outcomes[0]));
  score.folds = std::move(metrics);
  return score;
}

std::vector<int> assign_folds(const Dataset& data, const FoldOptions& options, int repeat) {
  std::vector<int> fold_of(data.rows(), -1);
  const Folds folds = deal(data, options, repeat);
  for (std::size_t fold = 0; fold < folds.size(); ++fold) {
    for (const std::size_t row : folds[fold]) fold_of[row] = static_cast<int>(fold);
  }
  return fold_of;
}

Score cross_validate(const Dataset& data, const Options& recipe, const FoldOptions& options,
                     const Control& control, std::size_t output) {
  if (options.repeats < 1) throw OptionError("repeats", "must be 1 or more");
  Folds folds;
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    for (Rows& fold : deal(data, options, repeat)) folds.push_back(std::move(fold));
  }
  Score score = score_folds(folds, data, recipe, control, output);
  // Each row was scored once in every repeat, but is still one row.
  score.repeats = options.repeats;
  for (double& weight : score.outcomes.weights) weight /= options.repeats;
  for (Metrics* metrics : {&score.metrics, &score.baseline}) {
    metrics->rows /= options.repeats;
    for (ClassMetrics& one : metrics->classes) one.support /= options.repeats;
    for (std::vector<double>& line : metrics->confusion) {
      for (double& weight : line) weight /= options.repeats;
    }
  }
  return score;
}

}  // namespace weald
