#include "render/routes.h"

#include <fmt/format.h>

#include <set>

#include "base/numbers.h"
#include "base/text.h"
#include "render/conditions.h"

namespace weald {
namespace {

Routes leaf_routes(std::span<const double> values) {
  Routes routes{.is_leaf = true};
  for (std::size_t slot = 0; slot < values.size(); ++slot) {
    if (values[slot] != 0) routes.otherwise.push_back({slot, values[slot]});
  }
  return routes;
}

std::vector<double> case_cells(const Split& split) {
  if (split.kind != SplitKind::threshold) return missing_condition(split).listed;
  if (split.threshold == infinity) return {infinity};
  return {split.threshold, infinity};
}

std::optional<double> category_number(const std::string& category, LabelKind labels) {
  if (labels == LabelKind::integer || labels == LabelKind::real)
    return parse_plain_number(category);
  const std::string folded = fold_case(category);
  if (folded == "true" || folded == "false") return folded == "true";
  return std::nullopt;
}

}  // namespace

Routes routes_of(const Outline& outline, std::size_t number) {
  if (outline.is_leaf(number)) return leaf_routes(outline.values(number));
  const Split split = outline.split(number);
  Routes routes{.feature = split.feature, .is_ordered = split.kind == SplitKind::threshold};
  for (const double cell : case_cells(split)) {
    routes.cases.push_back({cell, outline.child(number, split.route(cell))});
  }
  const std::uint32_t branch = split.route(missing_cell);
  if (branch == Split::every_branch) {
    for (const std::size_t child : outline.children(number)) {
      if (outline.share(child) > 0) routes.otherwise.push_back({child, outline.share(child)});
    }
  } else if (branch != Split::no_branch) {
    routes.otherwise = {{outline.child(number, branch), 1}};
  }
  return routes;
}

std::vector<Routes> closed_routes(const Outline& outline) {
  std::vector<Routes> nodes(outline.size());
  for (std::size_t number = 0; number < outline.size(); ++number) {
    nodes[number] = routes_of(outline, number);
    if (nodes[number].is_leaf || !nodes[number].otherwise.empty()) continue;
    nodes[number].otherwise = {{nodes.size(), 1}};
    nodes.push_back(leaf_routes(outline.values(number)));
  }
  return nodes;
}

CellKind cell_kind(const Field& field) {
  if (field.type == ColumnType::date) return CellKind::date;
  if (field.type == ColumnType::numeric) return CellKind::number;
  std::set<double> numbers;
  for (const std::string& category : field.categories) {
    const auto number = category_number(category, field.labels);
    if (!number || !numbers.insert(*number).second) return CellKind::text;
  }
  const bool were_numbers = field.labels == LabelKind::integer || field.labels == LabelKind::real;
  return were_numbers ? CellKind::number : CellKind::boolean;
}

double cell_number(double cell, const Field& field) {
  if (!field.is_categorical()) return cell;
  return category_number(field.categories[static_cast<std::size_t>(cell)], field.labels)
      .value_or(missing_cell);
}

std::string model_description(const Model& model) {
  return fmt::format("{} model with {}", name_of(model.options.algorithm),
                     counted(model.trees.size(), "tree"));
}

}  // namespace weald
