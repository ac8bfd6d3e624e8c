#include "bindings.h"

namespace weald::python {

void bind_gains(nb::module_&) {}

}  // namespace weald::python
