#pragma once

#include <cstddef>
#include <vector>

namespace weald {

struct QuadraturePoint {
  double place;
  double weight;
};

/// The Gauss-Legendre rule on [0, 1], which is exact for polynomials of degree below `2 * points`.
std::vector<QuadraturePoint> gauss_legendre(std::size_t points);

}  // namespace weald
