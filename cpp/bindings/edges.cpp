#include "bindings/convert.hpp"

namespace lpr::bindings {

void bind_edges(py::module_&) {}

}  // namespace lpr::bindings
