#include "bindings.h"

namespace weald::python {

void bind_models(nb::module_& module) {
  nb::class_<HeldModel>(module, "Model").def("__len__", [](const HeldModel& held) {
    return held.model().trees.size();
  });
}

}  // namespace weald::python
