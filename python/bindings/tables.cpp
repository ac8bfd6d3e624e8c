#include "bindings.h"

namespace weald::python {

void bind_tables(nb::module_& module) {
  nb::class_<Table>(module, "Table").def_prop_ro("rows", &Table::rows);
  nb::class_<Dataset>(module, "Dataset").def_prop_ro("rows", &Dataset::rows);
}

}  // namespace weald::python
