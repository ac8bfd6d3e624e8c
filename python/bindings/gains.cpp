#include "weald/gains.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"

namespace weald::python {

void bind_gains(nb::module_& module) {
  nb::class_<Gains>(module, "Gains").def("text", &gains_text).def("json", &gains_json);
  module.def("gains", [](const Dataset& data, std::vector<std::string> where, bool share_missing,
                         const Runner& run) {
    const GainsOptions options{std::move(where), share_missing};
    return run([&](const Control& control) { return gains(data, options, control); });
  });
}

}  // namespace weald::python
