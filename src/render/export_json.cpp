// Written as it goes, a node to a line: a forest's document would take gigabytes as a tree of
// values.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <iterator>

#include "base/text.h"
#include "render/conditions.h"
#include "render/escape.h"
#include "render/exports.h"
#include "render/routes.h"

namespace weald {
namespace {

/// JSON has no infinity, so that is a string.
std::string json_number(double number) {
  return std::isfinite(number) ? format_number(number) : quoted_string(format_number(number));
}

template <class Items, class Spell>
std::string json_array(const Items& items, Spell spell, std::string_view separator = ", ") {
  std::string json = "[";
  for (const auto& item : items) {
    if (json.size() > 1) json += separator;
    json += spell(item);
  }
  return json + ']';
}

std::string field_json(const Field& field) {
  constexpr std::array types{"numeric", "categorical", "date"};
  constexpr std::array labels{"text", "integer", "real", "boolean"};
  std::string json = fmt::format(R"({{"name": {}, "type": "{}")", quoted_string(field.name),
                                 types[static_cast<std::size_t>(field.type)]);
  if (field.is_categorical()) {
    json += fmt::format(R"(, "labels": "{}", "categories": {})",
                        labels[static_cast<std::size_t>(field.labels)],
                        json_array(field.categories, quoted_string));
  }
  return json + '}';
}

std::string split_json(const Outline& outline, std::size_t number) {
  constexpr std::array kinds{"threshold", "subset", "category", "value"};
  const Routes routes = routes_of(outline, number);
  const auto spell_case = [](const Case& option) {
    return fmt::format("[{}, {}]", json_number(option.cell), option.node);
  };
  const auto spell_share = [](const Share& share) {
    return fmt::format("[{}, {}]", share.index, share.amount);
  };
  return fmt::format(
      R"(, "children": [{}], "split": {{"feature": {}, "kind": "{}", "cases": {}, "otherwise": {}}})",
      fmt::join(outline.children(number), ", "), routes.feature,
      kinds[static_cast<std::size_t>(outline.split(number).kind)],
      json_array(routes.cases, spell_case), json_array(routes.otherwise, spell_share));
}

void add_tree_json(std::string& json, const Outline& outline) {
  json += "  {\"nodes\": [\n";
  for (std::size_t number = 0; number < outline.size(); ++number) {
    json += "   {";
    if (number > 0) {
      const Phrase phrase = phrase_of(outline.edge(number), outline.tested(outline[number].parent));
      json += "\"condition\": " + quoted_string(phrase.text()) + ", ";
    }
    fmt::format_to(
        std::back_inserter(json), R"("rows": {}, "weight": {}, "impurity": {}, "values": {})",
        json_number(outline.rows(number)), json_number(outline.weight(number)),
        json_number(outline.impurity(number)), json_array(outline.values(number), json_number));
    if (!outline.is_leaf(number)) json += split_json(outline, number);
    json += number + 1 < outline.size() ? "},\n" : "}\n";
  }
  json += "  ]}";
}

}  // namespace

std::string export_json(const Model& model) {
  std::string json = fmt::format(
      "{{\n \"format\": \"weald-trees\",\n \"version\": 1,\n \"algorithm\": \"{}\",\n"
      " \"task\": \"{}\",\n \"criterion\": \"{}\",\n \"features\": {},\n \"targets\": {},\n"
      " \"trees\": [\n",
      name_of(model.options.algorithm),
      model.task() == Task::classification ? "classification" : "regression",
      name_of(model.criterion), json_array(model.schema.features, field_json, ",\n  "),
      json_array(model.schema.targets, field_json, ",\n  "));
  for (std::size_t tree = 0; tree < model.trees.size(); ++tree) {
    if (tree > 0) json += ",\n";
    add_tree_json(json, Outline(model, tree));
  }
  return json + "\n ]\n}\n";
}

}  // namespace weald
