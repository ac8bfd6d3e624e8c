#pragma once

#include <span>

#include "weald/metrics.h"

namespace weald {

/// The area under a curve from `roc_curve`; undefined if it is empty.
double area_under(std::span<const RocPoint> curve);

/// The first of the highest probabilities.
std::size_t answer_of(std::span<const double> probabilities);

}  // namespace weald
