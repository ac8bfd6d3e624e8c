#include "explain/quadrature.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace weald {
namespace {

// Each step doubles the correct digits, and the first guess has at least one.
constexpr int newton_steps = 6;

struct Legendre {
  double value;
  double slope;
};

Legendre legendre(std::size_t degree, double x) {
  double value = x, lower = 1;
  for (std::size_t step = 2; step <= degree; ++step) {
    const auto n = static_cast<double>(step);
    lower = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * lower) / n);
  }
  return {value, static_cast<double>(degree) * (lower - x * value) / ((1 - x) * (1 + x))};
}

}  // namespace

std::vector<QuadraturePoint> gauss_legendre(std::size_t points) {
  std::vector<QuadraturePoint> rule;
  rule.reserve(points);
  for (std::size_t point = 0; point < points; ++point) {
    const double turn = (static_cast<double>(point) + 0.75) / (static_cast<double>(points) + 0.5);
    // The last bits of a cosine differ between processors, so they are rounded away.
    double root = std::round(std::cos(std::numbers::pi * turn) * 0x1p36) * 0x1p-36;
    for (int step = 0; step < newton_steps; ++step) {
      const Legendre at = legendre(points, root);
      root -= at.value / at.slope;
    }
    const double slope = legendre(points, root).slope;
    rule.push_back({(1 - root) / 2, 1 / ((1 - root) * (1 + root) * slope * slope)});
  }
  return rule;
}

}  // namespace weald
