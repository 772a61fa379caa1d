#include "bindings/convert.hpp"

namespace lpr::bindings {

void bind_reader(py::module_&) {}

}  // namespace lpr::bindings
