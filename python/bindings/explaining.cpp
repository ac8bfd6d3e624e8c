#include "bindings.h"

namespace weald::python {

void bind_explaining(nb::module_&) {}

}  // namespace weald::python
