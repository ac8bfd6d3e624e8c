#include "bindings.h"

namespace weald::python {

void bind_viewing(nb::module_&) {}

}  // namespace weald::python
