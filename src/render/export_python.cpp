// The trees are tables, as Python stops at 100 levels of indentation. predictor.py.in walks them.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <iterator>

#include "assets/predictor_py_in.h"
#include "base/text.h"
#include "render/escape.h"
#include "render/exports.h"
#include "render/routes.h"

namespace weald {
namespace {

std::string python_cell(double cell, const Field& field, CellKind kind) {
  if (kind == CellKind::text)
    return quoted_string(field.categories[static_cast<std::size_t>(cell)]);
  const double number = cell_number(cell, field);
  if (kind == CellKind::boolean) return number != 0 ? "True" : "False";
  return format_number(number);  // The module imports `inf`.
}

std::string python_shares(const std::vector<Share>& shares) {
  std::vector<std::string> items;
  for (const auto& [index, amount] : shares) items.push_back(fmt::format("{}: {}", index, amount));
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string python_node(const Routes& node, const Schema& schema, std::span<const CellKind> kinds) {
  if (node.is_leaf) return python_shares(node.otherwise);
  std::vector<std::string> cases;
  for (const auto& [cell, child] : node.cases) {
    cases.push_back(fmt::format(
        "{}: {}", python_cell(cell, schema.features[node.feature], kinds[node.feature]), child));
  }
  return fmt::format(R"(({}, "{}", {{{}}}, {}))", node.feature,
                     node.is_ordered ? "<=" : "==", fmt::join(cases, ", "),
                     python_shares(node.otherwise));
}

std::string python_classes(const Field& target) {
  if (!target.is_categorical()) return "None";
  // Text comes back as it was spelled, even if it spells a truth value.
  const CellKind kind = target.labels == LabelKind::text ? CellKind::text : cell_kind(target);
  std::vector<std::string> classes;
  for (std::size_t index = 0; index < target.categories.size(); ++index) {
    classes.push_back(python_cell(static_cast<double>(index), target, kind));
    const bool looks_whole = classes.back().find_first_of(".ei") == std::string::npos;
    if (target.labels == LabelKind::real && looks_whole) classes.back() += ".0";
  }
  return fmt::format("[{}]", fmt::join(classes, ", "));
}

}  // namespace

std::string export_python(const Model& model) {
  constexpr std::array readers{"_number", "_date", "_text", "_boolean"};
  const Schema& schema = model.schema;
  std::string code = replace_all(assets::predictor_py_in, "@model@", model_description(model));
  const auto out = std::back_inserter(code);

  std::vector<CellKind> kinds;
  code += "\n\n# Each feature's name, and how its cells are read.\nFEATURES = [\n";
  for (const Field& field : schema.features) {
    kinds.push_back(cell_kind(field));
    const bool has_numeric_categories = field.is_categorical() && kinds.back() == CellKind::number;
    fmt::format_to(
        out, "    ({}, {}),\n", quoted_string(field.name),
        has_numeric_categories ? "_code" : readers[static_cast<std::size_t>(kinds.back())]);
  }
  code += "]\n\n# Each output's name, and its classes or None.\nTARGETS = [\n";
  for (const Field& target : schema.targets) {
    fmt::format_to(out, "    ({}, {}),\n", quoted_string(target.name), python_classes(target));
  }
  code +=
      "]\n\n# A split is (feature, test, {case: node}, {node: share} for any other cell).\n"
      "# A leaf is {slot: value}.\nTREES = [\n";
  for (std::size_t tree = 0; tree < model.trees.size(); ++tree) {
    const Outline outline(model, tree);
    const std::vector<Routes> nodes = closed_routes(outline);
    code += "    [\n";
    for (std::size_t number = 0; number < nodes.size(); ++number) {
      fmt::format_to(out, "        {},", python_node(nodes[number], schema, kinds));
      if (model.trees.size() == 1 && number > 0 && number < outline.size()) {
        fmt::format_to(out, "  # {}: {}", number, to_text(outline.edge(number), schema.features));
      }
      code += '\n';
    }
    code += "    ],\n";
  }
  return code + "]\n";
}

}  // namespace weald
