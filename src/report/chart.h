// A small SVG chart with two axes. Labels are plain text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weald::report {

inline constexpr std::string_view accent_colour = "#0072b2";

struct Axis {
  enum class Unit : std::uint8_t { number, count, percent, date };

  std::string title;
  double low = 0;
  double high = 1;
  Unit unit = Unit::number;
  /// If there are any, name i stands at the value i, in place of the ticks.
  std::vector<std::string> names{};

  /// Covers the finite values, with a margin.
  static Axis around(std::string title, std::span<const double> values, Unit unit = Unit::number);
  /// From 0 at `low` to 1 at `high`.
  double place_of(double value) const;
};

struct ChartPoint {
  double x = 0;
  double y = 0;
};

class Chart {
 public:
  Chart(Axis x, Axis y);

  void line(std::span<const ChartPoint> points, std::string_view colour);
  /// A dashed line to compare with.
  void guide(ChartPoint from, ChartPoint to);
  void dot(ChartPoint point, std::string_view colour, double radius, std::string_view tooltip);
  /// Many faint dots.
  void cloud(std::span<const ChartPoint> points);
  void column(double from, double to, double height);
  /// Short marks along the bottom, which show where the rows lie.
  void rug(std::span<const double> values);

  /// `description` is for those who cannot see the chart.
  std::string svg(std::string_view description) const;

 private:
  double across(double x) const;
  double down(double y) const;

  Axis x_, y_;
  double left_ = 0;
  std::string frame_, marks_;
};

/// The count of values in each of `bins` equal parts of the axis. Values beyond it count at its
/// ends.
std::vector<double> histogram(std::span<const double> values, const Axis& axis, std::size_t bins);

}  // namespace weald::report
