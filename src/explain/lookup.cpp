#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "weald/error.h"
#include "weald/explain.h"

namespace weald {

SlotRange slots_of(const Schema& schema, std::size_t output) {
  if (output >= schema.targets.size()) {
    throw OptionError("output", fmt::format("must be below {}, the number of targets, not {}",
                                            schema.targets.size(), output));
  }
  SlotRange range{0, 0};
  for (const Field& target : std::span(schema.targets).first(output + 1)) {
    range = {range.first + range.count, target.is_categorical() ? target.categories.size() : 1};
  }
  return range;
}

std::size_t feature_named(const Schema& schema, std::string_view name) {
  std::vector<std::string> names;
  names.reserve(schema.features.size());
  for (const Field& feature : schema.features) names.push_back(feature.name);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return found - names.begin();
  throw DataError(fmt::format("the model has no feature {}; the nearest name is {}",
                              in_quotes(name), in_quotes(nearest_spelling(name, names))));
}

std::vector<std::size_t> ranking_of(std::span<const double> values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return values[a] > values[b]; });
  return order;
}

}  // namespace weald
