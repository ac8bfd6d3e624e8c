// Chooses the rows and the trees that permutation importance is measured with.
#include <algorithm>

#include "explain/permutation.h"
#include "explain/sample.h"
#include "learn/evaluate.h"
#include "weald/error.h"

namespace weald {
namespace {

using Rows = std::vector<std::size_t>;

Rows limited(Rows rows, const ShuffleOptions& options) {
  return options.max_rows ? sample_of(std::move(rows), *options.max_rows, options.seed) : rows;
}

Shuffled shuffle_in_folds(const Model& model, const Dataset& data, Basis basis,
                          const ShuffleOptions& options, const Control& control) {
  const Folds folds = honest_folds(data, basis, model.options.seed);
  // Cells are shuffled across the folds, as a fold of a small table has too few rows to mix.
  const Rows rows = limited(basis == Basis::held_out ? folds[0] : scorable_rows(data), options);
  const Shuffler shuffler(model.schema, data, rows, options);
  std::vector<std::vector<double>> parts(folds.size());
  train_without_each(folds, data, model.options, control,
                     [&](std::size_t fold, const Model& refitted, const Control& inner) {
                       Rows scored;
                       std::set_intersection(rows.begin(), rows.end(), folds[fold].begin(),
                                             folds[fold].end(), std::back_inserter(scored));
                       parts[fold] = shuffler.falls(Jury(refitted, nullptr, inner), scored, inner);
                     });
  return shuffler.total(parts);
}

}  // namespace

Importances permutation_importances(const Model& model, const Dataset& data,
                                    const ShuffleOptions& options, const Control& control) {
  if (options.max_rows && *options.max_rows < 2) throw OptionError("max_rows", "must be 2 or more");
  const Dataset matched = match_labelled(model.schema, data);
  Basis basis = honest_basis(model, matched);
  if (basis != Basis::cross_validated && basis != Basis::held_out) {
    const Jury jury(model, basis == Basis::out_of_bag ? &matched : nullptr, control);
    const Rows rows = limited(jury.heard(scorable_rows(matched)), options);
    if (!rows.empty() || basis != Basis::out_of_bag) {
      const Shuffler shuffler(model.schema, matched, rows, options);
      const std::vector<double> falls = shuffler.falls(jury, rows, control);
      return {basis, shuffler.total({&falls, 1})};
    }
    basis = Basis::cross_validated;  // A few trees on a few rows may have drawn them all.
  }
  return {basis, shuffle_in_folds(model, matched, basis, options, control)};
}

}  // namespace weald
