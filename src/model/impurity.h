// The impurity measures, as scikit-learn defines them.
#pragma once

#include <cmath>

#include "weald/options.h"

namespace weald {

/// One class's part of the Gini index or of the entropy in bits, given its share of the weight.
inline double class_impurity(Criterion criterion, double share) {
  if (criterion == Criterion::gini) return share * (1 - share);
  return share > 0 && share < 1 ? -share * std::log2(share) : 0;
}

/// The loss in predicting `predicted` for a unit of weight at `actual`.
inline double regression_loss(Criterion criterion, double actual, double predicted) {
  const double error = actual - predicted;
  if (criterion == Criterion::squared_error) return error * error;
  if (criterion == Criterion::absolute_error) return std::abs(error);
  return (actual > 0 ? actual * std::log(actual / predicted) : 0) - error;
}

}  // namespace weald
