#pragma once

#include <cmath>
#include <cstddef>
#include <span>

#include "weald/metrics.h"

namespace weald {

struct Moments {
  double weight = 0;
  double mean = 0;
  double squares = 0;  ///< Of the distances from the mean.
};

/// Of one value or more. No weights means equal weights.
inline Moments moments_of(std::span<const double> values, std::span<const double> weights = {}) {
  const auto weight_of = [&](std::size_t i) { return weights.empty() ? 1 : weights[i]; };
  Moments moments;
  // Measured from the first value, equal values have exactly that mean and no spread.
  for (std::size_t i = 0; i < values.size(); ++i) {
    moments.weight += weight_of(i);
    moments.mean += weight_of(i) * (values[i] - values[0]);
  }
  moments.mean = values[0] + moments.mean / moments.weight;
  for (std::size_t i = 0; i < values.size(); ++i) {
    moments.squares += weight_of(i) * (values[i] - moments.mean) * (values[i] - moments.mean);
  }
  return moments;
}

/// Divides by the count, as NumPy and scikit-learn do. Undefined for fewer than two values.
inline double standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return undefined;
  const Moments moments = moments_of(values);
  return std::sqrt(moments.squares / moments.weight);
}

}  // namespace weald
