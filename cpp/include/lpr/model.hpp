#pragma once

#include <cstddef>
#include <memory>

namespace lpr {

class Arrays;

// The trained parts of the detector and the reader. Immutable, and cheap to copy.
class Model {
 public:
  // The model that is built into the library.
  static Model shipped();

  // Parses the bytes of a model file, and takes the parts that it lacks from the shipped model.
  // Throws ModelError.
  static Model from_memory(const void* data, std::size_t size);

  const Arrays& arrays() const { return *arrays_; }

 private:
  explicit Model(std::shared_ptr<const Arrays> arrays) : arrays_(std::move(arrays)) {}

  std::shared_ptr<const Arrays> arrays_;
};

}  // namespace lpr
