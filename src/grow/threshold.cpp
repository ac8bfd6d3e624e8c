#include "grow/threshold.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace weald {
namespace {

// The powers of ten that a double holds exactly, so that scaling by them rounds only once.
constexpr auto powers_of_ten = [] {
  std::array<double, 23> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

}  // namespace

double short_midway(double below, double above) {
  const double middle = midway(below, above);
  if (middle == 0 || middle == below || !std::isfinite(middle)) return middle;
  // As far as storing the two values in floats could have moved it, and a sliver of their gap.
  const double slack = std::min(0x1p-23 * std::max(-below, above), 1e-3 * (above - below));
  const auto magnitude = static_cast<int>(std::floor(std::log10(std::abs(middle))));
  for (const int digits : {4, 6, 7, 10, 15}) {
    const int decimals = digits - 1 - magnitude;
    if (std::abs(decimals) >= std::ssize(powers_of_ten)) continue;
    const double power = powers_of_ten[std::abs(decimals)];
    const double rounded =
        decimals >= 0 ? std::rint(middle * power) / power : std::rint(middle / power) * power;
    if (std::abs(rounded - middle) <= slack) return rounded;
  }
  return middle;
}

}  // namespace weald
