#include <stdexcept>

#include "engine/method.hpp"

namespace lpr {

std::unique_ptr<Method> make_method(const EdgesOptions&, const Arrays&) {
  throw std::invalid_argument("the method 'edges' is not built yet");
}

}  // namespace lpr
