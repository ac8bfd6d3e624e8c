#pragma once

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

namespace weald {

inline constexpr double missing_cell = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The number that all of `text` spells, in C's plain notation.
inline std::optional<double> parse_plain_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || std::isnan(number)) return std::nullopt;
  return number;
}

}  // namespace weald
