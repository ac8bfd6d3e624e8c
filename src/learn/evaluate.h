// What scoring, cross-validation and permutation importance share.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "weald/evaluate.h"
#include "weald/predict.h"

namespace weald {

/// `data` with the schema's features and classes. Classes that are new follow the schema's.
Dataset match_labelled(const Schema& schema, const Dataset& data);

/// The rows that have every target, and a weight above zero. Throws on a bad weight.
std::vector<std::size_t> scorable_rows(const Dataset& data);

/// One output of a model's predictions for `data`, less the rows that have none.
Outcomes outcomes_of(const Schema& schema, const Dataset& data, const Predictions& predictions,
                     std::size_t output);

Score score_of(Basis basis, Outcomes outcomes);

/// How to score the model honestly on a matched table: `given` if it is not the training table, and
/// `training` if it has too few rows to spare one.
Basis honest_basis(const Model& model, const Dataset& data);

/// For each fold, its rows.
using Folds = std::vector<std::vector<std::size_t>>;

/// The folds behind a cross-validated basis, or the one fold of a held-out basis.
Folds honest_folds(const Dataset& data, Basis basis, std::uint64_t seed);

/// Trains without each fold in turn. `visit` may run on several threads at once, and is given the
/// control for its own work.
void train_without_each(
    const Folds& folds, const Dataset& data, const Options& recipe, const Control& control,
    const std::function<void(std::size_t, const Model&, const Control&)>& visit);

Score score_folds(const Folds& folds, const Dataset& data, const Options& recipe,
                  const Control& control, std::size_t output);

}  // namespace weald
