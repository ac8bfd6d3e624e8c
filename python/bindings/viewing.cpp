#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "weald/render.h"

namespace weald::python {

void bind_viewing(nb::module_& module) {
  using namespace nb::literals;
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

  nb::class_<Rule>(module, "Rule")
      .def_ro("node", &Rule::node)
      .def_ro("conditions", &Rule::conditions)
      .def_ro("values", &Rule::values)
      .def_ro("rows", &Rule::rows)
      .def_ro("support", &Rule::support)
      .def_ro("confidence", &Rule::confidence)
      .def_ro("text", &Rule::text);
  module.def(
      "rules_of",
      [](const HeldModel& held, std::size_t tree) { return rules_of(held.model(), tree); },
      WithoutGil());
  module.def(
      "tree_footer",
      [](const HeldModel& held, std::size_t tree) { return tree_footer(held.model(), tree); },
      WithoutGil());
  module.def(
      "tree_text",
      [](const HeldModel& held, std::size_t tree, std::optional<std::size_t> max_depth) {
        return tree_text(held.model(), {tree, max_depth});
      },
      "model"_a, "tree"_a, "max_depth"_a.none(), WithoutGil());

  module.def(
      "plot_svg",
      [](const HeldModel& held, std::size_t tree, std::optional<std::size_t> max_depth,
         std::string_view direction) {
        return plot(held.model(), PictureFormat::svg,
                    {tree, max_depth, parse_direction(direction)});
      },
      "model"_a, "tree"_a, "max_depth"_a.none(), "direction"_a, WithoutGil());
  module.def(
      "save_plot",
      [](const HeldModel& held, std::size_t tree, std::optional<std::size_t> max_depth,
         std::string_view direction, const std::filesystem::path& path) {
        save_plot(held.model(), path, {tree, max_depth, parse_direction(direction)});
      },
      "model"_a, "tree"_a, "max_depth"_a.none(), "direction"_a, "path"_a, WithoutGil());

  module.def(
      "export_model",
      [](const HeldModel& held, std::string_view to, std::optional<std::string> name) {
        return export_model(held.model(), parse_export_format(to), {std::move(name)});
      },
      "model"_a, "to"_a, "name"_a.none(), WithoutGil());
  module.def(
      "export_tree_json",
      [](const HeldModel& held, std::size_t tree) {
        const Model& model = held.model();
        return export_model({model.schema, model.options, model.criterion, {tree_at(model, tree)}},
                            ExportFormat::json);
      },
      WithoutGil());
}

}  // namespace weald::python
